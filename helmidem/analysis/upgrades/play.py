"""Revisions 2 and 3 without a cluster, and the render that each deployer compares with what is deployed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from helmidem.analysis.tracing.blame import Move, Moves, Spots, blame, guilty
from helmidem.analysis.tracing.renderer import Pins, RenderConditions, Renderer, Trial
from helmidem.analysis.upgrades.simulated_cluster import SimulatedCluster
from helmidem.deployers import Deployer
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.manifests.render import Render
from helmidem.templates.lookups import Question
from helmidem.templates.stand_ins import FRESH

UPGRADE_HOOKS = {"pre-upgrade", "post-upgrade"}
INSTALL_HOOKS = {"pre-install", "post-install"}


@dataclass
class Observations:
    """What the experiments found."""

    offline: Moves  # between two renders with no cluster
    first: Moves = field(default_factory=dict)  # from the install to revision 2
    steady: Moves = field(default_factory=dict)  # from revision 2 to 3
    compared: dict[str, Moves] = field(default_factory=dict)  # by deployer: its own render against revision 2
    refusals: dict[str, str] = field(default_factory=dict)  # by deployer: Helm's reason, not yet redacted
    refused_by_helm: bool = False  # and not only in the render that some deployer compares
    questions: tuple[Question, ...] = ()

    def refused(self, reason: str, deployers: list[Deployer]) -> "Observations":
        return replace(self, refusals={deployer.name: reason for deployer in deployers}, refused_by_helm=True)


class Upgrades:
    def __init__(self, renderer: Renderer, untouched: Render) -> None:
        self._renderer = renderer
        self._cluster = SimulatedCluster(renderer.instrumented, renderer.release)
        self._brought = self._cluster.brought_by_user(untouched)
        # Each call in an untouched render drew afresh, as in a real install, so it saves a render.
        self._install = untouched

    @cached_property
    def _second_conditions(self) -> RenderConditions:
        return RenderConditions(0, True, 2, self._cluster.after(self._install, brought=self._brought))

    @property
    def _second(self) -> Pins:
        return self._renderer.pins(self._second_conditions)

    def changes_nothing(self) -> bool:
        """Whether upgrades give the install's render whatever the calls draw. Then nothing needs tracing."""
        renderer = self._renderer
        if any(site.decides_a_branch for site in renderer.sites):
            return False
        experiments = [self._second]
        if renderer.has("narrow", "order", "clock"):
            # Without the cluster, this is also the render that some deployers compare.
            experiments.append(renderer.pins(RenderConditions(1, True, 3)))
        if renderer.has("order"):
            experiments.append(renderer.pins(self._second_conditions._replace(draw=2)))
        trials = renderer.run_all(experiments)
        if trials[1:] and trials[1].failure:
            trials[1] = renderer.run(renderer.pins(self._second_conditions._replace(draw=1)))
        return not any(trial.failure or compare(self._install, trial.render) for trial in trials)

    def play(self, offline: Moves, deployers: Iterable[Deployer]) -> Observations:
        renderer, upgrading = self._renderer, [deployer for deployer in deployers if deployer.upgrades]
        observed = Observations(offline)
        if not upgrading:
            return observed
        second, first_changes = self._first_upgrade(offline)
        observed.questions = second.questions
        if second.failure:
            return observed.refused(second.failure, upgrading)

        # A second upgrade can differ from a first that changed nothing only by chance, the clock or the revision.
        subtle = any(site.volatile.kind != "draw" for site in guilty(offline))
        settled = not (subtle or renderer.has("revision", "release") or compare(self._install, second.render))
        cluster = self._cluster.after(self._install, second.render, brought=self._brought)
        third = self._second if settled else renderer.pins(RenderConditions(1, True, 3, cluster))
        candidates = {
            deployer.name: self._candidate(deployer, cluster, settled)
            for deployer in upgrading
            if deployer.compares != "nothing"
        }
        renderer.run_all([third, *candidates.values()])
        if failure := renderer.run(third).failure:
            return observed.refused(failure, upgrading)

        steady = _only(compare(second.render, renderer.run(third).render), _applied_by_upgrade)
        observed.steady = self._attribute(
            steady, self._second, third, *([] if renderer.has("lookup", "revision", "release") else [offline])
        )
        unexplained = {spot: move for spot, move in offline.items() if not move.sites}
        observed.steady |= unexplained
        observed.first = self._attribute(
            first_changes, renderer.pins(RenderConditions(0)), self._second, observed.steady, offline
        )
        for spot, move in observed.first.items():
            if spot.change == "text" and not move.sites:  # such as a value that is quoted only when it is generated
                beside = Spots(offline).covering(spot)
                observed.first[spot] = move._replace(sites=offline[beside[0]].sites if beside else ())
        for name, candidate in candidates.items():
            if failure := (trial := renderer.run(candidate)).failure:
                observed.refusals[name] = failure
            else:
                known = [observed.steady] if candidate == third else [offline, observed.steady, observed.first]
                moved = self._attribute(compare(second.render, trial.render), self._second, candidate, *known)
                observed.compared[name] = moved | unexplained
        return observed

    def _first_upgrade(self, offline: Moves) -> tuple[Trial, dict[Spot, Difference]]:
        second = self._renderer.run(self._second)
        changes = {} if second.failure else _only(compare(self._install, second.render), _changed_by_first_upgrade)
        traced = Spots(offline)
        if (changes and self._brought) or not all(map(traced.covering, changes)):
            # The untouched render did not see the user's Secrets, or prints a template that the copy rewrote.
            cluster = self._cluster.after(brought=self._brought) if self._brought else None
            install = self._renderer.run(self._renderer.pins(RenderConditions(FRESH, cluster=cluster)))
            if not install.failure:
                self._install = install.render
                del self._second_conditions
                second = self._renderer.run(self._second)
                changes = _only(compare(self._install, second.render), _changed_by_first_upgrade)
        return second, changes

    def _candidate(self, deployer: Deployer, cluster: str, settled: bool) -> Pins:
        renderer = self._renderer
        sees_cluster = not renderer.has("lookup") or deployer.has_lookup(lambda: renderer.helm.major)
        if settled and sees_cluster:
            return self._second
        return renderer.pins(
            RenderConditions(1, True, 3 if deployer.counts_revisions else 1, cluster if sees_cluster else None)
        )

    def _attribute(self, differences: dict[Spot, Difference], before: Pins, after: Pins, *known: Moves) -> Moves:
        """Causes from the first of `known` that has the spot, and by experiment for the rest."""
        moves: Moves = {}
        for earlier in known:
            spots = Spots(earlier)
            for spot, difference in differences.items():
                if spot not in moves and (same := spots.like(spot)):
                    moves[spot] = Move(difference, earlier[same[0]].sites)
        rest = {spot: difference for spot, difference in differences.items() if spot not in moves}
        return moves | blame(self._renderer, before, after, rest)


def _only(differences: dict[Spot, Difference], wanted: Callable[[Difference], bool]) -> dict[Spot, Difference]:
    return {spot: difference for spot, difference in differences.items() if wanted(difference)}


def _applied_by_upgrade(difference: Difference) -> bool:
    return not difference.resource.hooks or bool(difference.resource.hooks & UPGRADE_HOOKS)


def _changed_by_first_upgrade(difference: Difference) -> bool:
    """A hook is meant to differ between an install and an upgrade, unless it is an object that both put in place."""
    if not (hooks := difference.resource.hooks):
        return True
    in_both = bool(difference.before and difference.after and hooks & INSTALL_HOOKS and hooks & UPGRADE_HOOKS)
    return in_both and difference.spot.kind not in workloads.RUN_TO_COMPLETION
