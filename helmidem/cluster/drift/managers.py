"""Who wrote a field last, from `metadata.managedFields`."""

import json
from typing import Any

from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.values import dig

_HELM_AND_ITS_CONTROLLERS = frozenset({"helm", "helm-controller", "helm-operator", "before-first-apply"})
_RELEASE_ANNOTATION = "/metadata/annotations/meta.helm.sh~1release-name"


def entries(live: Resource) -> list[dict[str, Any]]:
    return list(dig(live.body, "metadata", "managedFields") or ())


def owners(live: Resource, pointer: str) -> frozenset[str]:
    """The managers of the field, or of the atomic list or map that holds it."""
    keys = pointers.split(pointer)
    depths = [(_depth(entry.get("fieldsV1") or {}, live.body, keys), entry.get("manager")) for entry in entries(live)]
    deepest = max((depth for depth, _ in depths), default=0)
    return frozenset(str(manager) for depth, manager in depths if depth and depth == deepest)


def deployers(live: Resource) -> frozenset[str]:
    """The managers that deploy the chart. A program built on Helm has its own name, and writes Helm's annotation."""
    return _HELM_AND_ITS_CONTROLLERS | owners(live, _RELEASE_ANNOTATION)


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
