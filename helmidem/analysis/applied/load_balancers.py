"""What a Service can ask each provider's load balancer controller for, and when that may be shared."""

from typing import Literal, NamedTuple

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
    shared_by: str = ""  # an annotation that, when true, makes the controller touch only this Service's ports
    namespaces_keys: tuple[str, ...] = ()  # annotations of which one must name the other Service's namespace, or "*"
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
    Claimable(
        "Scaleway load balancer id",
        (_BETA + "scw-loadbalancer-id",),
        shared_by=_BETA + "scw-loadbalancer-externally-managed",
        worldwide=True,
    ),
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
        namespaces_keys=("lbipam.cilium.io/sharing-cross-namespace", "io.cilium/lb-ipam-sharing-cross-namespace"),
    ),
)
# The field does not say who serves it, and some controllers share an address without being asked to.
ADDRESS = Claimable("load balancer address", (), "ports")
