"""Whose pods restart: when their template changes, and when Reloader sees their Secret or ConfigMap change."""

from fnmatch import fnmatchcase

from helmidem.manifests import workloads
from helmidem.manifests.render import Resource
from helmidem.support.values import dig

_RELOADER = "reloader.stakater.com"


def keeps_pods_running(resource: Resource) -> bool:
    return workloads.pod_template(resource) == "/spec/template" and resource.kind != "Job"


def why_no_rollout(workload: Resource) -> str | None:
    """The setting for which running pods stay as they are when their template changes."""
    spec = workload.body["spec"]
    if workload.kind in ("ReplicaSet", "ReplicationController"):
        return f"a {workload.kind} replaces no pod"
    if dig(spec, "updateStrategy", "type") == "OnDelete":
        return "its update strategy is OnDelete"
    if spec.get("paused") is True:
        return "it is paused"
    partition, replicas = dig(spec, "updateStrategy", "rollingUpdate", "partition"), spec.get("replicas", 1)
    if isinstance(partition, int) and isinstance(replicas, int) and 0 < replicas <= partition:
        return "its partition holds every pod back"
    return None


def is_reloaded(workload: Resource, used: Resource) -> bool:
    """Whether the workload asks Reloader to restart it when `used` changes."""
    kind = used.kind.lower()

    def setting(name: str) -> str:
        on_pods = dig(workload.body, "spec", "template", "metadata", "annotations", name)
        return workload.annotation(name) or str(on_pods or "")

    def is_listed_in(name: str) -> bool:
        # Reloader takes regular expressions. Only `.*` is followed here: a chart's pattern could run for ever.
        return any(fnmatchcase(used.name, entry.strip().replace(".*", "*")) for entry in setting(name).split(","))

    if used.annotation(f"{_RELOADER}/ignore") == "true" or is_listed_in(f"{kind}s.exclude.{_RELOADER}/reload"):
        return False
    return (
        "true" in (setting(f"{_RELOADER}/auto"), setting(f"{kind}.{_RELOADER}/auto"))
        or is_listed_in(f"{kind}.{_RELOADER}/reload")
        or setting(f"{_RELOADER}/search") == used.annotation(f"{_RELOADER}/match") == "true"
    )
