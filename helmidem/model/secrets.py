"""The Secrets that a release needs, and where they come from."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

ANY_NAMESPACE = ""


class SecretId(NamedTuple):
    """A Secret's place in a cluster."""

    name: str
    namespace: str


class SecretNeed(NamedTuple):
    """A Secret that a release uses and does not make."""

    secret: SecretId
    keys: tuple[str, ...]  # those that are named; a Secret that is taken whole names none
    users: tuple[str, ...]  # as Kind/name
    stops_pods: bool  # a pod needs it to start. A custom resource may instead name one that its operator makes


class SecretsOfRelease(NamedTuple):
    """What is kept of a render to tell which Secrets nothing makes."""

    needed: tuple[SecretNeed, ...] = ()
    made: frozenset[SecretId] = frozenset()


class Declaration(NamedTuple):
    """How Git comes to say where a Secret that a fix needs is from."""

    secret: SecretId
    tool: Literal["external-secrets", "sealed-secrets", "sops"] | None = None  # None: the repository uses none
    file: str = ""  # the new file; empty if no place for an ExternalSecret is known
    external_secret: Mapping[str, Any] | None = None
    kustomization: str | None = None  # the one that must list the new file
