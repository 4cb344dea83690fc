"""What a checksum is the sum of, found without a render.

What was summed is only guessed. The guess counts if it gives the checksum of both renders.
"""

import hashlib
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from helmidem.manifests import pointers
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.manifests.render import Render, Resource
from helmidem.support import yamlio

_DIGEST = re.compile(r"[0-9a-f]{16,64}")  # it may be cut short
_BLANK_LINES = ["\n" * count for count in range(8)]  # around an object, where Helm trims them


class _Sum(NamedTuple):
    """One way to sum an object, as it comes out in two renders."""

    before: str
    after: str
    spots: list[Spot]


def summed_spots(differences: Mapping[Spot, Difference], wanted: list[Spot]) -> dict[Spot, list[Spot]]:
    """For each of `wanted` that is a checksum of a changing object, the differences in that object."""
    checksums = {
        spot: differences[spot].values
        for spot in wanted
        if all(isinstance(value, str) and _DIGEST.fullmatch(value) for value in differences[spot].values)
    }
    if not checksums:
        return {}
    holders = {differences[spot].before for spot in checksums}
    pairs = {found.before: found.after for found in differences.values() if found.before not in holders}
    sums = [one for before, after in pairs.items() if before and after for one in _sums(before, after)]
    return {
        spot: one.spots
        for spot, (old, new) in checksums.items()
        for one in sums
        if one.before.startswith(old) and one.after.startswith(new) and differences.keys() >= set(one.spots)
    }


def _sums(before: Resource, after: Resource) -> Iterator[_Sum]:
    """The ways in which charts sum an object: its template's whole output, its data, or all of its content."""
    spots = list(compare(Render(before.text), Render(after.text)))
    old, new = (resource.text.partition("\n")[2].strip() for resource in (before, after))  # after Helm's "# Source:"
    for start, end in product(_BLANK_LINES, repeat=2):
        yield _Sum(_digest(start + old + end), _digest(start + new + end), spots)
    for keys in ({"data"}, before.body.keys() - {"apiVersion", "kind", "metadata"}):
        inside = [spot for spot in spots if keys.intersection(pointers.split(spot.pointer)[:1])]
        yield _Sum(_digest(_as_yaml(before, keys)), _digest(_as_yaml(after, keys)), inside)


def _as_yaml(resource: Resource, keys: set[str]) -> str:
    """These keys of an object as `toYaml` writes them, provided that their texts are plain."""
    return yamlio.dump({key: resource.body.get(key) for key in keys}, sort_keys=True).rstrip("\n")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
