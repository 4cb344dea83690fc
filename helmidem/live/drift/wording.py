"""A deviation in words. A value is shown only where it cannot be a secret."""

import json
from typing import Any

from helmidem.live.access.objects import DeployedObject
from helmidem.live.drift.deviations import Deviation, identity
from helmidem.manifests import pointers, secrets
from helmidem.manifests.render import Resource
from helmidem.model.findings import Change, Field
from helmidem.support.credential_names import CONFIDENTIAL

_HARMLESS_KEYS = {
    *("image", "imagePullPolicy", "cpu", "memory", "storage", "ephemeral-storage", "type", "protocol", "dnsPolicy"),
    *("priorityClassName", "schedulerName", "storageClassName", "ingressClassName", "loadBalancerClass"),
    *("externalTrafficPolicy", "sessionAffinity", "failurePolicy", "serviceAccountName"),
}
_CHANGES: dict[str, Change] = {"added": "shape", "reordered": "order"}


def field_of(deployed: DeployedObject, deviation: Deviation, detail: str) -> Field:
    rendered, live = deployed
    change = _CHANGES.get(deviation.how, "value")
    pointer = secrets.rendered_pointer(rendered, deviation.pointer)
    return Field(rendered.kind, rendered.name, live.namespace, pointer, change, detail, rendered.group)


def shown(resource: Resource, pointer: str, value: Any) -> str | None:
    key = pointers.split(pointer)[-1]
    if resource.kind in secrets.KINDS or "/annotations/" in pointer:
        return None
    if isinstance(value, bool) or (isinstance(value, int | float) and not CONFIDENTIAL.search(pointer)):
        return json.dumps(value)
    if isinstance(value, str) and key in _HARMLESS_KEYS and not CONFIDENTIAL.search(pointer):
        return value
    return None


def what_happens(resource: Resource, deviation: Deviation) -> str:
    """Say what is done to the field, in words that follow the name of whoever does it."""
    if deviation.how == "added":
        name = identity(deviation.actual)
        return f"adds the entry {name.value}" if name else "adds an entry"
    if deviation.how in ("removed", "reordered"):
        return "drops it" if deviation.how == "removed" else "reorders the entries"
    ours, theirs = (shown(resource, deviation.pointer, value) for value in (deviation.wanted, deviation.actual))
    return f"changes {ours} to {theirs}" if ours and theirs else "sets another value"


def template_of(rendered: Resource) -> str:
    return rendered.source.partition("/")[2] or "the chart"
