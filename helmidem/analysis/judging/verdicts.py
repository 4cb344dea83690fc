"""What each move does under a deployer."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from helmidem.analysis.judging.handling import handling, is_hook_job, is_refused
from helmidem.analysis.tracing.blame import Move
from helmidem.analysis.upgrades.observations import Observations
from helmidem.deployers import Deployer
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource
from helmidem.model import Verdict
from helmidem.templates.sites import Site
from helmidem.templates.volatile import OFFLINE


class Effect(NamedTuple):
    """The verdict on one call's part in one difference."""

    site: Site | None
    difference: Difference
    verdict: Verdict


def effects(deployer: Deployer, observed: Observations, slow_clocks: Collection[Site]) -> Iterator[Effect]:
    judged = list(_upgraded(deployer, observed) if deployer.upgrades else _synced(deployer, observed))
    if deployer.name in observed.refusals:
        moves = [move for move in observed.offline.values() if not _is_for_helm_test(move.difference.resource)]
        judged = [*((move, "fails") for move in moves), *judged]
    for move, verdict in judged:
        difference = move.difference
        for site in move.sites or [None]:
            offline = site is None or site.volatile.kind in OFFLINE
            if is_hook_job(difference) and not offline and not deployer.compares_hooks:
                continue  # it runs on every upgrade anyway, and a revision in its name changes nothing about that
            yield Effect(site, difference, "every-upgrade" if verdict == "loops" and site in slow_clocks else verdict)


def _synced(deployer: Deployer, observed: Observations) -> Iterator[tuple[Move, Verdict]]:
    for move in observed.second_sync.values():
        yield from _applied(deployer, move, "once")
    for move in [*observed.offline.values(), *observed.later_syncs.values()]:
        is_hook = handling(move.difference.resource, deployer) == "hook"
        yield from _applied(deployer, move, "every-upgrade" if is_hook else deployer.on_difference)


def _upgraded(deployer: Deployer, observed: Observations) -> Iterator[tuple[Move, Verdict]]:
    for move in observed.first.values():
        writes_back_what_was_filled = move.difference.spot.label in observed.filled
        if not writes_back_what_was_filled:
            yield from _applied(deployer, move, "once")
    for move in observed.steady.values():
        yield from _applied(deployer, move, "every-upgrade")
    if deployer.compares == "nothing":
        return
    for move in observed.compared.get(deployer.name, {}).values():
        resource = move.difference.resource
        if not resource.hooks or (deployer.compares_hooks and not _is_for_helm_test(resource)):
            yield move, deployer.on_difference


def _applied(deployer: Deployer, move: Move, verdict: Verdict) -> Iterator[tuple[Move, Verdict]]:
    difference = move.difference
    handled = handling(difference.resource, deployer)
    text_counts = deployer.compares == "text" and handled != "hook"
    if handled != "left alone" and (difference.spot.change != "text" or text_counts):
        yield move, "fails" if is_refused(difference, deployer) else verdict


def _is_for_helm_test(resource: Resource) -> bool:
    """Such a hook gets this far only if it is a hook of Argo CD's as well."""
    return bool(resource.hooks) and resource.hooks <= {"test", "test-success", "test-failure"}
