"""Fields that the chart sets and that something else in the cluster writes too."""

import base64
import re
from collections.abc import Iterator, Sequence
from typing import Any

from helmidem.checks.cluster import effects
from helmidem.checks.cluster.fault import Drop, Fault
from helmidem.manifests import pointers, schema, secrets, workloads
from helmidem.manifests.pointers import MISSING
from helmidem.manifests.render import Resource
from helmidem.model.setting_path import PLACEHOLDER
from helmidem.support.values import dig, listed

_INJECTS = re.compile(r"/inject-(ca-from|ca-from-secret|apiserver-ca|cabundle)$")
_BUNDLE_HOLDERS = {"CustomResourceDefinition": "/spec/conversion/webhook/clientConfig", "APIService": "/spec"}
_TLS_KEYS = ("tls.crt", "tls.key")
_READING_ROLES = ("view", "system:auth-delegator", "extension-apiserver-authentication-reader")
_ASKS_FOR_A_COPY = re.compile(r"/(replicate-from|reflects)$")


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
    if resource.group == "admissionregistration.k8s.io":
        return [f"/webhooks/{index}/clientConfig" for index in range(len(listed(resource.body, "webhooks")))]
    return [_BUNDLE_HOLDERS[resource.kind]] if resource.kind in _BUNDLE_HOLDERS else []


def _is_blank(bundle: Any) -> bool:
    """Whether the bundle is too short for a certificate. A fix's placeholder is not: the user's takes its place."""
    text = str(bundle or "")
    return len(text) < 30 and text not in (PLACEHOLDER, base64.b64encode(PLACEHOLDER.encode()).decode())


def _bundle_effects(resource: Resource, bundle: Any) -> effects.Effects:
    if resource.kind == "CustomResourceDefinition" and bundle and _is_blank(bundle):
        return effects.INVALID_OVER_WRITER  # once a CRD has a real bundle, the server takes no other text
    # Argo CD reads an empty one as none only in a webhook configuration, which it has a type for.
    return effects.VALUE_OVER_WRITER if bundle or resource.kind in _BUNDLE_HOLDERS else effects.EMPTY_OVER_WRITER


def empty_tls_keys(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for secret in resources:
        held = secrets.entries(secret) if secrets.is_secret(secret) else {}
        if "tls.crt" not in held or held["tls.crt"].written:
            continue
        empty = tuple(held[key].pointer for key in _TLS_KEYS if key in held and not held[key].written)
        can_go = secret.body.get("type") != "kubernetes.io/tls"  # that type must have both keys
        detail = "left empty for a program to fill"
        fault = Fault("empty-tls-keys", effects.VALUE_OVER_WRITER, secret, empty, detail, Drop() if can_go else None)
        yield fault._replace(unless_optional=not may_be_written(secret, resources))


def aggregated_rules(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for role in resources:
        if role.kind == "ClusterRole" and role.body.get("aggregationRule") and "rules" in role.body:
            effect = effects.VALUE_OVER_WRITER if role.body["rules"] else effects.NO_RULES
            yield Fault("aggregated-rules", effect, role, ("/rules",), "aggregationRule has it overwritten", Drop())


def may_be_written(secret: Resource, resources: Sequence[Resource]) -> bool:
    """Whether a role of the release allows it, or a controller is asked to. A role from elsewhere may allow it."""
    roles = [role for role in resources if role.kind in ("Role", "ClusterRole")]
    bound = (dig(binding.body, "roleRef", "name") for binding in resources if binding.kind.endswith("RoleBinding"))
    known = (*_READING_ROLES, *(role.name for role in roles))
    certificates = (other for other in resources if other.kind == "Certificate")
    return (
        any(_allows_writing(rule, secret.name) for role in roles for rule in listed(role.body, "rules"))
        or any(role.body.get("aggregationRule") for role in roles)
        or any(name not in known for name in bound)
        or any(dig(certificate.body, "spec", "secretName") == secret.name for certificate in certificates)
        or any(_ASKS_FOR_A_COPY.search(str(key)) for key in dig(secret.body, "metadata", "annotations") or ())
    )


def _allows_writing(rule: Any, name: str) -> bool:
    wanted = {"apiGroups": ("",), "resources": ("secrets",), "verbs": ("update", "patch", "delete")}
    is_granted = all(any(entry in ("*", *words) for entry in listed(rule, key)) for key, words in wanted.items())
    return is_granted and name in (listed(rule, "resourceNames") or [name])


def assigned_fields(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for resource in resources:
        if not isinstance(resource.body.get("spec"), dict) or not schema.of_kind(resource):
            continue
        for pointer in _assigned(resource):
            if pointers.resolve(resource.body, pointer) in (None, "", 0, [], {}):
                yield Fault("server-assigned", effects.REWRITTEN, resource, (pointer,), "the server assigns it", Drop())
        if (template := workloads.pod_template(resource)) is not None:
            pod = pointers.resolve(resource.body, f"{template}/spec")
            name = pod.get("serviceAccountName")
            if name and pod.get("serviceAccount", name) != name:
                at, detail = f"{template}/spec/serviceAccount", "the server copies serviceAccountName over it"
                yield Fault("server-assigned", effects.REWRITTEN, resource, (at,), detail, Drop())


def _assigned(resource: Resource) -> Iterator[str]:
    """List the fields of the object that the server assigns. Argo CD foresees plain defaults, and none of these."""
    spec = resource.body["spec"]
    if resource.kind == "Job":
        yield "/spec/selector"
        if spec.get("parallelism") is None and spec.get("completions") is None:
            yield "/spec/completions"
    if resource.kind != "Service" or spec.get("type") == "ExternalName":
        return
    yield from ("/spec/clusterIP", "/spec/clusterIPs", "/spec/ipFamilies", "/spec/ipFamilyPolicy")
    is_balanced = spec.get("type") == "LoadBalancer"
    has_node_ports = spec.get("type") == "NodePort" or (
        is_balanced and spec.get("allocateLoadBalancerNodePorts") is not False
    )
    if has_node_ports and isinstance(spec.get("ports"), list):
        yield from (f"/spec/ports/{index}/nodePort" for index in range(len(spec["ports"])))
    if is_balanced and spec.get("externalTrafficPolicy") == "Local":
        yield "/spec/healthCheckNodePort"
