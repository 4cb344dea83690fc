"""What the user asks of a run."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

FailOn = Literal["error", "warning", "never"]
RENDER_SECONDS = 60.0


class Cluster(NamedTuple):
    """A cluster that Argo CD deploys to, as an ApplicationSet's `clusters` generator sees it."""

    name: str
    server: str = ""
    project: str = ""
    labels: Mapping[str, str] = MappingProxyType({})
    annotations: Mapping[str, str] = MappingProxyType({})


class Mirror(NamedTuple):
    """A server or a folder that stands in for the charts whose URLs start with `prefix`."""

    prefix: str
    url: str = ""
    folder: Path | None = None  # a full path


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to check. Each field is the `helmidem check` flag of the same name."""

    values: Sequence[str | os.PathLike[str]] = ()
    set: Sequence[str] = field(default=(), repr=False)
    set_string: Sequence[str] = field(default=(), repr=False)
    set_json: Sequence[str] = field(default=(), repr=False)
    set_file: Sequence[str] = ()
    set_literal: Sequence[str] = field(default=(), repr=False)
    kube_version: str | None = None
    api_versions: Sequence[str] = ()
    repo: str | None = field(default=None, repr=False)
    version: str | None = None
    release: str | None = None
    namespace: str | None = None
    ci_values: bool = False
    deployers: Sequence[str] = ()
    fix: bool = True
    details: bool = False
    jobs: int | None = None
    helm: str | None = None
    timeout: float = RENDER_SECONDS
    skip_schema_validation: bool = False
    keep: str | None = None
    strict: bool = False
    explore: bool = False
    trust: bool = False
    untrusted: bool = False
    clusters: Sequence[Cluster] = ()  # no flag: the key of the configuration
    mirrors: Sequence[Mirror] = field(default=(), repr=False)  # likewise; a URL may hold a login
