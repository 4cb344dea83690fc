"""A deviation in words. A value is shown only where it cannot be a secret."""

import json
from typing import Any

from helmidem.cluster.access.objects import Deployed
from helmidem.cluster.drift.deviations import Deviation, identity
from helmidem.credential_names import CONFIDENTIAL
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.model import Change, Field
from helmidem.values import dig

_HARMLESS_KEYS = {
    *("image", "imagePullPolicy", "cpu", "memory", "storage", "ephemeral-storage", "type", "protocol", "dnsPolicy"),
    *("priorityClassName", "schedulerName", "storageClassName", "ingressClassName", "loadBalancerClass"),
    *("externalTrafficPolicy", "sessionAffinity", "failurePolicy", "serviceAccountName"),
}
_CHANGES: dict[str, Change] = {"added": "shape", "reordered": "order"}


def field_of(deployed: Deployed, deviation: Deviation, detail: str) -> Field:
    rendered, live = deployed
    change = _CHANGES.get(deviation.how, "value")
    pointer = as_rendered(rendered, deviation.pointer)
    return Field(rendered.kind, rendered.name, live.namespace, pointer, change, detail, rendered.group)


def as_rendered(rendered: Resource, pointer: str) -> str:
    keys = pointers.split(pointer)
    in_string_data = len(keys) == 2 and keys[0] == "data" and dig(rendered.body, "stringData", keys[1]) is not None
    return pointers.join("/stringData", keys[1]) if in_string_data else pointer


def shown(resource: Resource, pointer: str, value: Any) -> str | None:
    key = pointers.split(pointer)[-1]
    if resource.kind in ("Secret", "ConfigMap") or "/annotations/" in pointer:
        return None
    if isinstance(value, bool) or (isinstance(value, int | float) and not CONFIDENTIAL.search(pointer)):
        return json.dumps(value)
    if isinstance(value, str) and key in _HARMLESS_KEYS and not CONFIDENTIAL.search(pointer):
        return value
    return None


def what_happens(resource: Resource, deviation: Deviation) -> str:
    """What follows the name of whoever does it."""
    if deviation.how == "added":
        name = identity(deviation.actual)
        return f"adds the entry {name.value}" if name else "adds an entry"
    if deviation.how in ("removed", "reordered"):
        return "drops it" if deviation.how == "removed" else "reorders the entries"
    ours, theirs = (shown(resource, deviation.pointer, value) for value in (deviation.wanted, deviation.actual))
    return f"changes {ours} to {theirs}" if ours and theirs else "sets another value"


def template_of(rendered: Resource) -> str:
    return rendered.source.partition("/")[2] or "the chart"
