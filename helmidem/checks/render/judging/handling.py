"""What a deployer does with an object when it deploys a release again."""

from typing import Literal

from helmidem.checks.deployers import Deployer
from helmidem.checks.render.judging.immutable import cannot_be_updated
from helmidem.checks.render.upgrades.play import UPGRADE_HOOKS
from helmidem.manifests import argo_annotations, workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Resource
from helmidem.support.values import dig

# "forced": updated, or deleted and made anew where that is refused. "hook": always deleted and made anew.
# "kept hook": never compared and never deleted, so it is applied over the last one.
Handling = Literal["updated", "forced", "hook", "kept hook", "left alone"]
HOOKS: tuple[Handling, ...] = ("hook", "kept hook")


def handling(resource: Resource, deployer: Deployer) -> Handling:
    if deployer.upgrades:
        if not resource.hooks:
            return "updated"
        if not (deployer.runs_upgrade_hooks and resource.hooks & UPGRADE_HOOKS):
            return "left alone"
        return "kept hook" if _helm_keeps(resource) else "hook"
    is_forced = argo_annotations.is_forced(resource, deployer.sync_options)
    match argo_annotations.role(resource):
        case "hook":
            return "kept hook" if argo_annotations.keeps_hook(resource) and not is_forced else "hook"
        case "never synced":
            return "left alone"
    return "forced" if is_forced else "updated"


def _helm_keeps(hook: Resource) -> bool:
    stated = dig(hook.body, "metadata", "annotations", "helm.sh/hook-delete-policy", default="before-hook-creation")
    policies = {policy.strip() for policy in str(stated).lower().split(",")}
    is_deleted = bool(policies & {"before-hook-creation", "hook-succeeded"})
    return hook.kind == "CustomResourceDefinition" or not is_deleted


def is_refused(difference: Difference, deployer: Deployer) -> bool:
    return is_applied_in_place(difference.resource, deployer) and cannot_be_updated(difference)


def is_applied_in_place(resource: Resource, deployer: Deployer) -> bool:
    handled = handling(resource, deployer)
    expires = handled == "kept hook" and dig(resource.body, "spec", "ttlSecondsAfterFinished") is not None
    return handled in ("updated", "kept hook") and not expires


def is_deleted(difference: Difference, deployer: Deployer) -> bool:
    resource = difference.before
    if not resource or difference.spot.change != "identity" or handling(resource, deployer) in (*HOOKS, "left alone"):
        return False
    if deployer.upgrades:
        return resource.annotation("helm.sh/resource-policy") != "keep"
    return "Prune=false" not in argo_annotations.sync_options(resource) | deployer.sync_options


def is_hook_job(difference: Difference) -> bool:
    return bool(difference.resource.hooks) and difference.spot.kind in workloads.RUN_TO_COMPLETION
