"""The changes that the API server refuses. A test holds each entry against a real one."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from helmidem.manifests import pointers, secrets
from helmidem.manifests.compare import Difference
from helmidem.support.values import dig


def _spec_but(*mutable: str) -> str:
    return rf"/spec/(?!({'|'.join(mutable)})(/|$))\w+"


# By group and kind, the pointers under which nothing may change.
IMMUTABLE = {
    ("", "PersistentVolume"): _spec_but(
        "capacity",
        "accessModes",
        "claimRef",
        "mountOptions",
        "persistentVolumeReclaimPolicy",
        "storageClassName",
        "volumeAttributesClassName",
    ),
    ("", "PersistentVolumeClaim"): _spec_but("resources", "volumeAttributesClassName"),
    ("", "Pod"): _spec_but(r"(initC|c)ontainers/\d+/image", r"tolerations/\d+/tolerationSeconds"),
    ("", "ResourceQuota"): r"/spec/scopes",
    ("", "Secret"): r"/type",
    ("", "Service"): r"/spec/(clusterIPs?|loadBalancerClass|healthCheckNodePort)",
    ("apiextensions.k8s.io", "CustomResourceDefinition"): r"/spec/(scope|names/kind)",
    ("apps", "ControllerRevision"): r"/data",
    ("apps", "DaemonSet"): r"/spec/selector",
    ("apps", "Deployment"): r"/spec/selector",
    ("apps", "ReplicaSet"): r"/spec/selector",
    ("apps", "StatefulSet"): r"/spec/(selector|serviceName|volumeClaimTemplates|podManagementPolicy)",
    ("batch", "Job"): _spec_but(
        "parallelism",
        "activeDeadlineSeconds",
        "backoffLimit",
        "maxFailedIndexes",
        "podReplacementPolicy",
        "suspend",
        "ttlSecondsAfterFinished",
    ),
    ("discovery.k8s.io", "EndpointSlice"): r"/addressType",
    ("networking.k8s.io", "IngressClass"): r"/spec/controller",
    ("node.k8s.io", "RuntimeClass"): r"/handler",
    ("rbac.authorization.k8s.io", "ClusterRoleBinding"): r"/roleRef",
    ("rbac.authorization.k8s.io", "RoleBinding"): r"/roleRef",
    ("resource.k8s.io", "ResourceClaim"): r"/spec",
    ("resource.k8s.io", "ResourceClaimTemplate"): r"/spec",
    ("scheduling.k8s.io", "PriorityClass"): r"/(value|preemptionPolicy)",
    ("storage.k8s.io", "CSIDriver"): r"/spec/(attachRequired|volumeLifecycleModes)",
    ("storage.k8s.io", "StorageClass"): r"/(parameters|provisioner|reclaimPolicy|volumeBindingMode)",
    ("storage.k8s.io", "VolumeAttributesClass"): r"/(driverName|parameters)",
}
_WHERE_TO_RUN = r"/spec/template/(metadata|spec/(nodeSelector|tolerations|schedulingGates|affinity/nodeAffinity))"
Spec = dict[str, Any]


def _job_allows(pointer: str, old: Spec, new: Spec) -> bool:
    if pointer == "/spec/completions":
        return new.get("completionMode") == "Indexed" and new.get("completions") == new.get("parallelism")
    return old.get("suspend") is True and _under(_WHERE_TO_RUN, pointer)


def _pod_allows(pointer: str, old: Spec, new: Spec) -> bool:
    if pointer == "/spec/tolerations":
        return all(toleration in (new.get("tolerations") or []) for toleration in old.get("tolerations") or [])
    if pointer == "/spec/activeDeadlineSeconds":
        deadline, earlier = new.get("activeDeadlineSeconds"), old.get("activeDeadlineSeconds")
        return isinstance(deadline, int) and not (isinstance(earlier, int) and deadline > earlier)
    return False


_EXCEPTIONS: dict[str, Callable[[str, Spec, Spec], bool]] = {"Job": _job_allows, "Pod": _pod_allows}


def cannot_be_updated(difference: Difference) -> bool:
    """Whether the API server refuses to make this change to the object in place."""
    before, after = difference.before, difference.after
    if not (before and after and before.key == after.key):
        return False
    changed = list(_changed(difference))
    is_sealed = before.kind in ("Secret", "ConfigMap") and not before.group and before.body.get("immutable") is True
    if is_sealed and any(secrets.is_in_data(pointer) or pointer == "/immutable" for pointer in changed):
        return True
    frozen = IMMUTABLE.get((before.group, before.kind))
    allows = _EXCEPTIONS.get(before.kind, lambda *_: False)
    old, new = (dig(resource.body, "spec") or {} for resource in (before, after))
    return frozen is not None and any(_under(frozen, pointer) and not allows(pointer, old, new) for pointer in changed)


def changes_data(difference: Difference) -> bool:
    return difference.spot.kind in secrets.KINDS and secrets.is_in_data(difference.spot.pointer)


def _changed(difference: Difference) -> Iterator[str]:
    """The pointers that change. Where keys come or go, they are those keys and not the map that holds them."""
    old, new = difference.values
    if difference.spot.change == "shape" and isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() ^ new.keys():
            if old.get(key) or new.get(key):  # an empty field is as good as none
                yield pointers.join(difference.spot.pointer, key)
    elif difference.spot.change != "text":
        yield difference.spot.pointer


def _under(pattern: str, pointer: str) -> bool:
    return bool(re.match(f"({pattern})(/|$)", pointer))
