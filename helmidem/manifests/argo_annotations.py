"""What Argo CD makes of an object's annotations."""

from collections.abc import Collection
from typing import Literal

from helmidem.manifests.render import Resource
from helmidem.support.values import dig

# "compared": an ordinary object. "hook": each sync makes it anew, and it is never out of sync.
Role = Literal["compared", "hook", "never synced"]

_HOOK = "argocd.argoproj.io/hook"
_HELM_HOOK = "helm.sh/hook"
_RUN_BY_A_SYNC = {"PreSync", "Sync", "PostSync", "pre-install", "pre-upgrade", "post-install", "post-upgrade"}
_OWN_HOOKS = {"PreSync", "Sync", "PostSync", "SyncFail", "Skip"}


def role(resource: Resource) -> Role:
    """Say how a sync treats the object. Argo CD's own hook annotation outranks Helm's."""
    has_own = dig(resource.body, "metadata", "annotations", _HOOK) is not None
    if not has_own and resource.annotation(_HELM_HOOK) in ("", "crd-install"):
        return "compared"
    hooks = _listed(resource, _HOOK) & _OWN_HOOKS or _listed(resource, _HELM_HOOK)
    return "hook" if hooks & _RUN_BY_A_SYNC else "never synced"


def keeps_hook(hook: Resource) -> bool:
    """Whether a hook is still there when the next sync applies it. With no delete policy, it is deleted first."""
    policies = _listed(hook, f"{_HOOK}-delete-policy") | _listed(hook, f"{_HELM_HOOK}-delete-policy")
    deleting = {"BeforeHookCreation", "HookSucceeded", "before-hook-creation", "hook-succeeded"}
    return bool(policies & {"HookFailed", "hook-failed"}) and not policies & deleting


def sync_options(resource: Resource) -> set[str]:
    return _listed(resource, "argocd.argoproj.io/sync-options")


def is_forced(resource: Resource, application_options: Collection[str]) -> bool:
    """Whether a sync deletes the object and makes it anew, where the API server refuses to change it.

    Only the object can ask for force, and a server-side apply has none.
    """
    own = sync_options(resource)
    options = {*own, *application_options}
    server_side = "ServerSideApply=true" in options and "ServerSideApply=false" not in own
    return "Force=true" in own and ("Replace=true" in options or not server_side)


def _listed(resource: Resource, annotation: str) -> set[str]:
    return {word.strip() for word in resource.annotation(annotation).split(",")}
