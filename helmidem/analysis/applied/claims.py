"""Services that claim the same load balancer."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from helmidem.analysis.applied.load_balancers import ADDRESS, CLAIMABLES, Claimable
from helmidem.manifests import pointers
from helmidem.manifests.render import Render, Resource
from helmidem.model import Field, Finding, finding_id
from helmidem.rules import RULES
from helmidem.values import dig

_RULE = RULES["shared-claim"]


class Claim(NamedTuple):
    """All that the comparison needs of a Service, so that its render can be let go."""

    claimable: Claimable
    value: str
    field: Field
    ports: frozenset[str]
    sharing_key: str
    cluster: str
    source: str
    is_exclusive: bool  # the controller takes the whole load balancer for this Service
    local_pods: str | None  # its selector, where traffic goes only to the nodes that run those pods
    open_to: frozenset[str]  # the namespaces that it may share with, or "*"

    @property
    def service(self) -> tuple[str, str, str]:
        return self.cluster, self.field.namespace, self.field.name


def shared_claims(services: Iterable[Resource], namespace: str = "") -> list[Finding]:
    """The findings among Services of one cluster. `namespace` is that of those that name none."""
    return [finding for finding, _ in contested(claims_of(services, namespace))]


def claims_in(render: Render, namespace: str, cluster: str) -> list[Claim]:
    documents = (doc for doc in render.documents if doc.kind != "CustomResourceDefinition")
    resources = (resource for doc in documents if "LoadBalancer" in doc.text for resource in doc.resources)
    return claims_of((resource for resource in resources if not resource.is_test), namespace, cluster)


def claims_of(resources: Iterable[Resource], namespace: str, cluster: str = "") -> list[Claim]:
    claims = []
    for service in resources:
        if (service.group, service.kind, dig(service.body, "spec", "type")) != ("", "Service", "LoadBalancer"):
            continue
        for claimable, pointer, text in _requests(service):
            field = Field("Service", service.name, service.namespace or namespace, pointer, "value")
            values = filter(None, map(str.strip, text.split(",")))
            claims += [_claim(service, claimable, value, field, cluster) for value in values]
    return claims


def _claim(service: Resource, claimable: Claimable, value: str, field: Field, cluster: str) -> Claim:
    def first_of(annotations: Sequence[str]) -> str:
        return next(filter(None, map(service.annotation, annotations)), "")

    spec = service.body["spec"]
    ports = spec["ports"] if isinstance(spec.get("ports"), list) else ()
    is_local = spec.get("externalTrafficPolicy") == "Local"
    namespaces = first_of(claimable.namespaces_keys) if claimable.namespaces_keys else "*"
    return Claim(
        claimable,
        value,
        field,
        ports=frozenset(f"{dig(port, 'port')}/{dig(port, 'protocol') or 'TCP'}" for port in ports),
        sharing_key=first_of(claimable.sharing_keys),
        cluster=cluster,
        source=service.source,
        is_exclusive=claimable.sharing == "never" and service.annotation(claimable.shared_by).lower() != "true",
        local_pods=json.dumps(spec.get("selector"), sort_keys=True) if is_local else None,
        open_to=frozenset({field.namespace, *map(str.strip, namespaces.split(","))}),
    )


def _requests(service: Resource) -> Iterator[tuple[Claimable, str, str]]:
    for claimable in CLAIMABLES:
        if service.annotation(claimable.released_by).lower() != "true":
            for name in claimable.annotations:
                yield claimable, pointers.join("/metadata/annotations", name), service.annotation(name)
    keyed = (claimable for claimable in CLAIMABLES if any(map(service.annotation, claimable.sharing_keys)))
    yield next(keyed, ADDRESS), "/spec/loadBalancerIP", str(dig(service.body, "spec", "loadBalancerIP") or "")


def contested(claims: Iterable[Claim]) -> Iterator[tuple[Finding, list[Claim]]]:
    """A finding for each set of rival Services, with their claims."""
    alike = defaultdict(list)
    for claim in dict.fromkeys(claims):
        # An address is one thing, whichever way it is asked for.
        thing = ADDRESS if claim.claimable.sharing == "key" else claim.claimable
        alike[thing, claim.value, "" if thing.worldwide else claim.cluster].append(claim)
    disputes: dict[frozenset[tuple[str, str, str]], list[tuple[Claim, str]]] = defaultdict(list)
    for rivals in alike.values():
        services = frozenset(claim.service for claim in rivals)
        if len(services) > 1 and (reason := _conflict(rivals)):
            disputes[services] += [(claim, reason) for claim in rivals]
    for dispute in disputes.values():
        yield _finding(dispute), [claim for claim, _ in dispute]


def _conflict(rivals: Sequence[Claim]) -> str | None:
    if any(claim.is_exclusive for claim in rivals):
        return "the controller sets it up for each Service in turn, and each undoes the other"
    if any(claim.claimable.sharing == "key" for claim in rivals) and (obstacle := _obstacle_to_sharing(rivals)):
        return f"{obstacle}, so one of them stays pending"
    uses = Counter(port for port, _ in {(port, claim.service) for claim in rivals for port in claim.ports})
    if twice := sorted(port for port, count in uses.items() if count > 1):
        return f"it can be shared on different ports only, and more than one Service wants {', '.join(twice)}"
    return None


def _obstacle_to_sharing(rivals: Sequence[Claim]) -> str | None:
    keys = {claim.sharing_key for claim in rivals}
    if len(keys) > 1 or keys == {""}:
        return "they have no sharing key in common"
    if len({claim.local_pods for claim in rivals}) > 1:
        return "with externalTrafficPolicy: Local, all must have that policy and the same selector"
    namespaces = {claim.field.namespace for claim in rivals}
    if any("*" not in claim.open_to and not namespaces <= claim.open_to for claim in rivals):
        return "not all of them allow sharing with the other's namespace"
    return None


def _finding(dispute: Sequence[tuple[Claim, str]]) -> Finding:
    fields = {
        claim.field._replace(detail=f"the same {claim.claimable.title}, from namespace {claim.field.namespace}")
        for claim, _ in dispute
    }
    return Finding(
        id=finding_id(_RULE.name, *sorted({claim.service for claim, _ in dispute})),
        rule=_RULE.name,
        category="cluster",
        message=_RULE.summary,
        fields=tuple(sorted(fields)),
        consequences=tuple(dict.fromkeys(reason for _, reason in dispute)),
        advice=(_RULE.remedy,),
    )
