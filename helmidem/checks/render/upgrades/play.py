"""Revisions 2 and 3 without a cluster, and the render that each deployer compares with what is deployed."""

from collections.abc import Callable, Iterable
from functools import cached_property

from helmidem.chart.templates.stand_ins import FRESH
from helmidem.checks.deployers import Deployer
from helmidem.checks.render.tracing.blame import Spots, TracedChanges, blame, blamed_sites
from helmidem.checks.render.tracing.renderer import Pins, RenderConditions, Renderer, Trial
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.checks.render.upgrades.simulated_cluster import ClusterState, SimulatedCluster
from helmidem.checks.shifted_render import FAR_REVISION
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.manifests.render import Render

UPGRADE_HOOKS = {"pre-upgrade", "post-upgrade"}
INSTALL_HOOKS = {"pre-install", "post-install"}
LATE_REVISION = 84_000  # past any number that a chart is likely to compare the revision with
Differences = dict[Spot, Difference]


class Upgrades:
    """Plays one release's upgrades on a simulated cluster."""

    def __init__(self, renderer: Renderer, untouched: Render) -> None:
        self._renderer = renderer
        self._cluster = SimulatedCluster(renderer, untouched)
        # Each call in an untouched render drew afresh, as in a real install, so it saves a render.
        self._install = untouched
        self._is_unchanging = False

    @cached_property
    def _after_install(self) -> ClusterState:
        return self._cluster.after(self._install)

    def _upgrade(self, draw: int, revision: int, cluster: ClusterState, *, with_lookup: bool = True) -> Pins:
        return self._renderer.pins(_upgrading(draw, revision, cluster, with_lookup=with_lookup))

    def conditions(self, draw: int, revision: int, *, with_lookup: bool = True) -> RenderConditions:
        """The circumstances of an upgrade of what the install left."""
        return _upgrading(draw, revision, self._after_install, with_lookup=with_lookup)

    def _installing(self, draw: int) -> Pins:
        if not self._cluster.matters_to_the_install:
            return self._renderer.pins(RenderConditions(draw))
        cluster = self._cluster.after()
        return self._renderer.pins(RenderConditions(draw, cluster=cluster.answers, apis=cluster.apis))

    @property
    def _second(self) -> Pins:
        return self._upgrade(0, 2, self._after_install)

    def changes_nothing(self) -> bool:
        """Whether upgrades give the install's render whatever the calls draw. Then nothing needs tracing."""
        renderer, cluster = self._renderer, self._after_install
        if renderer.instrumented.call_index.decisions:
            return False
        # Without `lookup`, this is also the render that some deployers compare.
        other_draw = self._upgrade(1, 3, cluster, with_lookup=False)
        experiments = [self._second]
        if renderer.has("narrow", "order", "clock"):
            experiments.append(other_draw)
        if renderer.has("order"):
            experiments.append(self._upgrade(2, 2, cluster))
        trials = dict(zip(experiments, renderer.run_all(experiments), strict=True))
        if other_draw in trials and trials[other_draw].failure:
            trials[other_draw] = renderer.run(self._upgrade(1, 2, cluster))
        differences = (trial.failure or compare(self._install, trial.render) for trial in trials.values())
        self._is_unchanging = not any(differences)
        return self._is_unchanging

    def play(self, offline: TracedChanges, deployers: Iterable[Deployer], *, look_far: bool = False) -> Observations:
        """Play the upgrades and each deployer's comparison.

        `look_far` adds a much later revision, for a chart that the shifted render showed to heed it.
        """
        observed = Observations(offline)
        listed = list(deployers)
        upgrading = [deployer for deployer in listed if deployer.upgrades]
        if self._renderer.own_apis and not self._is_unchanging and len(upgrading) < len(listed):
            self._play_syncs(observed)
        if not upgrading:
            return observed
        second, first_differences = self._first_upgrade(observed)
        observed.questions = second.questions
        if second.failure:
            return observed.refused(second.failure, upgrading)

        cluster = self._cluster.after(self._install, second.render)
        settled = self._has_settled(offline, second.render)
        third = self._second if settled else self._upgrade(1, 3, cluster)
        comparing = [deployer for deployer in upgrading if deployer.compares != "nothing"]
        heeds_revision = look_far or self._renderer.has("revision", "release")
        candidates = {
            deployer.name: self._compared_by(deployer, cluster, settled, heeds_revision) for deployer in comparing
        }
        self._renderer.run_all([third, *candidates.values()])
        if failure := self._renderer.run(third).failure:
            return observed.refused(failure, upgrading)

        observed.steady = self._steady_changes(offline, second.render, third)
        observed.first = self._first_changes(first_differences, observed)
        for name, candidate in candidates.items():
            self._play_comparison(name, candidate, third, observed)
        if look_far and self._play_far_revision(cluster, observed):
            self._play_late_upgrades(cluster, comparing, observed)
        return observed

    def _first_upgrade(self, observed: Observations) -> tuple[Trial, Differences]:
        second = self._renderer.run(self._second)
        if second.failure:
            second = self._with_secrets_filled(second, observed)
        differences = {} if second.failure else _only(compare(self._install, second.render), _changed_by_first_upgrade)
        traced = Spots(observed.offline)
        if (differences and self._cluster.matters_to_the_install) or not all(map(traced.covering, differences)):
            # The untouched render did not see the cluster, or prints a template that the instrumented chart rewrote.
            install = self._renderer.run(self._installing(FRESH))
            if not install.failure:
                self._install = install.render
                self._after_install = self._cluster.after(self._install)
                second = self._renderer.run(self._second)
                differences = _only(compare(self._install, second.render), _changed_by_first_upgrade)
        return second, differences

    def _with_secrets_filled(self, refused: Trial, observed: Observations) -> Trial:
        """Try a refused upgrade again with data in the Secrets that were installed empty.

        A Secret that is installed empty is there for the program to fill, and the chart may count on that.
        """
        empty = self._cluster.empty_secrets(self._install)
        if not empty:
            return refused
        self._cluster.fill(empty)
        self._after_install = self._cluster.after(self._install)
        second = self._renderer.run(self._second)
        if second.failure:
            return refused
        observed.refused_until_filled = refused.failure
        observed.filled = tuple(secret.label for secret in empty)
        return second

    def _has_settled(self, offline: TracedChanges, second: Render) -> bool:
        """Whether a second upgrade is sure to change nothing.

        A second upgrade can differ from a first that changed nothing only by chance, the clock or the revision.
        """
        decides = bool(self._renderer.instrumented.call_index.decisions)
        subtle = decides or any(site.volatile.kind != "draw" for site in blamed_sites(offline))
        return not (subtle or self._renderer.has("revision", "release") or compare(self._install, second))

    def _compared_by(self, deployer: Deployer, cluster: ClusterState, settled: bool, heeds_revision: bool) -> Pins:
        sees_cluster = self._sees_cluster(deployer)
        if settled and sees_cluster:
            return self._second
        revision = 1 if heeds_revision and not deployer.counts_revisions else 3  # 3 shares the third render
        return self._upgrade(1, revision, cluster, with_lookup=sees_cluster)

    def _sees_cluster(self, deployer: Deployer) -> bool:
        return not self._renderer.has("lookup") or deployer.has_lookup(lambda: self._renderer.helm.major)

    def _steady_changes(self, offline: TracedChanges, second: Render, third: Pins) -> TracedChanges:
        renderer = self._renderer
        differences = _only(compare(second, renderer.run(third).render), _applied_by_upgrade)
        has_other_causes = renderer.has("lookup", "revision", "release") or renderer.moves_release
        known = [] if has_other_causes else [offline]
        return self._attribute(differences, self._second, third, known) | _unexplained(offline)

    def _first_changes(self, differences: Differences, observed: Observations) -> TracedChanges:
        offline = observed.offline
        changes = self._attribute(differences, self._installing(0), self._second, [observed.steady, offline])
        for spot, change in changes.items():
            if spot.change == "text" and not change.sites:  # such as a value that is quoted only when it is generated
                beside = Spots(offline).covering(spot)
                changes[spot] = change._replace(sites=offline[beside[0]].sites if beside else ())
        return changes

    def _play_comparison(self, deployer: str, candidate: Pins, third: Pins, observed: Observations) -> None:
        second, compared = self._renderer.run_all([self._second, candidate])
        if compared.failure:
            observed.refusals[deployer] = compared.failure
            return
        sites = len(self._renderer.sites)
        is_like_third = candidate[:sites] == third[:sites]
        known = [observed.steady] if is_like_third else [observed.offline, observed.steady, observed.first]
        changes = self._attribute(compare(second.render, compared.render), self._second, candidate, known)
        observed.compared[deployer] = changes | _unexplained(observed.offline)

    def _play_far_revision(self, cluster: ClusterState, observed: Observations) -> bool:
        """Find what holds still for three revisions and then changes, as under `gt .Release.Revision 3`.

        Says whether there is any such thing.
        """
        before, after = self._upgrade(1, 3, cluster), self._upgrade(1, FAR_REVISION, cluster)
        near, far = self._renderer.run_all([before, after])
        if near.failure or far.failure:
            return False
        differences = _beyond(observed.steady, _only(compare(near.render, far.render), _applied_by_upgrade))
        observed.first |= blame(self._renderer, before, after, _beyond(observed.first, differences))
        return bool(differences)

    def _play_late_upgrades(self, cluster: ClusterState, comparing: list[Deployer], observed: Observations) -> None:
        """What starts late need not settle, so play one more upgrade, and each comparison, after it has started."""
        renderer = self._renderer
        before = self._upgrade(0, LATE_REVISION - 1, cluster)
        deployed = renderer.run(before)
        if deployed.failure:
            return
        cluster = self._cluster.after(self._install, deployed.render)

        def changes_to(after: Pins, known: TracedChanges) -> TracedChanges:
            trial = renderer.run(after)
            differences = {} if trial.failure else _only(compare(deployed.render, trial.render), _applied_by_upgrade)
            return blame(renderer, before, after, _beyond(known, differences))

        observed.steady |= changes_to(self._upgrade(1, LATE_REVISION, cluster), observed.steady)
        for deployer in comparing:
            if deployer.name in observed.compared:  # else its render is refused
                revision = LATE_REVISION if deployer.counts_revisions else 1
                candidate = self._upgrade(1, revision, cluster, with_lookup=self._sees_cluster(deployer))
                observed.compared[deployer.name] |= changes_to(candidate, observed.compared[deployer.name])

    def _play_syncs(self, observed: Observations) -> None:
        """Play three syncs of Argo CD: each renders as an install, with the APIs that the one before it left."""
        syncs = [self._renderer.pins(RenderConditions())]
        renders = [self._renderer.run(syncs[0]).render]
        for _ in range(2):
            syncs.append(self._renderer.pins(RenderConditions(apis=self._cluster.apis_after(renders))))
            trial = self._renderer.run(syncs[-1])
            if trial.failure:
                return
            renders.append(trial.render)
        observed.second_sync = blame(self._renderer, syncs[0], syncs[1], compare(renders[0], renders[1]))
        observed.later_syncs = blame(self._renderer, syncs[1], syncs[2], compare(renders[1], renders[2]))

    def _attribute(
        self, differences: Differences, before: Pins, after: Pins, known: list[TracedChanges]
    ) -> TracedChanges:
        """Trace each difference: by the first of `known` that has its spot, or else by experiment."""
        changes: TracedChanges = {}
        for earlier in known:
            spots = Spots(earlier)
            for spot, difference in differences.items():
                if spot not in changes and (same := spots.like(spot)):
                    changes[spot] = earlier[same[0]]._replace(difference=difference)
        rest = {spot: difference for spot, difference in differences.items() if spot not in changes}
        return changes | blame(self._renderer, before, after, rest)


def _upgrading(draw: int, revision: int, cluster: ClusterState, *, with_lookup: bool) -> RenderConditions:
    return RenderConditions(draw, True, revision, cluster.answers if with_lookup else None, cluster.apis)


def _unexplained(changes: TracedChanges) -> TracedChanges:
    return {spot: change for spot, change in changes.items() if not change.sites}


def _only(differences: Differences, wanted: Callable[[Difference], bool]) -> Differences:
    return {spot: difference for spot, difference in differences.items() if wanted(difference)}


def _beyond(known: TracedChanges, differences: Differences) -> Differences:
    spots = Spots(known)
    return _only(differences, lambda difference: not spots.covering(difference.spot))


def _applied_by_upgrade(difference: Difference) -> bool:
    return not difference.resource.hooks or bool(difference.resource.hooks & UPGRADE_HOOKS)


def _changed_by_first_upgrade(difference: Difference) -> bool:
    """Whether the first upgrade changes an object that the install made.

    A hook is meant to differ between an install and an upgrade, unless it is an object that both put in place.
    """
    if not (hooks := difference.resource.hooks):
        return True
    in_both = bool(difference.before and difference.after and hooks & INSTALL_HOOKS and hooks & UPGRADE_HOOKS)
    return in_both and difference.spot.kind not in workloads.RUN_TO_COMPLETION
