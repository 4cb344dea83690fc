"""What a deployer does with an object when it deploys a release again."""

from typing import Literal

from helmidem.analysis.judging.immutable import cannot_be_updated
from helmidem.analysis.upgrades.play import UPGRADE_HOOKS
from helmidem.deployers import Deployer
from helmidem.manifests import argo_annotations, workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource

# "forced": updated, or deleted and made anew where that is refused. "hook": always deleted and made anew.
Handling = Literal["updated", "forced", "hook", "left alone"]


def handling(resource: Resource, deployer: Deployer) -> Handling:
    if deployer.upgrades:
        if not resource.hooks:
            return "updated"
        return "hook" if deployer.runs_upgrade_hooks and resource.hooks & UPGRADE_HOOKS else "left alone"
    match argo_annotations.role(resource):
        case "hook":
            return "hook"
        case "never synced":
            return "left alone"
    return "forced" if argo_annotations.is_forced(resource, deployer.sync_options) else "updated"


def is_refused(difference: Difference, deployer: Deployer) -> bool:
    return cannot_be_updated(difference) and handling(difference.resource, deployer) == "updated"


def is_deleted(difference: Difference, deployer: Deployer) -> bool:
    resource = difference.before
    if not resource or difference.spot.change != "identity" or handling(resource, deployer) in ("hook", "left alone"):
        return False
    if deployer.upgrades:
        return resource.annotation("helm.sh/resource-policy") != "keep"
    return "Prune=false" not in argo_annotations.sync_options(resource)


def is_hook_job(difference: Difference) -> bool:
    return bool(difference.resource.hooks) and difference.spot.kind in workloads.RUN_TO_COMPLETION
