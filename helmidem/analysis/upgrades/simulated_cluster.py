"""What a cluster would hold after a revision, for `lookup` to read."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from helmidem import values
from helmidem.manifests import workloads
from helmidem.manifests.render import Render, Resource
from helmidem.model import Release
from helmidem.templates import lookups, reads, stand_ins
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.lookups import Address
from helmidem.templates.syntax import function_of

_FIXED_METADATA = {"uid": "00000000-0000-4000-8000-000000000000", "creationTimestamp": "2024-01-01T00:00:00Z"}
_ADDED_TO_SERVICES = {"spec": {"type": "ClusterIP", "clusterIP": "10.96.0.2"}, "status": {"loadBalancer": {}}}
_KEY = re.compile(r"[\w.-]{1,63}")


class SimulatedCluster:
    def __init__(self, instrumented: InstrumentedChart, release: Release) -> None:
        self._instrumented = instrumented
        self._release = release
        self._sites = [site for site in instrumented.call_index.sites if site.volatile.kind == "lookup"]
        self._kinds = self._kinds_asked_for()

    def _kinds_asked_for(self) -> set[str] | None:
        """None where a kind is computed. The fewer objects the copy holds, the faster it renders."""
        kinds = set()
        for site in self._sites:
            for pipeline, index in site.call.step.pipeline.walk():
                if function_of(command := pipeline.commands[index]) == "lookup":
                    if len(command) < 3 or command[2].kind != "string":
                        return None
                    kinds.add(command[2].text)
        return kinds

    def _asked_for(self, render: Render) -> list[Resource]:
        definitions = "CustomResourceDefinition" in (self._kinds or ())
        resources = render.resources(definitions=definitions) if self._sites else []
        return [resource for resource in resources if self._kinds is None or resource.kind in self._kinds]

    def after(self, *revisions: Render, brought: Iterable[dict[str, Any]]) -> str:
        """The answers after an install and the upgrades that follow it."""
        held: dict[Address, Resource] = {}
        writes: Counter[Address] = Counter()
        for number, render in enumerate(revisions):
            earlier, held = held, {address: each for address, each in held.items() if _outlives_its_revision(each)}
            for resource in self._asked_for(render):
                if _stays(resource, "upgrade" if number else "install"):
                    held[address := self._address(resource)] = resource
                    writes[address] += address not in earlier or earlier[address].body != resource.body
        objects = {self._address(Resource(body)): body for body in brought}
        objects |= {address: self._as_stored(resource, writes[address]) for address, resource in held.items()}
        lists = defaultdict(list)
        for (group, kind, namespace, _), body in sorted(objects.items()):
            for scope in {namespace, "" if namespace != lookups.ANY_NAMESPACE else namespace}:
                lists[group, kind, scope, ""].append(body)
        return lookups.answers(objects | {address: {"items": items} for address, items in sorted(lists.items())})

    def _address(self, resource: Resource) -> Address:
        namespace = lookups.ANY_NAMESPACE if resource.is_cluster_scoped else resource.namespace
        return resource.group or ".", resource.kind, namespace or self._release.namespace, resource.name

    def _as_stored(self, resource: Resource, writes: int) -> dict[str, Any]:
        """With what any API server adds, and what Helm does."""
        release = self._release
        metadata: dict[str, Any] = {**_FIXED_METADATA, "resourceVersion": str(writes)}
        added: dict[str, Any] = _ADDED_TO_SERVICES if (resource.group, resource.kind) == ("", "Service") else {}
        if "spec" in resource.body:
            metadata["generation"] = writes
            added = {"status": {}, **added}
        if not resource.is_cluster_scoped:
            metadata["namespace"] = resource.namespace or release.namespace
        if not resource.hooks:
            metadata["labels"] = {"app.kubernetes.io/managed-by": "Helm"}
            metadata["annotations"] = {
                "meta.helm.sh/release-name": release.name,
                "meta.helm.sh/release-namespace": release.namespace,
            }
        body = values.merge(added, resource.body, {"metadata": metadata})
        if resource.kind == "Secret" and not resource.group:
            plain, encoded = (_entries(body.pop(section, None)) for section in ("stringData", "data"))
            data = encoded | {key: _base64(text) for key, text in plain.items()}
            body = {"type": "Opaque", **body, **({"data": data} if data else {})}
        return body

    def brought_by_user(self, render: Render) -> list[dict[str, Any]]:
        """The Secrets that the release uses and does not render, with fixed data."""
        if not self._sites or "Secret" not in (self._kinds or {"Secret"}):
            return []
        resources = render.resources()
        own = {resource.name for resource in resources if resource.kind == "Secret"}
        own |= {str(values.dig(each.body, "spec", "secretName")) for each in resources if each.kind == "Certificate"}
        keys: dict[tuple[str, str], set[str]] = defaultdict(set)
        for resource in resources:
            for use in workloads.uses(resource):
                if use.kind == "Secret" and use.name not in own and not use.optional:
                    place = resource.namespace or self._release.namespace, use.name
                    keys[place] |= {use.key} if use.key else self._likely_keys(resource)
        return [
            {
                "apiVersion": "v1",
                "kind": "Secret",
                "metadata": {"name": name, "namespace": namespace},
                "data": {key: _base64(_fixed_data(key)) for key in sorted(held)},
            }
            for (namespace, name), held in sorted(keys.items())
        ]

    def _likely_keys(self, workload: Resource) -> set[str]:
        """A Secret that is taken whole names no keys, so it gets any that a lookup or the workload may mean."""
        variables = str([container.get("env") for container in workloads.containers(workload)])
        return self._keys_in_chart | set(re.findall(r"/([\w.-]+)'", variables))

    @cached_property
    def _keys_in_chart(self) -> set[str]:
        texts = ["tls.crt", "tls.key", "ca.crt"]
        for site in self._sites:
            for route in reads.routes(site, self._instrumented.call_index):
                for place in [*route.outwards(), *(each for each in route.neighbours() if "data" in each.step.body)]:
                    texts += [operand.text.rpartition(".data.")[2] for operand in place.step.pipeline.operands()]
        settings = values.leaves(self._instrumented.templates.settings)
        texts += [str(setting) for path, setting in settings if path[-1].endswith("Key") and setting]
        return set(filter(_KEY.fullmatch, texts))


def _stays(resource: Resource, event: str) -> bool:
    if not resource.hooks:
        return True
    runs = bool(resource.hooks & {f"pre-{event}", f"post-{event}"})
    return runs and "hook-succeeded" not in resource.annotation("helm.sh/hook-delete-policy")


def _outlives_its_revision(resource: Resource) -> bool:
    return bool(resource.hooks) or resource.annotation("helm.sh/resource-policy") == "keep"


def _entries(section: Any) -> dict[str, str]:
    return (
        {key: "" if value is None else str(value) for key, value in section.items()}
        if isinstance(section, dict)
        else {}
    )


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()


def _fixed_data(key: str) -> str:
    if key.endswith((".crt", ".key", ".pem")):
        return stand_ins.certificate_and_key(-1, 0)["key" in key]
    return "brought-by-the-user-0123456789ab"
