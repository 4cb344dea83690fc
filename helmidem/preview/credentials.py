"""The generated values that a change replaces or deletes. They exist only in the cluster, so they are then lost."""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from helmidem.checks.render.upgrades.observations import Observations
from helmidem.manifests import secrets
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.preview.applied import Objects, key_of
from helmidem.preview.calls import is_random
from helmidem.preview.certificates import without_facts

Entry = tuple[ResourceKey, str]  # one key of a Secret or a ConfigMap
GeneratedEntries = dict[Entry, set[str]]  # each with those of its words that are not generated

_WORD = re.compile(r"[A-Za-z0-9]+")
_TELLING_LENGTH = 6  # a shorter word may stand elsewhere by chance


class LostCredential(NamedTuple):
    """A generated value that the cluster holds, and will not hold any more."""

    holder: Resource
    key: str
    fate: Literal["generated anew", "overwritten", "deleted"]
    successor: Entry | None = None  # where a new one is generated in its place, as far as can be told


def generated_entries(observed: Observations, namespace: str) -> GeneratedEntries:
    found: GeneratedEntries = {}
    for spot, change in observed.offline.items():
        key, difference = secrets.key_at(spot.pointer), change.difference
        if key and spot.kind in secrets.KINDS and "*" not in spot.name and any(map(is_random, change.sites)):
            one, other = (
                _words(secrets.plain_text(side, spot.pointer)) for side in (difference.before, difference.after)
            )
            found[key_of(difference.resource, namespace), key] = one & other
    return found


class Credentials(NamedTuple):
    """The Secrets and ConfigMaps of the three states that tell what becomes of a generated value."""

    installed: Objects
    before: Objects
    after: Objects
    generated_before: GeneratedEntries
    generated_after: GeneratedEntries

    def lost(
        self, is_held: Callable[[Resource, str], bool], is_deleted: Callable[[Resource], bool]
    ) -> Iterator[LostCredential]:
        """`is_held` says whether the deployer leaves an entry as it is, whatever the chart renders."""
        installed, before, after = map(_texts, (self.installed, self.before, self.after))
        newcomers = [entry for entry in self.generated_after if entry in after and entry not in before]
        for entry, constant in self.generated_before.items():
            if entry not in before or before[entry] == after.get(entry):
                continue
            holder, key = self.before[entry[0]], entry[1]
            generated = _telling(_words(before[entry]) - constant)
            kept = generated if is_held(holder, key) else generated & _words(installed.get(entry, ""))
            if entry in after:
                if not is_held(holder, key) and not all(word in after[entry] for word in kept):
                    yield LostCredential(
                        holder, key, "generated anew" if entry in self.generated_after else "overwritten"
                    )
            elif (kept or secrets.is_secret(holder)) and not _has_moved(kept or generated, before, after):
                successor = _successor(entry, newcomers)
                if successor or entry[0] in self.after or is_deleted(holder):
                    yield LostCredential(holder, key, "deleted", successor)


def _has_moved(words: set[str], before: dict[Entry, str], after: dict[Entry, str]) -> bool:
    """Whether the value arrives in another entry. One that held it before may only share its stand-in."""
    return all(
        any(word in text and word not in before.get(entry, "") for entry, text in after.items()) for word in words
    )


def _successor(entry: Entry, newcomers: list[Entry]) -> Entry | None:
    same_key = [other for other in newcomers if other[1] == entry[1]]
    same_object = [other for other in newcomers if other[0] == entry[0]]
    return next((found[0] for found in (same_key, same_object, newcomers) if len(found) == 1), None) or next(
        iter(same_key), None
    )


def _texts(objects: Objects) -> dict[Entry, str]:
    return {(address, key): text for address, held in objects.items() for key, text in secrets.texts(held).items()}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(without_facts(text)))


def _telling(words: set[str]) -> set[str]:
    return {word for word in words if len(word) >= _TELLING_LENGTH} or words
