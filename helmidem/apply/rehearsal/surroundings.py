"""What a release finds in the user's cluster and not on an empty server: namespaces, APIs and Secrets."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from helmidem.apply.rehearsal.api import Api
from helmidem.manifests import references
from helmidem.manifests.render import Resource
from helmidem.model.release import Release
from helmidem.support.errors import HelmidemError
from helmidem.support.values import dig, given, leaves

MADE_UP = "made-up-for-the-rehearsal"
_SERVED_SECONDS = 60


def make_namespaces(api: Api, release: Release, resources: Sequence[Resource]) -> None:
    rendered = {resource.name for resource in resources if resource.kind == "Namespace"}
    used = {resource.namespace for resource in resources if resource.namespace}
    for name in sorted({release.namespace} | (used - rendered)):
        metadata: dict[str, Any] = {"name": name}
        if name in rendered:  # Helm needs it before the install, and takes it over only if it is marked as its own
            metadata["labels"] = {"app.kubernetes.io/managed-by": "Helm"}
            metadata["annotations"] = {
                "meta.helm.sh/release-name": release.name,
                "meta.helm.sh/release-namespace": release.namespace,
            }
        api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})


def make_kinds(api: Api, release: Release, resources: Sequence[Resource], own: Iterable[Resource]) -> list[str]:
    """Define, without a schema, each kind that another program would bring. `own` are the chart's CRDs."""
    defined = {(dig(crd.body, "spec", "group"), dig(crd.body, "spec", "names", "kind")) for crd in own}
    versions: dict[tuple[str, str], list[str]] = {}
    for wanted in [*resources, *_promised(api, release.api_versions)]:
        _, _, version = str(wanted.body.get("apiVersion")).rpartition("/")
        if _is_custom(api, wanted.group) and (wanted.group, wanted.kind) not in defined:
            versions.setdefault((wanted.group, wanted.kind), []).append(version)
    for (group, kind), names in versions.items():
        _define(api, group, kind, list(dict.fromkeys(names)))
    return [f"{kind}.{group}" for group, kind in versions]


def make_secrets(api: Api, release: Release, resources: Sequence[Resource]) -> list[str]:
    """Make up the Secrets that the release uses and does not render, since the chart may look them up."""
    named = [value for _, value in leaves(given(release.values))]
    rendered = {resource.name for resource in resources if resource.kind == "Secret"}
    keys: dict[tuple[str, str], list[str]] = {}
    for resource in resources:
        for use in references.of(resource):
            if use.kind == "Secret" and use.name in named and use.name not in rendered:
                data = keys.setdefault((resource.namespace or release.namespace, use.name), [])
                if use.key:
                    data.append(use.key)
    for (place, name), data in keys.items():
        make_up(api, "Secret", name, place, data)
    return [f"Secret/{name}" for _, name in keys]


def make_up(api: Api, kind: str, name: str, namespace: str, keys: Iterable[str]) -> None:
    section = "stringData" if kind == "Secret" else "data"
    api.create(
        {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, section: dict.fromkeys(keys, MADE_UP)}, namespace
    )


def _promised(api: Api, api_versions: Iterable[str]) -> Iterator[Resource]:
    """Make up an object for each API in `--api-versions`, since a version is served only if it has a kind."""
    for name in api_versions:
        group, _, rest = name.partition("/")
        version, _, kind = rest.partition("/")
        if version and (kind or not api.get(f"/apis/{group}/{version}")):
            yield Resource({"apiVersion": f"{group}/{version}", "kind": kind or f"Rehearsal{version}"})


def _is_custom(api: Api, group: str) -> bool:
    """Whether the group is not Kubernetes' own, whose dropped versions must stay missing as in a real cluster."""
    built_in = (
        "/apis/apiregistration.k8s.io/v1/apiservices?labelSelector=kube-aggregator.kubernetes.io/automanaged=onstart"
    )
    return "." in group and group not in [service["spec"].get("group") for service in api.get(built_in)["items"]]


def _define(api: Api, group: str, kind: str, versions: Sequence[str]) -> None:
    plural = f"{kind.lower()}s"
    samples = [{"apiVersion": f"{group}/{version}", "kind": kind} for version in versions]
    if any(api.collection_of(sample, "") for sample in samples):
        return
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": version, "served": True, "storage": version == versions[0], "schema": schema}
                for version in versions
            ],
        },
    }
    api.create(definition)
    deadline = time.monotonic() + _SERVED_SECONDS
    while not all(api.collection_of(sample, "") for sample in samples):
        if time.monotonic() > deadline:
            raise HelmidemError(f"the throwaway API server does not come to serve {kind}.{group}")
        time.sleep(0.1)
