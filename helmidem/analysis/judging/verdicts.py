"""What each move does under a deployer."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from helmidem.analysis.judging.consequences import is_refused
from helmidem.analysis.tracing.blame import Move
from helmidem.analysis.upgrades.play import INSTALL_HOOKS, UPGRADE_HOOKS, Observations
from helmidem.deployers import Deployer
from helmidem.manifests import workloads
from helmidem.manifests.compare import Difference
from helmidem.model import Verdict
from helmidem.templates.sites import Site
from helmidem.templates.volatile import OFFLINE

_RUN_BY_SYNC = INSTALL_HOOKS | UPGRADE_HOOKS


class Effect(NamedTuple):
    site: Site | None
    difference: Difference
    verdict: Verdict


def effects(deployer: Deployer, observed: Observations, slow_clocks: Collection[Site]) -> Iterator[Effect]:
    for move, verdict in _judged(deployer, observed):
        difference = move.difference
        for site in move.sites or [None]:
            offline = site is None or site.volatile.kind in OFFLINE
            if is_hook_job(difference) and not offline and not deployer.compares_hooks:
                continue  # it runs on every upgrade anyway, and a revision in its name changes nothing about that
            yield Effect(site, difference, "every-upgrade" if verdict == "loops" and site in slow_clocks else verdict)


def is_hook_job(difference: Difference) -> bool:
    return bool(difference.resource.hooks) and difference.spot.kind in workloads.RUN_TO_COMPLETION


def _judged(deployer: Deployer, observed: Observations) -> Iterator[tuple[Move, Verdict]]:
    def applied(move: Move, verdict: Verdict) -> Iterator[tuple[Move, Verdict]]:
        if move.difference.spot.change != "text" or (
            deployer.compares == "text" and not move.difference.resource.hooks
        ):
            yield move, "fails" if is_refused(move.difference) else verdict

    if deployer.name in observed.refusals:
        for move in observed.offline.values():
            yield move, "fails"
    if not deployer.upgrades:
        for move in observed.offline.values():
            if not (hooks := move.difference.resource.hooks):
                yield from applied(move, deployer.on_difference)
            elif hooks & _RUN_BY_SYNC:
                yield from applied(move, "every-upgrade")
        return
    for move in observed.first.values():
        yield from applied(move, "once")
    for move in observed.steady.values():
        yield from applied(move, "every-upgrade")
    for move in observed.compared.get(deployer.name, {}).values():
        if deployer.compares_hooks or not move.difference.resource.hooks:
            yield move, deployer.on_difference
