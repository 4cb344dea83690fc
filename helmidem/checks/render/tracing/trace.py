"""What moves without any upgrade, and which call moves it."""

from collections.abc import Mapping

from helmidem.chart.templates import stand_ins
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.volatile import OFFLINE
from helmidem.checks.render.tracing.blame import Spots, TracedChange, TracedChanges, blame, blamed_sites
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.support.errors import ProgramError

_REPEATS_IF_DISORDERLY = 6


def trace(renderer: Renderer, *, disorderly: bool) -> TracedChanges:
    """What two draws of every site move. Raises ProgramError if the instrumented chart does not render."""
    if renderer.has(*OFFLINE):
        return _flip(renderer, 1, {}, disorderly)
    if failure := renderer.run(renderer.pins(RenderConditions())).failure:
        raise ProgramError(failure)  # or its own fault would be taken for a refused upgrade
    return {}


def trace_further(
    renderer: Renderer, changes: TracedChanges, seen: Mapping[Spot, Difference], *, disorderly: bool
) -> TracedChanges:
    """Add to `changes` what only other draws show. `seen` is what differed between renders of the untouched chart."""
    if renderer.has("order") or (renderer.has(*OFFLINE) and unexplained(seen, changes)):
        more = _flip(renderer, 2, changes, disorderly)
        renderer.other_draw |= dict.fromkeys(blamed_sites(more) - blamed_sites(changes), 2)
        changes = changes | more
    return changes | unexplained(seen, changes)


def unexplained(seen: Mapping[Spot, Difference], changes: TracedChanges) -> TracedChanges:
    traced = Spots(changes)
    reshaped = {spot.label for spot in changes if spot.change != "value"}
    return {
        spot: TracedChange(difference, ())
        for spot, difference in seen.items()
        # Where entries or objects change places, chance decides what the difference looks like.
        if not traced.covering(spot) and not (spot.change != "value" and spot.label in reshaped)
    }


def _flip(renderer: Renderer, draw: int, known: TracedChanges, disorderly: bool) -> TracedChanges:
    before, after = renderer.pins(RenderConditions(0)), renderer.pins(RenderConditions(draw))
    first, second = renderer.run_all([before, after])
    if failure := first.failure or second.failure:
        raise ProgramError(failure)
    traced = Spots(known)
    differences = compare(first.render, second.render)
    found = {spot: difference for spot, difference in differences.items() if not traced.covering(spot)}
    changes = blame(renderer, before, after, found)
    # What moves with every call pinned would be blamed on a call at random.
    doubtful = any(not _shows_its_cause(change) for change in changes.values())
    for _ in range(_REPEATS_IF_DISORDERLY if disorderly else int(doubtful)):
        for spot in compare(first.render, renderer.run_again(before).render).keys() & changes.keys():
            changes[spot] = TracedChange(changes[spot].difference, ())
    return changes


def _shows_its_cause(change: TracedChange) -> bool:
    """Whether the value keeps its length, as a stand-in or a checksum does and a memory address seldom does."""
    old, new = change.difference.values
    return isinstance(old, str) and isinstance(new, str) and len(old) == len(new) and "0x" not in old


def period(renderer: Renderer, sites: list[Site], spots: list[Spot]) -> str | None:
    """How long the clock must run before these sites move any of these spots; None if they move only at times."""
    base = renderer.pins(RenderConditions(0))
    start = stand_ins.instant(0)
    for unit, span in stand_ins.PERIODS.items():
        # Backwards where forwards would also turn the year.
        moment = start + span if (start + span).year == start.year else start - span
        pins = list(base)
        for site in sites:
            pins[site.index] = stand_ins.clock_pin(site, moment)
        moved = Spots(compare(*(trial.render for trial in renderer.run_all([base, tuple(pins)]))))
        if any(moved.like(spot) for spot in spots):
            return unit
    return None if renderer.forced or renderer.other_draw.keys() & sites else "year"
