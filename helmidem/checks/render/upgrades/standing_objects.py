"""The objects that a cluster holds whatever the chart renders: its own, Helm's, and the Secrets of the chart's user."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.instrumented import InstrumentedChart
from helmidem.chart.templates.key_pairs import certificate_and_key
from helmidem.chart.templates.sites import Site
from helmidem.manifests import references, workloads
from helmidem.manifests.needed_secrets import secrets_made_by
from helmidem.manifests.render import Render, Resource
from helmidem.model.release import Release
from helmidem.support import values

_KEY = re.compile(r"[\w.-]{1,63}")
_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
_CLUSTER_ROLES = ("admin", "cluster-admin", "edit", "view")


class UsersSecrets:
    """Makes up the Secrets that someone other than the chart fills, with fixed data."""

    def __init__(self, instrumented: InstrumentedChart, lookups: Sequence[Site]) -> None:
        self._instrumented = instrumented
        self._lookups = lookups

    def used_by(self, render: Render) -> list[dict[str, Any]]:
        resources = render.resources()
        makers = (resource for resource in resources if resource.kind in ("Secret", "Certificate"))
        own = {secret.name for maker in makers for secret in secrets_made_by(maker.body)}
        keys: dict[tuple[str, str], set[str]] = defaultdict(set)
        for resource in resources:
            for use in references.of(resource):
                if use.kind == "Secret" and use.name not in own and not use.optional:
                    place = resource.namespace or self._instrumented.templates.release.namespace, use.name
                    # A Secret that is taken whole names no keys, so it gets any that a lookup or the workload may mean.
                    keys[place] |= {use.key} if use.key else self._keys_in_chart | _files_named_by(resource)
        return [
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": name, "namespace": namespace},
                "data": _data(held),
            }
            for (namespace, name), held in sorted(keys.items())
        ]

    def data_for(self, keys: Iterable[str]) -> dict[str, str]:
        """Made-up data under these keys, and under any other that a lookup may mean."""
        return _data({*keys, *self._keys_in_chart})

    @cached_property
    def _keys_in_chart(self) -> set[str]:
        texts = ["tls.crt", "tls.key", "ca.crt"]
        for site in self._lookups:
            for route in value_flow.routes(site, self._instrumented.call_index):
                reading_data = [place for place in route.neighbours() if "data" in place.step.body]
                for place in [*route.outwards(), *reading_data]:
                    texts += [operand.text.rpartition(".data.")[2] for operand in place.step.pipeline.operands()]
        settings = values.leaves(self._instrumented.templates.settings)
        texts += [str(setting) for path, setting in settings if path[-1].endswith("Key") and setting]
        return set(filter(_KEY.fullmatch, texts))


def _files_named_by(workload: Resource) -> set[str]:
    variables = str([container.get("env") for container in workloads.containers(workload)])
    return set(re.findall(r"/([\w.-]+)'", variables))


def _data(keys: set[str]) -> dict[str, str]:
    return {key: base64.b64encode(_fixed_data(key).encode()).decode() for key in sorted(keys)}


def _fixed_data(key: str) -> str:
    if key.endswith((".crt", ".key", ".pem")):
        pair = certificate_and_key(-1, 0)
        return pair.key if "key" in key else pair.certificate
    return "brought-by-the-user-0123456789ab"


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
