"""Fields that the chart sets and that something else in the cluster writes too."""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import Any

from helmidem.analysis.applied import effects
from helmidem.analysis.applied.fault import Drop, Fault
from helmidem.manifests import pointers
from helmidem.manifests.pointers import MISSING
from helmidem.manifests.render import Resource
from helmidem.model.remedy import PLACEHOLDER
from helmidem.values import dig

_INJECTS = re.compile(r"/inject-(ca-from|ca-from-secret|apiserver-ca|cabundle)$")
_BUNDLE_HOLDERS = {"CustomResourceDefinition": "/spec/conversion/webhook/clientConfig", "APIService": "/spec"}
_TLS_KEYS = ("tls.crt", "tls.key")


def autoscaled_replicas(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for scaler in resources:
        if (scaler.group, scaler.kind) == ("autoscaling", "HorizontalPodAutoscaler"):
            least, most = _setting(scaler, "minReplicas", 1), _setting(scaler, "maxReplicas", None)
            stands_aside_at = 0 if least else MISSING
        elif (scaler.group, scaler.kind) == ("keda.sh", "ScaledObject"):
            least, most = _setting(scaler, "minReplicaCount", 0), _setting(scaler, "maxReplicaCount", 100)
            stands_aside_at = MISSING
            if (held_at := scaler.annotation("autoscaling.keda.sh/paused-replicas")).isdecimal():
                least = most = int(held_at)
            elif scaler.annotation("autoscaling.keda.sh/paused") == "true":
                continue
            elif _setting(scaler, "idleReplicaCount", None) == 0:
                least = 0
        else:
            continue
        for target in _targets(scaler, resources, namespace):
            replicas = pointers.resolve(target.body, "/spec/replicas")
            if replicas is not MISSING and replicas != stands_aside_at and not replicas == least == most:
                effect = effects.EMPTY_OVER_WRITER if replicas is None else effects.VALUE_OVER_WRITER
                detail = f"{scaler.label} sets it too"
                yield Fault("autoscaled-replicas", effect, target, ("/spec/replicas",), detail, Drop(scaler))


def _setting(scaler: Resource, key: str, default: int | None) -> Any:
    value = dig(scaler.body, "spec", key)
    return default if value is None else value


def _targets(scaler: Resource, resources: Sequence[Resource], namespace: str) -> Iterator[Resource]:
    reference = dig(scaler.body, "spec", "scaleTargetRef")
    wanted = dig(reference, "kind") or "Deployment", dig(reference, "name"), scaler.namespace or namespace
    return (target for target in resources if (target.kind, target.name, target.namespace or namespace) == wanted)


def injected_bundles(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for resource in resources:
        for holder in _bundle_holders(resource):
            config = pointers.resolve(resource.body, holder)
            if not isinstance(config, dict) or "caBundle" not in config:
                continue
            annotations = dig(resource.body, "metadata", "annotations")
            asks = next(filter(_INJECTS.search, annotations), None) if isinstance(annotations, dict) else None
            if asks and resource.annotation(asks).lower() in ("", "false"):
                asks = None
            # No public CA signs a Service's name, so it cannot work until something writes the bundle.
            needs_one = config.get("service") and not config.get("insecureSkipTLSVerify")
            bundle = config["caBundle"]
            if asks or (needs_one and _is_blank(bundle)):
                detail = f"{asks} has it overwritten" if asks else "it holds no certificate, so something must fill it"
                yield Fault(
                    "injected-ca-bundle",
                    _bundle_effects(resource, bundle),
                    resource,
                    (f"{holder}/caBundle",),
                    detail,
                    Drop(),
                )


def _bundle_holders(resource: Resource) -> list[str]:
    webhooks = resource.body.get("webhooks")
    if resource.group == "admissionregistration.k8s.io" and isinstance(webhooks, list):
        return [f"/webhooks/{index}/clientConfig" for index in range(len(webhooks))]
    return [_BUNDLE_HOLDERS[resource.kind]] if resource.kind in _BUNDLE_HOLDERS else []


def _is_blank(bundle: Any) -> bool:
    """Too short for any certificate. What a fix made up is not: the user's own takes its place."""
    text = str(bundle or "")
    return len(text) < 30 and text not in (PLACEHOLDER, base64.b64encode(PLACEHOLDER.encode()).decode())


def _bundle_effects(resource: Resource, bundle: Any) -> effects.Effects:
    if resource.kind == "CustomResourceDefinition" and bundle and _is_blank(bundle):
        return effects.INVALID_OVER_WRITER  # once a CRD has a real bundle, the server takes no other text
    # Argo CD reads an empty one as none only in a webhook configuration, which it has a type for.
    return effects.VALUE_OVER_WRITER if bundle or resource.kind in _BUNDLE_HOLDERS else effects.EMPTY_OVER_WRITER


def empty_tls_keys(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for secret in resources:
        if (secret.group, secret.kind) != ("", "Secret") or secret.secret_data().get("tls.crt") != "":
            continue
        section = "stringData" if dig(secret.body, "stringData", "tls.crt", default=MISSING) is not MISSING else "data"
        empty = tuple(f"/{section}/{key}" for key in _TLS_KEYS if secret.body[section].get(key, MISSING) in ("", None))
        can_go = secret.body.get("type") != "kubernetes.io/tls"  # that type must have both keys
        detail = "left empty for a program to fill"
        if empty:
            yield Fault("empty-tls-keys", effects.VALUE_OVER_WRITER, secret, empty, detail, Drop() if can_go else None)


def aggregated_rules(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for role in resources:
        if role.kind == "ClusterRole" and role.body.get("aggregationRule") and "rules" in role.body:
            effect = effects.VALUE_OVER_WRITER if role.body["rules"] else effects.NO_RULES
            yield Fault("aggregated-rules", effect, role, ("/rules",), "aggregationRule has it overwritten", Drop())
