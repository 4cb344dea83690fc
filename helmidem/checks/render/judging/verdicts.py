"""What each move does under a deployer."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.volatile import OFFLINE
from helmidem.checks.deployers import Deployer
from helmidem.checks.render.judging.handling import HOOKS, handling, is_hook_job, is_refused
from helmidem.checks.render.tracing.blame import TracedChange
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource
from helmidem.model.findings import Verdict


class Effect(NamedTuple):
    """The verdict on one call's part in one difference."""

    site: Site | None
    difference: Difference
    verdict: Verdict


def effects(deployer: Deployer, observed: Observations, slow_clocks: Collection[Site]) -> Iterator[Effect]:
    judged = list(_upgraded(deployer, observed) if deployer.upgrades else _synced(deployer, observed))
    if deployer.name in observed.refusals:
        changes = [change for change in observed.offline.values() if not _is_for_helm_test(change.difference.resource)]
        judged = [*((change, "fails") for change in changes), *judged]
    for change, verdict in judged:
        difference = change.difference
        for site in change.sites or [None]:
            offline = site is None or site.volatile.kind in OFFLINE
            if is_hook_job(difference) and not (offline or deployer.compares_hooks or verdict == "fails"):
                continue  # it runs on every upgrade anyway, and a revision in its name changes nothing about that
            if deployer.renders_twice and offline and site not in slow_clocks and not difference.resource.hooks:
                yield Effect(site, difference, "fails")
            yield Effect(site, difference, "every-upgrade" if verdict == "loops" and site in slow_clocks else verdict)


def _synced(deployer: Deployer, observed: Observations) -> Iterator[tuple[TracedChange, Verdict]]:
    for change in observed.second_sync.values():
        yield from _applied(deployer, change, "once")
    for change in [*observed.offline.values(), *observed.later_syncs.values()]:
        is_hook = handling(change.difference.resource, deployer) in HOOKS
        yield from _applied(deployer, change, "every-upgrade" if is_hook else deployer.on_difference)


def _upgraded(deployer: Deployer, observed: Observations) -> Iterator[tuple[TracedChange, Verdict]]:
    for change in observed.first.values():
        writes_back_what_was_filled = change.difference.spot.label in observed.filled
        if not writes_back_what_was_filled:
            yield from _applied(deployer, change, "once")
    for change in observed.steady.values():
        yield from _applied(deployer, change, "every-upgrade")
    if deployer.compares == "nothing":
        return
    for change in observed.compared.get(deployer.name, {}).values():
        resource = change.difference.resource
        if change.difference.spot.change == "text" and deployer.compares == "objects":
            continue
        if not resource.hooks or (deployer.compares_hooks and not _is_for_helm_test(resource)):
            yield change, deployer.on_difference


def _applied(deployer: Deployer, change: TracedChange, verdict: Verdict) -> Iterator[tuple[TracedChange, Verdict]]:
    difference = change.difference
    handled = handling(difference.resource, deployer)
    text_counts = deployer.compares == "text" and handled not in HOOKS
    if handled != "left alone" and (difference.spot.change != "text" or text_counts):
        yield change, "fails" if is_refused(difference, deployer) else verdict


def _is_for_helm_test(resource: Resource) -> bool:
    """Whether the object is a hook that only `helm test` runs.

    Such a hook gets this far only if it is a hook of Argo CD's as well.
    """
    return bool(resource.hooks) and resource.hooks <= {"test", "test-success", "test-failure"}
