"""Which mutating webhooks see an object. The API server tells no client which of them changed it."""

from typing import Any

from helmidem.cluster.access.kubectl import Kubectl
from helmidem.errors import ProgramError
from helmidem.manifests.render import Resource
from helmidem.manifests.selectors import selects
from helmidem.values import dig


def webhooks_for(kubectl: Kubectl, live: Resource) -> list[str]:
    """Empty also where the user may not list them."""
    try:
        configurations = kubectl.objects("mutatingwebhookconfigurations.admissionregistration.k8s.io")
        plural = kubectl.plural(live)
        homes = kubectl.objects("namespaces", "--", live.namespace) if live.namespace else []
    except ProgramError:
        return []
    return [
        f"{webhook['name']} (in {configuration.label})"
        for configuration in configurations
        for webhook in configuration.body.get("webhooks") or ()
        if any(_covers(rule, live.group, plural) for rule in webhook.get("rules") or ())
        and _selects(webhook.get("objectSelector") or {}, live)
        and all(_selects(webhook.get("namespaceSelector") or {}, home) for home in homes)
    ]


def _covers(rule: dict[str, Any], group: str, plural: str) -> bool:
    asked = {"apiGroups": {"*", group}, "resources": {"*", "*/*", plural}, "operations": {"*", "CREATE", "UPDATE"}}
    return all(names.intersection(rule.get(key) or ()) for key, names in asked.items())


def _selects(selector: dict[str, Any], resource: Resource) -> bool:
    return selects(selector, dig(resource.body, "metadata", "labels") or {})
