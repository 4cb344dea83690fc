"""Reading a release's objects from the cluster, as far as the user's rights go."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from helmidem.cluster.access.kubectl import Forbidden, Kubectl
from helmidem.errors import ProgramError
from helmidem.manifests.render import Resource
from helmidem.threads import parallel_map
from helmidem.wording import some_of

T = TypeVar("T")


class Deployed(NamedTuple):
    """One object, as the deployer sends it and as the cluster holds it."""

    rendered: Resource
    live: Resource


def read(kubectl: Kubectl, rendered: Sequence[Resource], namespace: str) -> tuple[list[Deployed], list[str]]:
    """Each object beside its counterpart in the cluster, and notes on those that have none."""
    by_kind = defaultdict(list)
    for resource in rendered:
        by_kind[resource.body.get("apiVersion"), resource.kind, resource.namespace or namespace].append(resource)

    def get(kinds: Sequence[tuple[object, str, str]]) -> list[Resource]:
        items = [
            {"apiVersion": version, "kind": kind, "metadata": {"name": resource.name, "namespace": where}}
            for version, kind, where in kinds
            for resource in by_kind[version, kind, where]
        ]
        listed = {"apiVersion": "v1", "kind": "List", "items": items}
        return kubectl.objects("--filename=-", "--ignore-not-found", given=listed)

    found, refused = _what_can_be_read(get, list(by_kind))
    live = {resource.key: resource for resource in found}
    deployed, absent, unread = [], [], defaultdict(list)
    for place, resources in by_kind.items():
        for resource in resources:
            keys = ((resource.group, resource.kind, where, resource.name) for where in (place[2], ""))
            if counterpart := next((live[key] for key in keys if key in live), None):
                deployed.append(Deployed(resource, counterpart))
            elif error := refused.get(place):
                unread["no permission to get" if isinstance(error, Forbidden) else str(error)].append(resource.label)
            else:
                absent.append(resource.label)
    notes = [f"skipped {some_of(labels)}: {reason}" for reason, labels in unread.items()]
    if absent:
        notes.append(f"in the release, but not in the cluster: {some_of(absent)}")
    return deployed, notes


def annotated_with(kubectl: Kubectl, name: str, namespace: str) -> list[Resource]:
    """The release's objects in its namespace, found without its manifest."""

    def get(kinds: Sequence[str]) -> list[Resource]:
        selector = "--selector=app.kubernetes.io/managed-by=Helm"
        return kubectl.objects(f"--namespace={namespace}", selector, "--", ",".join(kinds))

    found, _ = _what_can_be_read(get, kubectl.listable_kinds())
    return [
        resource
        for resource in found
        if resource.annotation("meta.helm.sh/release-name") == name
        and resource.annotation("meta.helm.sh/release-namespace") == namespace
    ]


def _what_can_be_read(
    get: Callable[[Sequence[T]], list[Resource]], kinds: Sequence[T]
) -> tuple[list[Resource], dict[T, ProgramError]]:
    """All in one request, since each run of kubectl may log in again; and one by one only if that is refused."""
    refused: dict[T, ProgramError] = {}

    def get_one(kind: T) -> list[Resource]:
        try:
            return get([kind])
        except ProgramError as error:
            refused[kind] = error
            return []

    try:
        return get(kinds) if kinds else [], refused
    except ProgramError:
        return [resource for found in parallel_map(get_one, kinds) for resource in found], refused
