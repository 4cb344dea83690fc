"""What each way of applying a release makes of each sort of fault. The tests hold this to the real programs."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from helmidem.checks.cluster.objects import applies_crds_again, is_from_crds_folder
from helmidem.checks.deployers import Deployer
from helmidem.manifests import argo_annotations, schema
from helmidem.manifests.render import Resource
from helmidem.model.findings import Verdict
from helmidem.model.release import DeployerSettings
from helmidem.support.values import dig

# "conflict": a server-side apply is refused because another manager has the field; with force, it is overwritten.
Effect = Verdict | Literal["conflict"]
_OK: Effect = "stable"
_DIFFERS: Effect = "out-of-sync"
_WRITTEN: Effect = "every-upgrade"


class Effects(NamedTuple):
    """The second, unchanged deployment in each mode."""

    argo: Effect = _OK
    argo_server_side_apply: Effect = _OK
    argo_server_side_diff: Effect = _OK  # with either way of applying
    helm3: Effect = _OK
    helm4: Effect = _OK
    drifts: bool = False  # the live object moves away from the manifest between deployments
    fleet: Effect | None = None  # what Fleet's own comparison shows; None: as Argo CD's, whose code it uses


VALUE_OVER_WRITER = Effects(_DIFFERS, _DIFFERS, _DIFFERS, _WRITTEN, "conflict", drifts=True)
EMPTY_OVER_WRITER = Effects(_DIFFERS, _OK, _OK, _WRITTEN, "conflict", drifts=True)
INVALID_OVER_WRITER = Effects(_DIFFERS, _DIFFERS, "fails", "fails", "fails", drifts=True)
NO_RULES = Effects(_DIFFERS, _DIFFERS, _DIFFERS, _OK, "conflict", drifts=True)
DELETED = Effects(_DIFFERS, _DIFFERS, _DIFFERS, _WRITTEN, _WRITTEN, drifts=True)
OBJECT_TWICE = Effects(helm3="fails", helm4=_WRITTEN)
SAME_OBJECT_TWICE = Effects(helm3="fails")
NOT_REPLACED = Effects(helm3="fails", helm4="fails")
UNKNOWN = Effects(_DIFFERS, "fails", "fails", helm4="fails")
REFUSED_SERVER_SIDE = Effects(_OK, "fails", "fails", helm4="fails")
REWRITTEN = Effects(_DIFFERS, _DIFFERS)
REWRITTEN_SERVER_SIDE = Effects(argo_server_side_apply=_DIFFERS)
NULL_ENTRY = Effects(_DIFFERS, helm3="once")
NULL_ANNOTATION = Effects("fails", "fails", "fails", helm3="once")
SET_BY_HELM = Effects(fleet=_DIFFERS)

_APPLY_ON, _APPLY_OFF = "ServerSideApply=true", "ServerSideApply=false"
_HELM_HOOKS_THAT_DEPLOY = {"pre-install", "post-install", "pre-upgrade", "post-upgrade"}


class DeployModes(NamedTuple):
    """The modes that one release is deployed in."""

    settings: DeployerSettings
    helm_major: Callable[[], int]

    def verdict(self, deployer: Deployer, effects: Effects, resource: Resource) -> Verdict:
        if is_from_crds_folder(resource) and not applies_crds_again(deployer, self.settings):
            return "stable"
        if deployer.applies_with == "kubectl":
            role = argo_annotations.role(resource)
            is_applied, is_hook = role != "never synced", role == "hook"
            effect = self._under_argo(deployer, effects, resource, is_hook)
        else:
            is_hook = bool(resource.hooks)
            is_applied = not is_hook or bool(resource.hooks & self._helm_hooks_run())
            effect = self._under_helm(deployer, effects, resource, is_hook)
        if not is_applied or (is_hook and effect != "fails"):  # a hook is made anew each time, and never compared
            return "stable"
        if effect in ("conflict", "fails"):
            return "fails"
        is_modified = deployer.compares_live_objects and (effects.fleet or effects.argo) == _DIFFERS
        return "out-of-sync" if is_modified else effect

    def _helm_hooks_run(self) -> set[str]:
        return {hook for hook in _HELM_HOOKS_THAT_DEPLOY if hook.partition("-")[2] not in self.settings.disabled_hooks}

    def _under_argo(self, deployer: Deployer, effects: Effects, resource: Resource, is_hook: bool) -> Effect:
        own = argo_annotations.sync_options(resource)
        options = own | deployer.sync_options
        server_side = _APPLY_ON in options and _APPLY_OFF not in own and "Replace=true" not in options
        if "ServerSideDiff=true" in self.settings.compare_options and not is_hook:
            return effects.argo_server_side_diff
        return effects.argo_server_side_apply if server_side else effects.argo

    def _under_helm(self, deployer: Deployer, effects: Effects, resource: Resource, is_hook: bool) -> Effect:
        client_side = effects.helm3
        if effects.helm4 == "conflict" and not is_patched_three_ways(resource):
            client_side = _OK
        if deployer.applies_with == "reconciling-patch":
            return "loops" if effects.drifts and effects.helm3 == _WRITTEN else client_side
        if deployer.ignore_rules == "driftDetection" and effects.drifts and self._detects_drift(resource):
            return _DIFFERS
        if deployer.applies_with == "forced-server-side" and effects.helm4 == "conflict":
            return _WRITTEN
        is_alike = client_side == effects.helm4
        return client_side if is_alike or not deployer.applies_server_side(self.helm_major) else effects.helm4

    def _detects_drift(self, resource: Resource) -> bool:
        switch = "helm.toolkit.fluxcd.io/driftDetection"
        opts_out = "disabled" in (resource.annotation(switch), dig(resource.body, "metadata", "labels", switch))
        return dig(self.settings.drift_detection, "mode") in ("enabled", "warn") and not opts_out


def is_patched_three_ways(resource: Resource) -> bool:
    """Whether Helm 3 patches the object back to the manifest.

    For a kind that it has no type for, Helm 3 sends only what changed between two manifests.
    """
    return schema.of_kind(resource) is not None and resource.kind != "APIService"
