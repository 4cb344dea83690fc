"""Reading a release's objects from the cluster, as far as the user's rights go."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from helmidem.live.access.kubectl import Forbidden, Kubectl
from helmidem.manifests.render import Resource
from helmidem.model.gap import Gap
from helmidem.support.errors import ProgramError
from helmidem.support.threads import parallel_map
from helmidem.support.wording import some_of

T = TypeVar("T")
_NO_PERMISSION = "no permission to get. Use a context that has it"


class DeployedObject(NamedTuple):
    """One object, as the deployer sends it and as the cluster holds it."""

    rendered: Resource
    live: Resource


class ObjectsRead(NamedTuple):
    """What the cluster answered when it was asked for some objects."""

    deployed: list[DeployedObject]
    absent: list[Resource]  # the cluster says that they do not exist
    gaps: list[Gap]  # for those that it did not answer for

    @property
    def live(self) -> list[Resource]:
        return [pair.live for pair in self.deployed]

    @property
    def notes(self) -> list[str]:
        labels = [resource.label for resource in self.absent]
        return [f"in the release, but not in the cluster: {some_of(labels)}"] if labels else []


def read(kubectl: Kubectl, rendered: Sequence[Resource], namespace: str) -> ObjectsRead:
    """Get each object's counterpart in the cluster. `namespace` is that of the objects that name none."""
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
                deployed.append(DeployedObject(resource, counterpart))
            elif error := refused.get(place):
                unread[_NO_PERMISSION if isinstance(error, Forbidden) else str(error)].append(resource.label)
            else:
                absent.append(resource)
    gaps = [Gap("cluster", "unread-objects", f"{some_of(labels)}: {reason}") for reason, labels in unread.items()]
    return ObjectsRead(deployed, absent, gaps)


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
    """Get all kinds in one request, since each run of kubectl may log in again. If that fails, get them one by one."""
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
