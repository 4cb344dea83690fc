"""Who overrides the chart in one object: admission, another controller, or a person."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from helmidem.live.access.objects import DeployedObject
from helmidem.live.drift import managers
from helmidem.live.drift.deviations import Deviation, deviations
from helmidem.live.drift.ignore_rules import flux_advice
from helmidem.live.drift.watch import Watched, Writes
from helmidem.manifests import pointers, secrets
from helmidem.manifests.render import Resource


@dataclass
class OverriddenFields:
    """The deviations of one object, sorted by who made them."""

    deployed: DeployedObject
    was_tried: bool  # by a dry run; else `rewritten` is inferred from the stored object
    by_argo_cd: bool = False  # else Helm deploys it
    rewritten: list[Deviation] = field(default_factory=list)
    taken: dict[str, list[Deviation]] = field(default_factory=lambda: defaultdict(list))  # by manager
    fights: list[Writes] = field(default_factory=list)
    edited: list[Deviation] = field(default_factory=list)  # with kubectl
    removed: list[Deviation] = field(default_factory=list)  # after the deployment; managedFields keeps no trace of who
    unexplained: list[Deviation] = field(default_factory=list)

    @property
    def lasting(self) -> list[Deviation]:
        """The deviations that come back after each deployment."""
        return [*self.rewritten, *self.removed, *(deviation for taken in self.taken.values() for deviation in taken)]

    def only(self, counts: Callable[[str], bool]) -> "OverriddenFields":
        """Keep only the fields for which `counts` holds. It is given a pointer into the object as it is rendered."""
        rendered = self.deployed.rendered

        def kept(listed: Sequence[Deviation]) -> list[Deviation]:
            return [deviation for deviation in listed if counts(secrets.rendered_pointer(rendered, deviation.pointer))]

        return replace(
            self,
            rewritten=kept(self.rewritten),
            taken={manager: left for manager, taken in self.taken.items() if (left := kept(taken))},
            fights=[fight for fight in self.fights if counts(secrets.rendered_pointer(rendered, fight.pointer))],
            edited=kept(self.edited),
            removed=kept(self.removed),
            unexplained=kept(self.unexplained),
        )

    def advice_to_ignore(self, listed: Sequence[Deviation]) -> list[str]:
        """Say how to make Flux ignore the deviations. Argo CD's rules have a place of their own in a report."""
        return [] if self.by_argo_cd else [flux_advice(self.deployed, listed)]


def overridden_fields(
    deployed: DeployedObject,
    rewrites: Sequence[Deviation] | None,
    watched: Watched | None,
    *,
    is_steady: bool,
    by_argo_cd: bool,
) -> OverriddenFields:
    """Sort the object's deviations by who made them.

    `is_steady` says that the manifest was applied in full, and that no later one has been.
    """
    rendered, live = deployed
    found = OverriddenFields(deployed, rewrites is not None, by_argo_cd, list(rewrites or ()))
    found.fights = watched.fights if watched else []
    explained = {deviation.essence for deviation in found.rewritten}
    taken: set[tuple[str, str]] = set()
    for state in (live, *(watched.states if watched else ())):
        deployers = managers.deployers(state, by_argo_cd)
        for deviation in deviations(rendered, state):
            if deviation.essence in explained:
                continue
            owners = managers.owners(state, _overwritten_at(deviation))
            rivals = sorted(owners - deployers)
            if rivals and managers.is_person(rivals[0]) and not _is_fought_over(deviation, found.fights):
                if state is live:
                    found.edited.append(deviation)
            elif rivals and (rivals[0], deviation.pointer) not in taken:
                taken.add((rivals[0], deviation.pointer))
                found.taken[rivals[0]].append(deviation)
            elif not rivals and state is live and is_steady and _came_with_the_chart(deviation, state, deployers):
                inferred = not found.was_tried and (deviation.how == "added" or (deviation.how == "changed" and owners))
                # Without a dry run, only labels and annotations are known to be fields that the server keeps.
                was_stored = found.was_tried or deviation.pointer.startswith("/metadata/")
                if deviation.how == "removed" and was_stored:
                    found.removed.append(deviation)
                else:
                    (found.rewritten if inferred else found.unexplained).append(deviation)
    return found


def _overwritten_at(deviation: Deviation) -> str:
    """The pointer whose managers made the deviation.

    A controller that adds to a list overrides the chart only where the list is written as a whole.
    """
    return deviation.actual_pointer.rpartition("/")[0] if deviation.how == "added" else deviation.actual_pointer


def _is_fought_over(deviation: Deviation, fights: Sequence[Writes]) -> bool:
    return any(pointers.within(fight.pointer, deviation.actual_pointer) for fight in fights)


def _came_with_the_chart(deviation: Deviation, live: Resource, deployers: frozenset[str]) -> bool:
    if deviation.how == "added":
        return set(_owners_within(deviation, live)) <= deployers
    return deviation.how in ("changed", "removed")


def _owners_within(deviation: Deviation, live: Resource) -> Iterator[str]:
    for pointer, _ in pointers.walk(deviation.actual, deviation.actual_pointer):
        yield from managers.owners(live, pointer)
