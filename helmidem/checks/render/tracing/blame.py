"""Which sites are behind each difference between two experiments.

Most values show their stand-in's own text, and most checksums can be summed again. Those need no more renders. For the
rest, the sites are put in a row and switched from the first experiment's pins to the second's, one prefix at a time.
A site is a cause if the field moves when it is switched, and halving finds those sites.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from helmidem.chart.templates.sites import Site
from helmidem.checks.render.tracing.checksums import summed_spots
from helmidem.checks.render.tracing.renderer import Pins, Renderer, Trial
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.manifests.render import Render
from helmidem.support import limits
from helmidem.support.base64_text import decoded

_RECOGNISED_BY = 6  # characters of a mark
_BASE64_LAYERS = 2


class TracedChange(NamedTuple):
    """A difference between two renders, with the sites that cause it."""

    difference: Difference
    sites: tuple[Site, ...]  # none: unexplained
    has_unknown_cause: bool = False  # something that is no site has a part in it


TracedChanges = dict[Spot, TracedChange]


def blamed_sites(changes: TracedChanges) -> set[Site]:
    return {site for change in changes.values() for site in change.sites}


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


class _Mark(NamedTuple):
    """Text that a site puts out in the first experiment, and what it puts in its place in the second."""

    site: Site
    before: str
    after: str


def blame(renderer: Renderer, before: Pins, after: Pins, differences: Mapping[Spot, Difference]) -> TracedChanges:
    marks = [
        _Mark(site, old, new)
        for site in _switched(renderer, before, after)
        for old, new in zip(before[site.index].marks, after[site.index].marks, strict=False)
    ]
    changes: TracedChanges = {}
    suspects: set[Site] = set()
    for spot, difference in differences.items():
        seen, explains_all = _recognise(difference, marks)
        suspects.update(seen)
        if explains_all:
            changes[spot] = TracedChange(difference, tuple(seen))
    hidden = [spot for spot in differences if spot not in changes]
    checksums = summed_spots(differences, hidden)
    if rest := {spot: differences[spot] for spot in hidden if spot not in checksums}:
        changes |= _by_halving(renderer, before, after, rest, suspects)
    for spot, summed in checksums.items():
        sites = sorted({site for part in summed for site in changes[part].sites}, key=lambda site: site.index)
        has_unknown_cause = any(changes[part].has_unknown_cause for part in summed)
        changes[spot] = TracedChange(differences[spot], tuple(sites[: limits.CAUSES_PER_FIELD]), has_unknown_cause)
    return {spot: changes[spot] for spot in differences}


def _switched(renderer: Renderer, before: Pins, after: Pins) -> list[Site]:
    return [site for site in renderer.sites if before[site.index] != after[site.index]]


def _by_halving(
    renderer: Renderer, before: Pins, after: Pins, differences: Mapping[Spot, Difference], seen: set[Site]
) -> TracedChanges:
    """Find the causes by switching ever fewer sites.

    `seen` are the sites whose text shows somewhere, which are the likeliest causes.
    """
    switched = _switched(renderer, before, after)
    sources = {difference.resource.source for difference in differences.values()}
    unmarked = (site for site in switched if not before[site.index].marks)
    suspects = seen | {site for site in unmarked if site.entry.source.file.name in sources}
    # Lookups are switched on before upgrade mode, since charts refuse an upgrade that finds nothing.
    in_order = sorted(switched, key=lambda site: (site.volatile.kind == "mode", site not in suspects, site.index))
    row = [site.index for site in in_order]
    whole_chart = len(renderer.sites)
    if before[whole_chart:] != after[whole_chart:]:
        row.append(whole_chart)
    changes: TracedChanges = {}
    for spot, indexes in _Bisection(renderer, before, after, row, len(suspects)).causes(list(differences)).items():
        sites = tuple(renderer.sites[index] for index in indexes if index != whole_chart)
        changes[spot] = TracedChange(differences[spot], sites, has_unknown_cause=whole_chart in indexes)
    return changes


def _recognise(difference: Difference, marks: Sequence[_Mark]) -> tuple[list[Site], bool]:
    """The sites whose text is in the field, and whether swapping that text accounts for the whole change."""
    old, new = difference.values
    seen: dict[Site, None] = {}
    for _ in range(_BASE64_LAYERS + 1):
        if not (isinstance(old, str) and isinstance(new, str)):
            break
        swapped = old
        for mark in marks:
            needle = mark.before if "\n" in mark.before else mark.before[:_RECOGNISED_BY]
            if needle in swapped:
                seen[mark.site] = None
                first, *pieces = swapped.split(needle)
                swapped = first + "".join(_swap(needle + piece, mark.before, mark.after) for piece in pieces)
        if seen:
            return list(seen), swapped == new
        old, new = decoded(old), decoded(new)
    return [], False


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
    """Halves a row of pins, given by their indexes, until it has those that move each field."""

    def __init__(self, renderer: Renderer, before: Pins, after: Pins, row: list[int], suspects: int) -> None:
        self._renderer = renderer
        self._before = before
        self._after = after
        self._row = row
        self._suspects = suspects  # so many at the start of the row are the likeliest
        self._compared: dict[tuple[Render, Render], Spots] = {}

    def causes(self, spots: list[Spot]) -> dict[Spot, list[int]]:
        first, last = self._renderer.run_all([self._before, self._after])
        whole = _Stretch(0, len(self._row), first.render, last.render)
        stretches = {spot: [whole] if self._row and self._differs(spot, whole) else [] for spot in spots}
        while cuts := [(spot, long) for spot, own in stretches.items() for long in own if long.end - long.start > 1]:
            trials = self._render_cuts([(stretches[spot], self._middle(stretch)) for spot, stretch in cuts])
            for (spot, stretch), trial in zip(cuts, trials, strict=True):
                middle, render = self._middle(stretch), trial.render
                halves = [stretch._replace(end=middle, last=render), stretch._replace(start=middle, first=render)]
                kept = [half for half in halves if not trial.failure and self._differs(spot, half)]
                kept += [other for other in stretches[spot] if other is not stretch]
                stretches[spot] = sorted(kept, key=lambda part: part.start)[: limits.CAUSES_PER_FIELD]
        return {spot: [self._row[stretch.start] for stretch in own] for spot, own in stretches.items()}

    def _middle(self, stretch: _Stretch) -> int:
        return self._suspects if stretch.start < self._suspects < stretch.end else (stretch.start + stretch.end) // 2

    def _differs(self, spot: Spot, stretch: _Stretch) -> bool:
        ends = stretch.first, stretch.last
        if ends not in self._compared:
            self._compared[ends] = Spots(compare(*ends))
        return bool(self._compared[ends].like(spot))

    def _render_cuts(self, cuts: list[tuple[list[_Stretch], int]]) -> list[Trial]:
        """A render for each cut. A field cares only about the pins in its own stretches, so cuts can share one."""
        plans: list[dict[int, bool]] = []  # by place in the row: whether that pin is switched
        plan_of_cut = []
        for stretches, middle in cuts:
            wanted = {place: place < middle for stretch in stretches for place in range(stretch.start, stretch.end)}
            fitting = (number for number, plan in enumerate(plans) if _agree(plan, wanted))
            number = next(fitting, len(plans))
            if number == len(plans):
                plans.append({})
            plans[number].update(wanted)
            plan_of_cut.append(number)
        trials = self._renderer.run_all(map(self._pins, plans))
        return [trials[number] for number in plan_of_cut]

    def _pins(self, plan: Mapping[int, bool]) -> Pins:
        lookups = {site.index for site in self._renderer.sites if site.volatile.kind == "lookup"}
        pins = list(self._before)
        for place, index in enumerate(self._row):
            if plan.get(place, index in lookups):
                pins[index] = self._after[index]
        return tuple(pins)


def _agree(plan: Mapping[int, bool], wanted: Mapping[int, bool]) -> bool:
    return all(plan.get(place, switched) == switched for place, switched in wanted.items())
