"""What a cluster would hold and serve after a revision, for `lookup` and `.Capabilities` to read."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from helmidem.chart.templates import lookups
from helmidem.chart.templates.lookups import Address
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.syntax import function_of
from helmidem.checks.render.tracing.renderer import Renderer
from helmidem.checks.render.upgrades import own_apis, standing_objects
from helmidem.checks.render.upgrades.standing_objects import UsersSecrets
from helmidem.manifests import secrets
from helmidem.manifests.render import Render, Resource
from helmidem.support import values

_FIXED_METADATA = {"uid": "00000000-0000-4000-8000-000000000000", "creationTimestamp": "2024-01-01T00:00:00Z"}
_ADDED_TO_SERVICES = {"spec": {"type": "ClusterIP", "clusterIP": "10.96.0.2"}, "status": {"loadBalancer": {}}}


class ClusterState(NamedTuple):
    """A cluster as a render sees it."""

    answers: str  # for `lookup`
    apis: tuple[str, ...]


class _Held(NamedTuple):
    """An object of the release in the cluster."""

    resource: Resource
    writes: int


class SimulatedCluster:
    """Holds only the kinds that the chart asks for: the fewer objects, the faster the instrumented chart renders."""

    def __init__(self, renderer: Renderer, untouched: Render) -> None:
        self._release = renderer.release
        self._own_apis = renderer.own_apis
        sites = [site for site in renderer.sites if site.volatile.kind == "lookup"]
        self._kinds = _kinds_asked_for(sites)
        self._users_secrets = UsersSecrets(renderer.instrumented, sites)
        self._filled: dict[Address, dict[str, str]] = {}
        self._from_crds_folders: list[Resource] = []
        if self._own_apis or self._asks_for(own_apis.DEFINITION):
            self._from_crds_folders = own_apis.definitions_in_crds_folders(renderer.instrumented.templates)
        standing = [*standing_objects.in_every_cluster(self._release), *(crd.body for crd in self._from_crds_folders)]
        if self._asks_for("Secret"):
            standing += self._users_secrets.used_by(untouched)
        self._standing = [body for body in standing if self._asks_for(body["kind"])]

    def _asks_for(self, kind: str) -> bool:
        return self._kinds is None or kind in self._kinds

    @property
    def matters_to_the_install(self) -> bool:
        """Whether an install sees something that `helm template` does not."""
        return bool(self._standing or self.apis_after([]))

    def after(self, *revisions: Render) -> ClusterState:
        """The cluster after an install and the upgrades that follow it. With no revisions, what the install sees."""
        records = standing_objects.helm_records(self._release, len(revisions)) if self._asks_for("Secret") else ()
        objects = {
            self._address(Resource(body)): values.merge({"metadata": _FIXED_METADATA}, body)
            for body in (*self._standing, *records)
        }
        for address, held in self._held_after(revisions, self._asked_for).items():
            objects[address] = self._as_stored(held)
        return ClusterState(lookups.answers(objects | _lists_of(objects)), self.apis_after(revisions))

    def empty_secrets(self, render: Render) -> list[Resource]:
        rendered = (resource for resource in self._asked_for(render) if resource.kind == "Secret")
        return [secret for secret in rendered if not any(secrets.stored_data(secret).values())]

    def fill(self, empty: Iterable[Resource]) -> None:
        """Give these Secrets data under any key that the chart may read."""
        for secret in empty:
            self._filled[self._address(secret)] = self._users_secrets.data_for(secrets.stored_data(secret))

    def apis_after(self, revisions: Sequence[Render]) -> tuple[str, ...]:
        if not self._own_apis:
            return ()
        rendered = [held.resource for held in self._held_after(revisions, own_apis.definitions_in).values()]
        return tuple(api for api in own_apis.apis_of([*self._from_crds_folders, *rendered]) if api in self._own_apis)

    def _asked_for(self, render: Render) -> list[Resource]:
        if self._kinds == set():
            return []
        resources = render.resources(definitions=own_apis.DEFINITION in (self._kinds or ()))
        return [resource for resource in resources if self._asks_for(resource.kind)]

    def _held_after(
        self, revisions: Sequence[Render], objects_of: Callable[[Render], Iterable[Resource]]
    ) -> dict[Address, _Held]:
        held: dict[Address, Resource] = {}
        writes: Counter[Address] = Counter()
        for number, render in enumerate(revisions):
            earlier = held
            held = {address: resource for address, resource in earlier.items() if _outlives_its_revision(resource)}
            for resource in objects_of(render):
                if self._stays(resource, "upgrade" if number else "install"):
                    address = self._address(resource)
                    held[address] = resource
                    if address not in earlier or earlier[address].body != resource.body:
                        writes[address] += 1
        return {address: _Held(resource, writes[address]) for address, resource in held.items()}

    def _stays(self, resource: Resource, event: str) -> bool:
        if not resource.hooks:
            return True
        if event in self._release.deployer_settings.disabled_hooks:
            return False
        runs = bool(resource.hooks & {f"pre-{event}", f"post-{event}"})
        return runs and "hook-succeeded" not in resource.annotation("helm.sh/hook-delete-policy")

    def _address(self, resource: Resource) -> Address:
        namespace = lookups.ANY_NAMESPACE if resource.is_cluster_scoped else resource.namespace
        return resource.group or ".", resource.kind, namespace or self._release.namespace, resource.name

    def _as_stored(self, held: _Held) -> dict[str, Any]:
        """The object as `lookup` returns it, with what the API server and Helm add."""
        release, resource = self._release, held.resource
        metadata: dict[str, Any] = {**_FIXED_METADATA, "resourceVersion": str(held.writes)}
        added: dict[str, Any] = _ADDED_TO_SERVICES if (resource.group, resource.kind) == ("", "Service") else {}
        if "spec" in resource.body:
            metadata["generation"] = held.writes
            added = {"status": {}, **added}
        if not resource.is_cluster_scoped:
            metadata["namespace"] = resource.namespace or release.namespace
        if not resource.hooks:
            metadata["labels"] = {"app.kubernetes.io/managed-by": "Helm"}
            metadata["annotations"] = {
                "meta.helm.sh/release-name": release.name,
                "meta.helm.sh/release-namespace": release.namespace,
            }
        body = values.merge(added, secrets.stored_body(resource), {"metadata": metadata})
        if secrets.is_secret(resource):
            body = {"type": "Opaque"} | {key: part for key, part in body.items() if key != "data"}
            rendered = secrets.stored_data(resource)
            filled = self._filled.get(self._address(resource), {})
            if data := rendered | {key: text for key, text in filled.items() if not rendered.get(key)}:
                body["data"] = data
        return body


def _kinds_asked_for(sites: Sequence[Site]) -> set[str] | None:
    """The kinds that these lookups ask for. None if a kind is computed, or cannot be read here."""
    kinds = set()
    for site in sites:
        if site.call.in_literal:
            return None
        for pipeline, index in site.call.step.pipeline.walk():
            command = pipeline.commands[index]
            if function_of(command) == "lookup":
                if len(command) < 3 or command[2].kind != "string":
                    return None
                kinds.add(command[2].text)
    return kinds


def _lists_of(objects: dict[Address, Any]) -> dict[Address, Any]:
    """The answers to a `lookup` with no name: in one namespace, and in all."""
    lists = defaultdict(list)
    for (group, kind, namespace, _), body in sorted(objects.items()):
        for scope in [namespace] if namespace == lookups.ANY_NAMESPACE else [namespace, ""]:
            lists[group, kind, scope, ""].append(body)
    return {address: {"items": items} for address, items in sorted(lists.items())}


def _outlives_its_revision(resource: Resource) -> bool:
    return bool(resource.hooks) or resource.annotation("helm.sh/resource-policy") == "keep"
