"""The table of immutable fields, held against a real API server."""

import copy
import json

import pytest

from helmidem.checks.render.judging.immutable import IMMUTABLE, cannot_be_updated
from helmidem.manifests import pointers
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.support.values import merge
from tests.checks.render.judging.support import INPUTS, release_of, workload

RBAC, STORAGE = "rbac.authorization.k8s.io/v1", "storage.k8s.io/v1"
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
ROLE = {"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "a"}}
DEVICES = {"devices": {"requests": [{"name": "a", "exactly": {"deviceClassName": "a"}}]}}
TOLERATION = {"key": "a", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 5}
NODES = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "a", "operator": "Exists"}]}]}
POD = "/spec/template/spec"
SELECTOR = {"/spec/selector/matchExpressions": [{"key": "app", "operator": "Exists"}], f"{POD}/containers/0/image": "b"}
JOB_TEMPLATE = {
    "/spec/template/metadata/annotations/a": "b",
    f"{POD}/nodeSelector": {"a": "b"},
    f"{POD}/tolerations": [TOLERATION],
    f"{POD}/containers/0/image": "b",
}


def of(api_version, kind, **body):
    return {"apiVersion": api_version, "kind": kind, **body}


def definition():
    schema = {"openAPIV3Schema": {"type": "object"}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    spec = {"scope": "Namespaced", "names": {"kind": "Cog", "plural": "cogs"}, "versions": versions}
    return of("apiextensions.k8s.io/v1", "CustomResourceDefinition", spec=spec)


# An object, and changes to make to it one at a time. The API server says which of them it takes.
OBJECTS = [
    (workload(), {**SELECTOR, "/spec/replicas": 3}),
    (workload("DaemonSet"), SELECTOR),
    (workload() | {"kind": "ReplicaSet"}, SELECTOR),
    (
        workload("StatefulSet", serviceName="a", volumeClaimTemplates=[{"metadata": {"name": "a"}, "spec": CLAIM}]),
        {
            **SELECTOR,
            "/spec/serviceName": "b",
            "/spec/podManagementPolicy": "Parallel",
            "/spec/volumeClaimTemplates/0/metadata/labels": {"a": "b"},
            "/spec/revisionHistoryLimit": 3,
            "/spec/minReadySeconds": 3,
        },
    ),
    (
        workload("Job", completions=1),
        {
            **JOB_TEMPLATE,
            "/spec/completions": 2,
            "/spec/completionMode": "Indexed",
            "/spec/managedBy": "a.test/b",
            "/spec/podFailurePolicy": {
                "rules": [{"action": "Ignore", "onPodConditions": [{"type": "A", "status": "True"}]}]
            },
            "/spec/parallelism": 2,
            "/spec/backoffLimit": 2,
            "/spec/activeDeadlineSeconds": 9,
            "/spec/ttlSecondsAfterFinished": 9,
            "/spec/podReplacementPolicy": "Failed",
            "/spec/suspend": True,
        },
    ),
    (workload("Job", suspend=True), JOB_TEMPLATE),
    (
        workload("Job", completionMode="Indexed", completions=2, parallelism=3, backoffLimitPerIndex=1),
        {"/spec/completions": 3, "/spec/backoffLimitPerIndex": 2, "/spec/maxFailedIndexes": 1},
    ),
    (
        of(
            "v1",
            "Pod",
            spec={"containers": [{"name": "a", "image": "a"}], "tolerations": [TOLERATION], "activeDeadlineSeconds": 5},
        ),
        {
            "/spec/containers/0/image": "b",
            "/spec/containers/0/args": ["b"],
            "/spec/tolerations/0/key": "b",
            "/spec/tolerations/0/tolerationSeconds": 6,
            "/spec/tolerations": [TOLERATION, {"key": "b", "operator": "Exists"}],
            "/spec/activeDeadlineSeconds": 6,
            "/spec/hostname": "b",
            "/metadata/labels": {"a": "b"},
        },
    ),
    (
        of("v1", "Service", spec={"type": "LoadBalancer", "loadBalancerClass": "a.test/a", "ports": [{"port": 1}]}),
        {"/spec/clusterIP": "10.96.0.77", "/spec/loadBalancerClass": "a.test/b", "/spec/ports/0/port": 2},
    ),
    (of("v1", "Secret", type="a.test/a", data={"a": "YQ=="}), {"/type": "a.test/b", "/data/a": "Yg=="}),
    (of("v1", "Secret", immutable=True, stringData={"a": "a"}), {"/stringData/a": "b", "/immutable": False}),
    (of("v1", "ConfigMap", immutable=True, data={"a": "a"}), {"/data/b": "b", "/metadata/labels": {"a": "b"}}),
    (
        of("v1", "PersistentVolumeClaim", spec={**CLAIM, "storageClassName": "a"}),
        {"/spec/storageClassName": "b", "/spec/accessModes/0": "ReadWriteMany", "/metadata/labels": {"a": "b"}},
    ),
    (
        of(
            "v1",
            "PersistentVolume",
            spec={
                "capacity": {"storage": "1Gi"},
                "accessModes": ["ReadWriteOnce"],
                "local": {"path": "/a"},
                "nodeAffinity": {"required": NODES},
            },
        ),
        {
            "/spec/local/path": "/b",
            "/spec/volumeMode": "Block",
            "/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/key": "b",
            "/spec/capacity/storage": "2Gi",
            "/spec/accessModes/0": "ReadWriteMany",
            "/spec/storageClassName": "b",
            "/spec/mountOptions": ["ro"],
            "/spec/persistentVolumeReclaimPolicy": "Delete",
        },
    ),
    (
        of("v1", "ResourceQuota", spec={"scopes": ["Terminating"], "hard": {"pods": "999"}}),
        {"/spec/scopes/0": "NotTerminating", "/spec/hard/pods": "998"},
    ),
    (definition(), {"/spec/scope": "Cluster", "/spec/names/kind": "Wheel", "/spec/names/shortNames": ["c"]}),
    (of("apps/v1", "ControllerRevision", revision=1, data={"a": "a"}), {"/data/a": "b", "/revision": 2}),
    (of("discovery.k8s.io/v1", "EndpointSlice", addressType="IPv4", endpoints=[]), {"/addressType": "IPv6"}),
    (of("networking.k8s.io/v1", "IngressClass", spec={"controller": "a.test/a"}), {"/spec/controller": "a.test/b"}),
    (of("node.k8s.io/v1", "RuntimeClass", handler="a"), {"/handler": "b", "/scheduling": {"nodeSelector": {"a": "b"}}}),
    (of(RBAC, "RoleBinding", **ROLE), {"/roleRef/name": "b", "/subjects": [{"kind": "User", "name": "b"}]}),
    (of(RBAC, "ClusterRoleBinding", **ROLE), {"/roleRef/name": "b"}),
    (of("resource.k8s.io/v1", "ResourceClaim", spec=DEVICES), {"/spec/devices/requests/0/name": "b"}),
    (
        of("resource.k8s.io/v1", "ResourceClaimTemplate", spec={"spec": DEVICES}),
        {"/spec/spec/devices/requests/0/name": "b"},
    ),
    (
        of("scheduling.k8s.io/v1", "PriorityClass", value=1),
        {"/value": 2, "/preemptionPolicy": "Never", "/description": "b"},
    ),
    (
        of(STORAGE, "CSIDriver", spec={"attachRequired": True}),
        {"/spec/attachRequired": False, "/spec/volumeLifecycleModes": ["Ephemeral"], "/spec/podInfoOnMount": True},
    ),
    (
        of(STORAGE, "StorageClass", provisioner="a.test/a"),
        {
            "/provisioner": "a.test/b",
            "/parameters": {"a": "b"},
            "/reclaimPolicy": "Retain",
            "/volumeBindingMode": "WaitForFirstConsumer",
            "/allowVolumeExpansion": True,
            "/mountOptions": ["ro"],
        },
    ),
    (
        of(STORAGE, "VolumeAttributesClass", driverName="a.test", parameters={"a": "a"}),
        {"/driverName": "b.test", "/parameters/a": "b"},
    ),
]


def changes():
    """Each change, as the object before and after it, under a name of its own."""
    listed = [(body, pointer, value) for body, own in OBJECTS for pointer, value in own.items()]
    for number, (body, pointer, value) in enumerate(listed):
        before = merge(body, {"metadata": {"name": f"immutable-{number}"}})
        if body["kind"] == "CustomResourceDefinition":
            group = f"immutable-{number}.test"
            before = merge(before, {"metadata": {"name": f"cogs.{group}"}, "spec": {"group": group}})
        after = copy.deepcopy(before)
        holder, key = pointers.resolve(after, pointer.rpartition("/")[0]), pointers.split(pointer)[-1]
        holder[int(key) if isinstance(holder, list) else key] = value
        yield pointer, before, after


def test_every_kind_in_the_table_is_tried():
    assert set(IMMUTABLE) <= {(body["apiVersion"].rpartition("/")[0], body["kind"]) for body, _ in OBJECTS}


def test_the_table_says_what_the_api_server_says(cluster, namespace):
    def kubectl(verb, bodies, *flags, **options):
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": bodies})
        return cluster.kubectl(verb, "-n", namespace, "-f", "-", *flags, input=listed, **options)

    tried = list(changes())
    kubectl("apply", [before for _, before, _ in tried], "--server-side")
    try:
        kubectl(
            "wait",
            [before for _, before, _ in tried if "names" in before.get("spec", {})],
            "--for=condition=Established",
        )
        updated = kubectl("apply", [after for *_, after in tried], "--server-side", "-o", "name", check=False)
    finally:
        kubectl("delete", [before for _, before, _ in tried], "--wait=false")
    taken = {line.partition("/")[2] for line in updated.stdout.splitlines()}
    wrong = []
    for pointer, before, after in tried:
        (difference,) = compare(Render(json.dumps(before)), Render(json.dumps(after))).values()
        if cannot_be_updated(difference) == (before["metadata"]["name"] in taken):
            wrong.append((before["kind"], before["metadata"]["name"], pointer))
    assert wrong == [], updated.stderr


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("immutable-ingressclass", "fails"),
        ("immutable-job-completions", "fails"),
        ("immutable-pod-tolerations", "fails"),
        ("immutable-suspended-job", "every-upgrade"),
    ],
)
def test_the_verdict_follows_the_table(name, verdict):
    assert release_of(INPUTS / name, "helm").verdicts == {"helm": verdict}
