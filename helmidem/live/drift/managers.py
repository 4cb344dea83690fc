"""Who wrote a field last, from `metadata.managedFields`."""

import json
from typing import Any

from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.support.values import dig

_HELM_AND_ITS_CONTROLLERS = frozenset({"helm", "helm-controller", "helm-operator", "before-first-apply"})
_ARGO_CD = frozenset({"argocd-controller", "argocd-application-controller", "before-first-apply"})
_TRACKING = "argocd.argoproj.io/tracking-id"
_RELEASE_ANNOTATION = "/metadata/annotations/meta.helm.sh~1release-name"


def entries(live: Resource) -> list[dict[str, Any]]:
    return list(dig(live.body, "metadata", "managedFields") or ())


def owners(live: Resource, pointer: str) -> frozenset[str]:
    """The managers of the field, or of the atomic list or map that holds it."""
    keys = pointers.split(pointer)
    depths = [(_depth(entry.get("fieldsV1") or {}, live.body, keys), entry.get("manager")) for entry in entries(live)]
    deepest = max((depth for depth, _ in depths), default=0)
    return frozenset(str(manager) for depth, manager in depths if depth and depth == deepest)


def deployers(live: Resource, by_argo_cd: bool) -> frozenset[str]:
    """The managers that deploy the chart. One with a name of its own is known by the annotation that it writes."""
    if by_argo_cd:
        marking = owners(live, pointers.join("/metadata/annotations", _TRACKING))
        return _ARGO_CD | {manager for manager in marking if not is_person(manager)}
    return _HELM_AND_ITS_CONTROLLERS | owners(live, _RELEASE_ANNOTATION)


def tracking_application(live: Resource) -> str:
    """The Argo CD Application that the object says it belongs to, as "name" or "namespace_name"; or nothing."""
    return live.annotation(_TRACKING).partition(":")[0]


def is_person(manager: str) -> bool:
    return manager == "kubectl" or manager.startswith("kubectl-")


def _depth(owned: dict[str, Any], node: Any, keys: list[str]) -> int:
    """How far along `keys` a manager's set ends; 0 if it turns off elsewhere, or owns only parts of the field."""
    for depth, key in enumerate(keys, 1):
        if isinstance(node, list):
            node = node[int(key)]
            step = next((step for step in owned if _selects(step, node)), "")
        else:
            node, step = dig(node, key), f"f:{key}"
        if step not in owned:
            return 0
        if not (owned := owned[step]):
            return depth
    return 0


def _selects(step: str, entry: Any) -> bool:
    if step.startswith("k:") and isinstance(entry, dict):
        return all(entry.get(key, value) == value for key, value in json.loads(step[2:]).items())
    return step.startswith("v:") and bool(json.loads(step[2:]) == entry)
