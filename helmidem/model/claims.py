"""The load balancers that a release's Services ask for, which are compared between the releases of a run."""

from typing import Literal, NamedTuple

from helmidem.model.findings import Field, Location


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


class ReleaseClaims(NamedTuple):
    """What one release claims, kept after its render is let go."""

    anchors: dict[Claim, Location | None]
    stands_alone: bool = False  # a chart's ci/ values are alternatives, never installed beside anything else
