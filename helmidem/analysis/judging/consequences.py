"""What applying a difference does to a running release."""

import re
from collections import defaultdict
from collections.abc import Iterable

from helmidem.manifests import pointers, workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.render import Render

_IMMUTABLE = {
    "Job": r"/spec/(template|selector|completionMode|podFailurePolicy)",
    "Deployment": r"/spec/selector",
    "ReplicaSet": r"/spec/selector",
    "DaemonSet": r"/spec/selector",
    "StatefulSet": r"/spec/(selector|serviceName|volumeClaimTemplates|podManagementPolicy)",
    "Pod": r"/spec/(?!(initC|c)ontainers/\d+/image$|activeDeadlineSeconds|tolerations)\w+",
    "Service": r"/spec/clusterIPs?",
    "PersistentVolumeClaim": r"/spec/(?!resources|volumeAttributesClassName)\w+",
    "PersistentVolume": r"/spec/(?!capacity|accessModes|claimRef|mountOptions|\w*(Policy|ClassName))\w+",
    "RoleBinding": r"/roleRef",
    "ClusterRoleBinding": r"/roleRef",
    "StorageClass": r"/(parameters|provisioner|reclaimPolicy|volumeBindingMode)",
    "PriorityClass": r"/value",
    "Secret": r"/type",
}
_DATA = r"/(data|stringData|binaryData)"
_NAMED_AT_MOST = 5


def in_place(difference: Difference) -> bool:
    """The object is updated, not replaced as a renamed one or a hook is."""
    before, after = difference.before, difference.after
    return bool(before and after and before.key == after.key and not before.hooks)


def changes_data(difference: Difference) -> bool:
    spot = difference.spot
    return spot.kind in ("Secret", "ConfigMap") and bool(re.match(_DATA + "(/|$)", spot.pointer))


def is_refused(difference: Difference) -> bool:
    """The API server will not make this change."""
    resource = difference.resource
    if not in_place(difference) or ("." in resource.group and not resource.group.endswith(".k8s.io")):
        return False
    frozen = _IMMUTABLE.get(resource.kind)
    if frozen and re.match(frozen + "(/|$)", difference.spot.pointer):
        return True
    return changes_data(difference) and resource.body.get("immutable") is True


def is_deleted(difference: Difference) -> bool:
    resource = difference.resource
    gone = difference.spot.change == "identity" and difference.before is not None
    return gone and not resource.hooks and resource.annotation("helm.sh/resource-policy") != "keep"


def restarted(differences: Iterable[Difference]) -> list[str]:
    labels = set()
    for difference in differences:
        rolls = in_place(difference) and workloads.pod_template(difference.resource) == "/spec/template"
        if rolls and pointers.within(difference.spot.pointer, "/spec/template") and difference.spot.kind != "Job":
            labels.add(difference.spot.label)
    return sorted(labels)


class Aftermath:
    """What follows from applying all of `differences` together, told for any part of them."""

    def __init__(self, render: Render, differences: Iterable[Difference]) -> None:
        self._restarting = set(restarted(differences))
        self._users: dict[tuple[str, str], list[tuple[str, str | None]]] = defaultdict(list)
        for resource in render.resources():
            if workloads.pod_template(resource) == "/spec/template" and resource.kind != "Job":
                for use in workloads.uses(resource):
                    self._users[use.kind, use.name].append((resource.label, use.key))

    def of(self, differences: Iterable[Difference]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The workloads that restart, and every consequence as a sentence, the worst first."""
        listed = list(differences)
        refused, deleted, webhooks, jobs = [], [], [], []
        stale: dict[str, set[str]] = defaultdict(set)
        for difference in listed:
            spot = difference.spot
            key = pointers.split(spot.pointer)[1:]
            users = {
                label
                for label, used in self._users.get((spot.kind, spot.name), ())
                if spot.change != "value" or used is None or [used] == key
            }
            if is_refused(difference):
                refused.append(f"the API server refuses the change: this part of {spot.label} is immutable")
            elif spot.kind in workloads.RUN_TO_COMPLETION and spot.change == "identity":
                jobs.append(f"{spot.label} runs again" if difference.after else f"{spot.label} is deleted")
            elif is_deleted(difference):
                needed = f", and new pods of {_named(users)} cannot start without it" if users else ""
                deleted.append(f"{spot.label} is {'deleted and made anew' if difference.after else 'deleted'}{needed}")
            elif changes_data(difference) and users - self._restarting:
                stale[spot.label] |= users - self._restarting
            elif spot.pointer.endswith("/caBundle"):
                webhooks.append(f"{spot.label} trusts a new CA: calls fail until its pods serve the new certificate")
        restarts = restarted(listed)
        sentences = [*refused, *deleted, *webhooks]
        sentences += [
            f"{_named(users)} {'keep' if len(users) > 1 else 'keeps'} running while {label} changes under it"
            for label, users in stale.items()
        ]
        sentences += [f"the pods of {_named(restarts)} restart"] if restarts else []
        return tuple(restarts), tuple(dict.fromkeys(sentences + jobs))


def _named(labels: Iterable[str]) -> str:
    ordered = sorted(labels)
    more = len(ordered) - _NAMED_AT_MOST
    return ", ".join(ordered[:_NAMED_AT_MOST]) + (f" and {more} more" if more > 0 else "")
