"""Which sites are behind each difference between two experiments.

Most values show their stand-in's own text, and need no more renders. For the rest, such as checksums, the sites are
put in a row and switched from the first experiment's pins to the second's, one prefix at a time. A site is a cause
if the field moves when it is switched, and halving finds those sites.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from helmidem import limits
from helmidem.analysis.tracing.renderer import Pins, Renderer
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Render
from helmidem.templates.sites import Site

_RECOGNISED_BY = 6  # characters of a mark
_BASE64_LAYERS = 2


class Move(NamedTuple):
    difference: Difference
    sites: tuple[Site, ...]  # none: unexplained


Moves = dict[Spot, Move]


def guilty(moves: Moves) -> set[Site]:
    return {site for move in moves.values() for site in move.sites}


class Spots:
    """Spots from one comparison, to be looked up from another, where a name may have been starred."""

    def __init__(self, spots: Iterable[Spot]) -> None:
        self._by_place: dict[tuple[str, str, str], list[Spot]] = defaultdict(list)
        self._by_object: dict[str, list[Spot]] = defaultdict(list)
        for spot in spots:
            self._by_object[spot.label].append(spot)
            self._by_place[spot.kind, spot.pointer, spot.name if "*" not in spot.name else "*"].append(spot)

    def like(self, spot: Spot, pointer: str | None = None) -> list[Spot]:
        place = (spot.kind, spot.pointer if pointer is None else pointer)
        if "*" in spot.name:
            candidates = [other for key, others in self._by_place.items() if key[:2] == place for other in others]
        else:
            candidates = self._by_place.get((*place, spot.name), []) + self._by_place.get((*place, "*"), [])
        return [
            other
            for other in candidates
            if (other.change == "text") == (spot.change == "text")
            and _alike(other.name, spot.name)
            and _alike(other.namespace, spot.namespace)
        ]

    def covering(self, spot: Spot) -> list[Spot]:
        """The same spot or, failing that, a list or map around it whose entries move. Any field covers the text."""
        found, pointer = self.like(spot), spot.pointer
        if spot.change == "text" and not found:
            return self._by_object.get(spot.label, [])
        while pointer and not found:
            pointer = pointer.rpartition("/")[0]
            found = [other for other in self.like(spot, pointer) if other.change != "value"]
        return found


def _alike(one: str, other: str) -> bool:
    return one == other or fnmatchcase(one, other) or fnmatchcase(other, one)


def blame(renderer: Renderer, before: Pins, after: Pins, differences: Mapping[Spot, Difference]) -> Moves:
    switched = [site for site in renderer.sites if before[site.index] != after[site.index]]
    marks = [
        (site, old, new)
        for site in switched
        for old, new in zip(before[site.index].marks, after[site.index].marks, strict=False)
    ]
    causes: dict[Spot, Sequence[Site]] = {}
    suspects: set[Site] = set()
    for spot, difference in differences.items():
        seen, explains_all = _recognise(difference, marks)
        suspects.update(seen)
        if explains_all:
            causes[spot] = seen
    if hidden := [spot for spot in differences if spot not in causes]:
        sources = {differences[spot].resource.source for spot in hidden}
        suspects.update(
            site for site in switched if not before[site.index].marks and site.entry.source.file.name in sources
        )
        # Lookups are switched on before upgrade mode, since charts refuse an upgrade that finds nothing.
        row = sorted(switched, key=lambda site: (site.volatile.kind == "mode", site not in suspects, site.index))
        causes |= _Bisection(renderer, before, after, row, len(suspects)).causes(hidden)
    return {spot: Move(difference, tuple(causes[spot])) for spot, difference in differences.items()}


def _recognise(difference: Difference, marks: Sequence[tuple[Site, str, str]]) -> tuple[list[Site], bool]:
    """The sites whose text is in the field, and whether swapping that text accounts for the whole change."""
    old, new = difference.values
    seen: list[Site] = []
    for _ in range(_BASE64_LAYERS + 1):
        if not (isinstance(old, str) and isinstance(new, str)):
            break
        swapped = old
        for site, mark, other in marks:
            needle = mark if "\n" in mark else mark[:_RECOGNISED_BY]
            if needle in swapped:
                seen += [site] * (site not in seen)
                first, *pieces = swapped.split(needle)
                swapped = first + "".join(_swap(needle + piece, mark, other) for piece in pieces)
        if seen:
            return seen, swapped == new
        old, new = decoded(old), decoded(new)
    return seen, False


def _swap(text: str, mark: str, other: str) -> str:
    length = len(os.path.commonprefix([text, mark]))  # noqa: RUF071 (these are no paths)
    return (other if length == len(mark) else other[:length]) + text[length:]


class _Stretch(NamedTuple):
    """Sites `start` to `end` of the row hold a cause: the field differs between the renders at its two ends."""

    start: int
    end: int
    first: Render
    last: Render


class _Bisection:
    def __init__(self, renderer: Renderer, before: Pins, after: Pins, row: list[Site], suspects: int) -> None:
        self.renderer, self.before, self.after, self.row, self.suspects = renderer, before, after, row, suspects
        self._compared: dict[tuple[Render, Render], Spots] = {}

    def causes(self, spots: list[Spot]) -> dict[Spot, list[Site]]:
        first, last = self.renderer.run_all([self.before, self.after])
        whole = _Stretch(0, len(self.row), first.render, last.render)
        stretches = {spot: [whole] if self.row and self._moves(spot, whole) else [] for spot in spots}
        while cuts := [(spot, each) for spot, own in stretches.items() for each in own if each.end - each.start > 1]:
            renders = self._render_cuts([(stretches[spot], self._middle(stretch)) for spot, stretch in cuts])
            for (spot, stretch), render in zip(cuts, renders, strict=True):
                middle = self._middle(stretch)
                halves = [stretch._replace(end=middle, last=render), stretch._replace(start=middle, first=render)]
                kept = [half for half in halves if render.documents and self._moves(spot, half)]
                others = [other for other in stretches[spot] if other is not stretch]
                stretches[spot] = sorted(others + kept, key=lambda each: each.start)[: limits.CAUSES_PER_FIELD]
        return {spot: [self.row[stretch.start] for stretch in own] for spot, own in stretches.items()}

    def _middle(self, stretch: _Stretch) -> int:
        return self.suspects if stretch.start < self.suspects < stretch.end else (stretch.start + stretch.end) // 2

    def _moves(self, spot: Spot, stretch: _Stretch) -> bool:
        ends = stretch.first, stretch.last
        if ends not in self._compared:
            self._compared[ends] = Spots(compare(*ends))
        return bool(self._compared[ends].like(spot))

    def _render_cuts(self, cuts: list[tuple[list[_Stretch], int]]) -> list[Render]:
        """A render for each cut. A field cares only about the sites in its own stretches, so cuts can share one."""
        plans: list[dict[int, bool]] = []
        plan_of: dict[object, dict[int, bool]] = {}
        keys = [(tuple(stretch[:2] for stretch in stretches), middle) for stretches, middle in cuts]
        for spans, middle in dict.fromkeys(keys):
            wanted = {place: place < middle for start, end in spans for place in range(start, end)}
            fits = (plan for plan in plans if all(plan.get(place, on) == on for place, on in wanted.items()))
            if (plan := next(fits, None)) is None:
                plans.append(plan := {})
            plan.update(wanted)
            plan_of[spans, middle] = plan
        trials = dict(zip(map(id, plans), self.renderer.run_all(map(self._pins, plans)), strict=True))
        return [trials[id(plan_of[key])].render for key in keys]

    def _pins(self, plan: Mapping[int, bool]) -> Pins:
        pins = list(self.before)
        for place, site in enumerate(self.row):
            if plan.get(place, site.volatile.kind == "lookup"):
                pins[site.index] = self.after[site.index]
        return tuple(pins)
