"""What moves without any upgrade, and which call moves it."""

from collections.abc import Mapping

from helmidem.analysis.tracing.blame import Move, Moves, Spots, blame, guilty
from helmidem.analysis.tracing.renderer import RenderConditions, Renderer
from helmidem.errors import ProgramError
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.templates import stand_ins
from helmidem.templates.sites import Site
from helmidem.templates.stand_ins import Pin
from helmidem.templates.volatile import OFFLINE

_REPEATS_IF_DISORDERLY = 6
_RAN = Pin("{{ fail `it ran` }}")


def trace(renderer: Renderer, *, disorderly: bool) -> Moves:
    """What two draws of every site move. Raises ProgramError if the instrumented chart does not render."""
    if renderer.has(*OFFLINE):
        return _flip(renderer, 1, {}, disorderly)
    if failure := renderer.run(renderer.pins(RenderConditions())).failure:
        raise ProgramError(failure)  # or its own fault would be taken for a refused upgrade
    return {}


def trace_further(renderer: Renderer, moves: Moves, seen: Mapping[Spot, Difference], *, disorderly: bool) -> Moves:
    """`moves`, and what only other draws show. `seen` is what differed between renders of the untouched chart."""
    moves = dict(moves)

    def try_draw(draw: int) -> None:
        more = _flip(renderer, draw, moves, disorderly)
        renderer.other_draw |= dict.fromkeys(guilty(more) - guilty(moves), draw)
        moves.update(more)

    def undecided() -> set[Site]:
        return {site for site in renderer.sites if site.decides_a_branch} - renderer.watched - guilty(moves)

    if renderer.has("order") or (renderer.has(*OFFLINE) and unexplained(seen, moves)):
        try_draw(2)
    if undecided() and _any_runs(renderer, undecided()):
        for draw in stand_ins.SWEEP:
            if undecided():
                try_draw(draw)
    return moves | unexplained(seen, moves)


def _any_runs(renderer: Renderer, sites: set[Site]) -> bool:
    """One render in which they fail saves the many of a sweep."""
    pins = list(renderer.pins(RenderConditions()))
    for site in sites:
        pins[site.index] = _RAN
    return bool(renderer.run(tuple(pins)).failure)


def unexplained(seen: Mapping[Spot, Difference], moves: Moves) -> Moves:
    traced = Spots(moves)
    reshaped = {spot.label for spot in moves if spot.change != "value"}
    return {
        spot: Move(difference, ())
        for spot, difference in seen.items()
        # Where entries or objects change places, chance decides what the difference looks like.
        if not traced.covering(spot) and not (spot.change != "value" and spot.label in reshaped)
    }


def _flip(renderer: Renderer, draw: int, known: Moves, disorderly: bool) -> Moves:
    before, after = renderer.pins(RenderConditions(0)), renderer.pins(RenderConditions(draw))
    first, second = renderer.run_all([before, after])
    if failure := first.failure or second.failure:
        raise ProgramError(failure)
    traced = Spots(known)
    differences = compare(first.render, second.render)
    found = {spot: difference for spot, difference in differences.items() if not traced.covering(spot)}
    moves = blame(renderer, before, after, found)
    # What moves with every call pinned would be blamed on a call at random.
    doubtful = any(not _shows_its_cause(move) for move in moves.values())
    for _ in range(_REPEATS_IF_DISORDERLY if disorderly else int(doubtful)):
        for spot in compare(first.render, renderer.run_again(before).render).keys() & moves.keys():
            moves[spot] = Move(moves[spot].difference, ())
    return moves


def _shows_its_cause(move: Move) -> bool:
    """Its length is the same in both draws, as a stand-in's or a checksum's is and an address's seldom is."""
    old, new = move.difference.values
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
    return None if renderer.other_draw.keys() & sites else "year"
