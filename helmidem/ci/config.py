"""The settings of a `.helmidem.yaml`. `config_file.py` reads them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from helmidem.model.options import Cluster, FailOn, Mirror


class ChartEntry(NamedTuple):
    """An entry of `charts`: one release of each chart at or under `paths`."""

    paths: tuple[Path, ...]
    values: tuple[Path, ...]
    variant: str | None
    release: str | None
    namespace: str | None
    deployers: tuple[str, ...]


class IgnoreEntry(NamedTuple):
    """An entry of `ignore`: the findings that it matches, and why they may pass."""

    place: str
    reason: str
    matchers: Mapping[str, str]
    paths: tuple[Path, ...]  # what its `chart` names on disk
    deployers: tuple[str, ...] = ()  # those for which it accepts a finding; empty: all


class AcceptEntry(NamedTuple):
    """An entry of `accept-partial`: what may pass though it is checked only in part, or is passed over."""

    place: str
    paths: tuple[Path, ...]
    release: str | None
    reason: str


class SkipEntry(NamedTuple):
    """An entry of `skip`: the releases that are not checked, and why."""

    place: str
    release: str  # a glob for NAME or NAMESPACE/NAME
    reason: str


@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings of a `.helmidem.yaml`. Its paths lead from the working directory."""

    file: Path | None = None
    folder: Path = field(default_factory=Path)
    paths: tuple[Path, ...] = ()
    exclude: tuple[Path, ...] = ()
    skip: tuple[SkipEntry, ...] = ()
    deployers: tuple[str, ...] = ()
    fail_on: FailOn | None = None
    baseline: str | None = None
    ci_values: bool = False
    explore: bool = False
    strict: bool = False
    kube_version: str | None = None
    api_versions: tuple[str, ...] = ()
    charts: tuple[ChartEntry, ...] = ()
    clusters: tuple[Cluster, ...] = ()
    mirrors: tuple[Mirror, ...] = field(default=(), repr=False)
    ignore: tuple[IgnoreEntry, ...] = ()
    accept_partial: tuple[AcceptEntry, ...] = ()
