"""What a Service can ask each provider's load balancer controller for, and when that may be shared."""

from helmidem.model.claims import Claimable

_BETA = "service.beta.kubernetes.io/"
_METALLB = ("metallb.io/", "metallb.universe.tf/")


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
