"""Who overrules the chart in one object: admission, another controller, or a person."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from helmidem.cluster.access.objects import Deployed
from helmidem.cluster.access.watch import Watched, Writes
from helmidem.cluster.drift import managers
from helmidem.cluster.drift.deviations import Deviation, deviations
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource


@dataclass
class Disputes:
    deployed: Deployed
    was_tried: bool  # by a dry run; else `rewritten` is inferred from the stored object
    rewritten: list[Deviation] = field(default_factory=list)
    taken: dict[str, list[Deviation]] = field(default_factory=lambda: defaultdict(list))  # by manager
    fights: list[Writes] = field(default_factory=list)
    edited: list[Deviation] = field(default_factory=list)  # with kubectl
    unexplained: list[Deviation] = field(default_factory=list)


def disputes_over(
    deployed: Deployed, rewrites: Sequence[Deviation] | None, watched: Watched | None, is_steady: bool
) -> Disputes:
    """`is_steady`: the manifest was applied in full, and no later one has been."""
    rendered, live = deployed
    found = Disputes(deployed, rewrites is not None, list(rewrites or ()))
    found.fights = watched.fights if watched else []
    explained = {deviation.essence for deviation in found.rewritten}
    taken: set[tuple[str, str]] = set()
    for state in (live, *(watched.states if watched else ())):
        deployers = managers.deployers(state)
        for deviation in deviations(rendered, state):
            if deviation.essence in explained:
                continue
            owners = managers.owners(state, _overwritten_at(deviation))
            rivals = sorted(owners - deployers)
            if rivals and managers.is_person(rivals[0]) and not _is_fought_over(deviation, found.fights):
                found.edited += [deviation] * (state is live)
            elif rivals and (rivals[0], deviation.pointer) not in taken:
                taken.add((rivals[0], deviation.pointer))
                found.taken[rivals[0]].append(deviation)
            elif not rivals and state is live and is_steady and _came_with_the_chart(deviation, state):
                inferred = not found.was_tried and (deviation.how == "added" or (deviation.how == "changed" and owners))
                (found.rewritten if inferred else found.unexplained).append(deviation)
    return found


def _overwritten_at(deviation: Deviation) -> str:
    """A controller that adds to a list overrules the chart only where the list is written as a whole."""
    return deviation.actual_pointer.rpartition("/")[0] if deviation.how == "added" else deviation.actual_pointer


def _is_fought_over(deviation: Deviation, fights: Sequence[Writes]) -> bool:
    return any(pointers.within(fight.pointer, deviation.actual_pointer) for fight in fights)


def _came_with_the_chart(deviation: Deviation, live: Resource) -> bool:
    if deviation.how == "added":
        return set(_owners_within(deviation, live)) <= managers.deployers(live)
    return deviation.how in ("changed", "removed")


def _owners_within(deviation: Deviation, live: Resource) -> Iterator[str]:
    for pointer, _ in pointers.walk(deviation.actual, deviation.actual_pointer):
        yield from managers.owners(live, pointer)
