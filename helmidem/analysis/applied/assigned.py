"""Fields that the chart renders as empty or null and that the API server then assigns."""

from collections.abc import Iterator, Sequence

from helmidem.analysis.applied import effects
from helmidem.analysis.applied.fault import Drop, Fault
from helmidem.manifests import pointers, schema, workloads
from helmidem.manifests.render import Resource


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
    """Argo CD foresees the server's plain defaults, and none of these."""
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
