"""Finding a release in a baseline that was written when it was read under another key.

Its name, namespace, variant and file may all have been otherwise, and a chart may have stood for it with its defaults.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple

from helmidem.gate.baseline_file import Contents, Entry, Key


class Made(NamedTuple):
    """What a release is made from, written as a key's `source`."""

    files: Collection[str]
    chart: str | None


def migrate(contents: Contents, releases: Mapping[Key, Made], all_keys: Collection[Key]) -> set[Key]:
    """Move entries whose release is no longer found to those that it has become. Returns the new keys."""
    orphans = sorted(contents.old_keys.difference(all_keys))
    moved: dict[Key, Key] = {}
    for key, made in releases.items():
        candidates = [old for old in orphans if _may_have_become(old, key, made)]
        if candidates and key not in contents.entries:
            moved[key] = max(candidates, key=lambda old: _likeness(old, key, made))
    for key, old in moved.items():
        contents.entries[key] = dict(contents.entries[old])
        contents.old_keys.add(key)
    for old in set(moved.values()):
        del contents.entries[old]
    return set(moved)


def _may_have_become(old: Key, new: Key, made: Made) -> bool:
    """Kustomize and Flux only add to a name, or put a variable's value in it."""
    return old.source == made.chart or (old.source in made.files and (old.name in new.name or "$" in old.name))


def _likeness(old: Key, new: Key, made: Made) -> tuple[bool, bool, int, bool, bool]:
    is_deployers = old.source != made.chart
    return is_deployers, old.name == new.name, len(old.name), old.variant == new.variant, old.namespace == new.namespace


def with_fields_renamed(old: Entry, new: Entry) -> Entry:
    """Objects take their names from the release. So the fields are the same if no more of a kind have each pointer."""
    return old._replace(fields=new.fields) if _unnamed(new) <= _unnamed(old) else old


def _unnamed(entry: Entry) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for field in entry.fields:
        kind, _, rest = field.partition(" ")
        _, _, pointer = rest.partition(" ")
        counts[kind, pointer] += 1
    return counts
