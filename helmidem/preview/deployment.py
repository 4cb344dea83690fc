"""Deploys both sides of a change to the simulated cluster."""

from typing import NamedTuple

from helmidem.chart.templates.stand_ins import instant
from helmidem.checks.deployers import Deployer
from helmidem.checks.render.tracing.renderer import RenderConditions, Trial
from helmidem.manifests.render import Render
from helmidem.preview.held import HeldRelease, Seeds
from helmidem.support.errors import ProgramError

# The install draws other results than the upgrades do, so a value that is kept can be told from one made anew.
INSTALL_DRAW, UPGRADE_DRAW = 0, 1
_REVISION = 3  # the same for every upgrade: what follows the revision changes whatever the change is


class Installed(NamedTuple):
    """The old side in the cluster."""

    history: tuple[Render, ...]  # the install, and the upgrade that settled it
    current: Render  # what one more upgrade without the change would apply


def install(held: HeldRelease, deployer: Deployer) -> Installed:
    """Install the release, and upgrade it until it has settled. Raises ProgramError."""
    if held.is_constant:
        return Installed((held.untouched,), held.untouched)
    first = deploy(held, deployer, (), {}, INSTALL_DRAW)
    if first.failure:
        raise ProgramError(first.failure)
    second = deploy(held, deployer, (first.render,), {})
    if second.failure:  # the cluster holds what was installed
        return Installed((first.render,), first.render)
    history = (first.render, second.render)
    third = deploy(held, deployer, history, {})
    return Installed(history, second.render if third.failure else third.render)


def deploy(
    held: HeldRelease, deployer: Deployer, history: tuple[Render, ...], seeds: Seeds, draw: int = UPGRADE_DRAW
) -> Trial:
    """The render that the deployer applies after these earlier ones. With none, it installs the release."""
    if held.is_constant and not held.reads_the_cluster:
        return Trial(held.untouched)
    cluster = held.cluster()
    if history and held.observed.filled:
        cluster.fill(cluster.empty_secrets(history[0]))
    state = cluster.after(*history)
    if not deployer.upgrades:
        conditions = RenderConditions(draw, apis=state.apis)
    elif history:
        conditions = RenderConditions(draw, True, _REVISION, state.answers, state.apis)
    else:
        conditions = RenderConditions(draw, cluster=state.answers, apis=state.apis)
    return held.render(conditions, seeds, instant(0))
