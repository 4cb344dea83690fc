"""Finds a release's entry in a baseline whose key for it is only approximate.

Its name, namespace, variant and file may all have been otherwise, and a chart may have stood for it with its defaults.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from helmidem.ci.baseline_entries import KnownFinding
from helmidem.ci.baseline_file import Contents, ReleaseKey


class ReleaseSources(NamedTuple):
    """What a release is made from, written as a key's `source`."""

    files: Collection[str]
    chart: str | None


def rekey(
    contents: Contents, releases: Mapping[ReleaseKey, ReleaseSources], all_keys: Collection[ReleaseKey]
) -> set[ReleaseKey]:
    """Move entries whose release is no longer found to those that it has become. Returns the new keys."""
    orphans = sorted(contents.approximate.difference(all_keys))
    moved: dict[ReleaseKey, ReleaseKey] = {}
    for key, made in releases.items():
        candidates = [old for old in orphans if _may_have_become(old, key, made)]
        if candidates and key not in contents.findings:
            moved[key] = max(candidates, key=lambda old: _likeness(old, key, made))
    for key, old in moved.items():
        contents.findings[key] = dict(contents.findings[old])
        contents.approximate.add(key)
    for old in set(moved.values()):
        del contents.findings[old]
    return set(moved)


def _may_have_become(old: ReleaseKey, new: ReleaseKey, made: ReleaseSources) -> bool:
    """Whether the keys may be of one release. Kustomize and Flux only add to a name, or fill in a variable."""
    return old.source == made.chart or (old.source in made.files and (old.name in new.name or "$" in old.name))


def _likeness(old: ReleaseKey, new: ReleaseKey, made: ReleaseSources) -> tuple[bool, bool, int, bool, bool]:
    is_deployers = old.source != made.chart
    return is_deployers, old.name == new.name, len(old.name), old.variant == new.variant, old.namespace == new.namespace


def with_fields_renamed(old: KnownFinding, new: KnownFinding) -> KnownFinding:
    """Take the new fields for the old if no more of a kind have each pointer, since objects are named by release."""
    return old._replace(fields=new.fields) if _unnamed(new) <= _unnamed(old) else old


def _unnamed(entry: KnownFinding) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for field in entry.fields:
        kind, _, rest = field.partition(" ")
        _, _, pointer = rest.partition(" ")
        counts[kind, pointer] += 1
    return counts
