"""The objects that any cluster holds, whatever the chart renders."""

from collections.abc import Iterator
from typing import Any

from helmidem.model import Release
from helmidem.templates.key_pairs import certificate_and_key

_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
_CLUSTER_ROLES = ("admin", "cluster-admin", "edit", "view")


def in_every_cluster(release: Release) -> Iterator[dict[str, Any]]:
    for name in sorted({*_NAMESPACES, release.namespace}):
        labels = {"kubernetes.io/metadata.name": name}
        yield _object("Namespace", {"name": name, "labels": labels}, status={"phase": "Active"})
        yield _object("ServiceAccount", {"name": "default", "namespace": name})
        root = {"ca.crt": certificate_and_key(-1, 0).certificate}
        yield _object("ConfigMap", {"name": "kube-root-ca.crt", "namespace": name}, data=root)
    for name in _CLUSTER_ROLES:
        yield {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name}}
    yield _object("Node", {"name": "node", "labels": {"kubernetes.io/hostname": "node", "kubernetes.io/os": "linux"}})
    spec = {"type": "ClusterIP", "clusterIP": "10.96.0.1", "ports": [{"name": "https", "port": 443}]}
    yield _object("Service", {"name": "kubernetes", "namespace": "default"}, spec=spec)


def helm_records(release: Release, revisions: int) -> Iterator[dict[str, Any]]:
    """The Secrets in which Helm has stored so many revisions."""
    for number in range(1, revisions + 1):
        status = "deployed" if number == revisions else "superseded"
        labels = {"owner": "helm", "name": release.name, "version": str(number), "status": status}
        name = f"sh.helm.release.v1.{release.name}.v{number}"
        metadata = {"name": name, "namespace": release.namespace, "labels": labels}
        yield _object("Secret", metadata, type="helm.sh/release.v1", data={"release": "e30="})


def _object(kind: str, metadata: dict[str, Any], **rest: Any) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, **rest}
