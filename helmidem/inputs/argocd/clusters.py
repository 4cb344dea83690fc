"""Finds the clusters that Argo CD deploys to, in its cluster Secrets and in the configuration."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from helmidem.inputs.files.documents import UNRESOLVED_TEXT, DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.references import data_of
from helmidem.inputs.reading.context import Context
from helmidem.model.options import Cluster
from helmidem.support import values

OWN_CLUSTER = Cluster("in-cluster", "https://kubernetes.default.svc")
_TYPE_LABEL = "argocd.argoproj.io/secret-type"


class KnownClusters(NamedTuple):
    """The clusters that could be read, and the files that they came from."""

    clusters: list[Cluster]
    read_from: list[Path]
    unread: list[str]  # why others could not be


def known_clusters(context: Context) -> KnownClusters:
    """Collect the clusters. An entry of the configuration replaces a Secret for the cluster of the same name."""
    configured = [_completed(cluster) for cluster in context.session.options.clusters]
    names = {cluster.name for cluster in configured}
    known = KnownClusters(configured, [], [])
    for secret in _cluster_secrets(context):
        known.read_from.extend(secret.read_from)
        if secret.kind != "Secret" or secret.is_encrypted:
            if not configured:
                known.unread.append(f"the cluster in {secret.root.file} is encrypted or kept elsewhere")
        elif (cluster := _cluster_of(secret)).name not in names and cluster not in known.clusters:
            known.clusters.append(cluster)
    return known


def _cluster_secrets(context: Context) -> Iterator[DeployerObject]:
    labels_at = {
        "Secret": ("metadata", "labels"),
        "SealedSecret": ("spec", "template", "metadata", "labels"),
        "ExternalSecret": ("spec", "target", "template", "metadata", "labels"),
    }
    for secret in context.objects.of_kinds(*labels_at):
        if values.dig(secret.root.value, *labels_at[secret.kind], _TYPE_LABEL) == "cluster":
            yield secret


def _cluster_of(secret: DeployerObject) -> Cluster:
    data = {key: entry.text for key, entry in data_of(secret).items() if key in ("name", "server", "project")}
    metadata = secret.root["metadata"]
    labels, annotations = _texts(metadata["labels"]), _texts(metadata["annotations"])
    return Cluster(data.get("name", ""), data.get("server", ""), data.get("project", ""), labels, annotations)


def _texts(node: YamlNode) -> dict[str, str]:
    return {key: node[key].text for key in node.map}


def _completed(cluster: Cluster) -> Cluster:
    """Fill in what a configured cluster's Secret would hold. Each needs a server of its own."""
    server = OWN_CLUSTER.server if cluster.name == OWN_CLUSTER.name else f"https://{cluster.name}.{UNRESOLVED_TEXT}"
    return cluster._replace(server=cluster.server or server, labels={_TYPE_LABEL: "cluster", **cluster.labels})
