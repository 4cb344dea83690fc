"""Services that claim the same load balancer."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from helmidem.manifests import pointers
from helmidem.manifests.render import Render, Resource
from helmidem.model import Field, Finding, finding_id
from helmidem.rules import RULES
from helmidem.values import dig

_RULE = RULES["shared-claim"]
_BETA = "service.beta.kubernetes.io/"
_METALLB = ("metallb.io/", "metallb.universe.tf/")


class Claimable(NamedTuple):
    """Something that a Service can ask a load balancer controller for."""

    title: str
    annotations: tuple[str, ...]
    # "ports": Services may share it on different ports. "key": they must also agree on a sharing key.
    sharing: Literal["never", "ports", "key"] = "never"
    sharing_keys: tuple[str, ...] = ()
    released_by: str = ""  # an annotation that, when true, makes the controller leave the load balancer alone
    worldwide: bool = False  # an id, which means the same thing in every cluster and account


CLAIMABLES = (
    Claimable(
        "DigitalOcean load balancer name",
        (_BETA + "do-loadbalancer-name",),
        released_by="service.kubernetes.io/do-loadbalancer-disown",
    ),
    Claimable(
        "DigitalOcean load balancer id",
        ("kubernetes.digitalocean.com/load-balancer-id",),
        released_by="service.kubernetes.io/do-loadbalancer-disown",
        worldwide=True,
    ),
    Claimable("AWS load balancer name", (_BETA + "aws-load-balancer-name",)),
    Claimable("AWS Elastic IP", (_BETA + "aws-load-balancer-eip-allocations",), worldwide=True),
    Claimable("Hetzner load balancer name", ("load-balancer.hetzner.cloud/name",)),
    Claimable("Linode NodeBalancer id", (_BETA + "linode-loadbalancer-nodebalancer-id",), worldwide=True),
    Claimable("Scaleway load balancer id", (_BETA + "scw-loadbalancer-id",), worldwide=True),
    Claimable("Alibaba Cloud load balancer id", (_BETA + "alibaba-cloud-loadbalancer-id",), "ports", worldwide=True),
    Claimable("OpenStack load balancer id", ("loadbalancer.openstack.org/load-balancer-id",), "ports", worldwide=True),
    Claimable("Azure public IP name", (_BETA + "azure-pip-name",), "ports"),
    Claimable("Azure address", (_BETA + "azure-load-balancer-ipv4", _BETA + "azure-load-balancer-ipv6"), "ports"),
    Claimable(
        "MetalLB address",
        tuple(prefix + "loadBalancerIPs" for prefix in _METALLB),
        "key",
        tuple(prefix + "allow-shared-ip" for prefix in _METALLB),
    ),
    Claimable(
        "Cilium address",
        ("lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips"),
        "key",
        ("lbipam.cilium.io/sharing-key", "io.cilium/lb-ipam-sharing-key"),
    ),
)
# The field does not say who serves it, and some controllers share an address without being asked to.
_ADDRESS = Claimable("load balancer address", (), "ports")


class Claim(NamedTuple):
    """All that the comparison needs of a Service, so that its render can be let go."""

    claimable: Claimable
    value: str
    field: Field
    ports: frozenset[str]
    sharing_key: str
    cluster: str
    source: str

    @property
    def service(self) -> tuple[str, str, str]:
        return self.cluster, self.field.namespace, self.field.name


def shared_claims(services: Iterable[Resource], namespace: str = "") -> list[Finding]:
    """The findings among Services of one cluster. `namespace` is that of those that name none."""
    return [finding for finding, _ in contested(claims_of(services, namespace))]


def claims_in(render: Render, namespace: str, cluster: str) -> list[Claim]:
    documents = (each for each in render.documents if each.kind != "CustomResourceDefinition")
    resources = (resource for each in documents if "LoadBalancer" in each.text for resource in each.resources)
    return claims_of((resource for resource in resources if not resource.is_test), namespace, cluster)


def claims_of(resources: Iterable[Resource], namespace: str, cluster: str = "") -> list[Claim]:
    claims = []
    for service in resources:
        if (service.group, service.kind, dig(service.body, "spec", "type")) != ("", "Service", "LoadBalancer"):
            continue
        listed = dig(service.body, "spec", "ports")
        ports = frozenset(
            f"{dig(port, 'port')}/{dig(port, 'protocol') or 'TCP'}"
            for port in (listed if isinstance(listed, list) else ())
        )
        for claimable, pointer, text in _requests(service):
            field = Field("Service", service.name, service.namespace or namespace, pointer, "value")
            key = next(filter(None, map(service.annotation, claimable.sharing_keys)), "")
            values = filter(None, map(str.strip, text.split(",")))
            claims += [Claim(claimable, value, field, ports, key, cluster, service.source) for value in values]
    return claims


def _requests(service: Resource) -> Iterator[tuple[Claimable, str, str]]:
    for claimable in CLAIMABLES:
        if service.annotation(claimable.released_by).lower() != "true":
            for name in claimable.annotations:
                yield claimable, pointers.join("/metadata/annotations", name), service.annotation(name)
    keyed = (claimable for claimable in CLAIMABLES if any(map(service.annotation, claimable.sharing_keys)))
    yield next(keyed, _ADDRESS), "/spec/loadBalancerIP", str(dig(service.body, "spec", "loadBalancerIP") or "")


def contested(claims: Iterable[Claim]) -> Iterator[tuple[Finding, list[Claim]]]:
    """A finding for each set of rival Services, with their claims."""
    alike = defaultdict(list)
    for claim in dict.fromkeys(claims):
        # An address is one thing, whichever way it is asked for.
        thing = _ADDRESS if claim.claimable.sharing == "key" else claim.claimable
        alike[thing, claim.value, "" if thing.worldwide else claim.cluster].append(claim)
    disputes: dict[frozenset[tuple[str, str, str]], list[tuple[Claim, str]]] = defaultdict(list)
    for rivals in alike.values():
        services = frozenset(claim.service for claim in rivals)
        if len(services) > 1 and (reason := _conflict(rivals)):
            disputes[services] += [(claim, reason) for claim in rivals]
    for dispute in disputes.values():
        yield _finding(dispute), [claim for claim, _ in dispute]


def _conflict(rivals: Sequence[Claim]) -> str | None:
    sharing = {claim.claimable.sharing for claim in rivals}
    if "never" in sharing:
        return "the controller sets it up for each Service in turn, and each undoes the other"
    keys = {claim.sharing_key for claim in rivals}
    if "key" in sharing and (len(keys) > 1 or keys == {""}):
        return "they have no sharing key in common, so one of them stays pending"
    uses = Counter(port for port, _ in {(port, claim.service) for claim in rivals for port in claim.ports})
    if twice := sorted(port for port, count in uses.items() if count > 1):
        return f"it can be shared on different ports only, and more than one Service wants {', '.join(twice)}"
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
