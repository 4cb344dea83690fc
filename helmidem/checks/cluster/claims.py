"""Services that claim the same load balancer."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from helmidem.checks.cluster.load_balancers import ADDRESS, CLAIMABLES
from helmidem.checks.rules.catalog import RULES
from helmidem.checks.subject import Subject
from helmidem.manifests import pointers
from helmidem.manifests.render import Render, Resource
from helmidem.model.claims import Claim, Claimable, ReleaseClaims
from helmidem.model.findings import Field, Finding
from helmidem.support.values import dig

_RULE = RULES["shared-claim"]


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
    rivalries: dict[frozenset[tuple[str, str, str]], list[tuple[Claim, str]]] = defaultdict(list)
    for rivals in alike.values():
        services = frozenset(claim.service for claim in rivals)
        if len(services) > 1 and (reason := _conflict(rivals)):
            rivalries[services] += [(claim, reason) for claim in rivals]
    for rivalry in rivalries.values():
        yield _finding(rivalry), [claim for claim, _ in rivalry]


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


def _finding(rivalry: Sequence[tuple[Claim, str]]) -> Finding:
    fields = {
        claim.field._replace(detail=f"the same {claim.claimable.title}, from namespace {claim.field.namespace}")
        for claim, _ in rivalry
    }
    return _RULE.finding(
        *sorted({claim.service for claim, _ in rivalry}),
        fields=tuple(sorted(fields)),
        consequences=tuple(dict.fromkeys(reason for _, reason in rivalry)),
    )


def release_claims(subject: Subject) -> ReleaseClaims:
    release = subject.release
    claims = claims_in(subject.render, release.namespace, release.cluster)
    anchors = {claim: subject.anchor_of(claim.source) for claim in claims}
    return ReleaseClaims(anchors, stands_alone=bool(release.variant and not release.origin))


def shared_claims_between(releases: Sequence[ReleaseClaims]) -> list[list[Finding]]:
    """For each release, the findings that it has a part in."""
    claimants: dict[int | None, dict[Claim, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, release in enumerate(releases):
        for claim in release.anchors:
            claimants[index if release.stands_alone else None][claim].append(index)
    findings: list[list[Finding]] = [[] for _ in releases]
    for together in claimants.values():
        for finding, rivals in contested(together):
            anchors = {index: releases[index].anchors[claim] for claim in rivals for index in together[claim]}
            for index, anchor in anchors.items():
                findings[index].append(replace(finding, anchor=anchor))
    return findings
