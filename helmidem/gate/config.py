"""`.helmidem.yaml`. Keys may be added; a file of version 1 must stay readable."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast, get_args

import yaml

from helmidem import files, yamlio
from helmidem.boundary import Boundary, repository_root
from helmidem.errors import HelmidemError
from helmidem.gate.config_entries import (
    AcceptEntry,
    ChartEntry,
    IgnoreEntry,
    accept_entry,
    chart_entry,
    cluster_entry,
    deployers_of,
    existing_paths,
    expand,
    ignore_entry,
    items_of,
    path_inside,
    text_of,
)
from helmidem.gate.config_node import ConfigNode
from helmidem.model import FailOn
from helmidem.model.options import Cluster

__all__ = ["FILE_NAMES", "VERSION", "AcceptEntry", "ChartEntry", "Config", "IgnoreEntry", "expand", "load"]

VERSION = "1"
FILE_NAMES = (".helmidem.yaml", ".helmidem.yml")

_KEYS = (
    "version",
    "paths",
    "exclude",
    "deployers",
    "fail-on",
    "baseline",
    "ci-values",
    "explore",
    "strict",
    "kube-version",
    "api-versions",
    "charts",
    "clusters",
    "ignore",
    "accept-partial",
)


@dataclass(frozen=True, kw_only=True)
class Config:
    """The settings of a `.helmidem.yaml`. Its paths lead from the working directory."""

    file: Path | None = None
    folder: Path = field(default_factory=Path)
    paths: tuple[Path, ...] = ()
    exclude: tuple[Path, ...] = ()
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
    ignore: tuple[IgnoreEntry, ...] = ()
    accept_partial: tuple[AcceptEntry, ...] = ()


def load(named: str | None = None, *, untrusted: bool = False) -> Config:
    """The named file, or the nearest one between the working directory and the top of its repository."""
    file = Path(named) if named else _nearest()
    if file is None:
        return Config()
    boundary = Boundary.around([Path(), file], untrusted=untrusted)
    boundary.follow_named(file)
    nodes = yamlio.compose_all(files.read(file, "configuration"), str(file))
    documents = [ConfigNode(str(file), "the file", node) for node in nodes if yamlio.construct(node) is not None]
    if len(documents) > 1:
        raise documents[1].refused("a second YAML document; remove the --- above it")
    if not documents:
        return Config(file=file, folder=file.parent)
    _check_version(documents[0])
    return _config(documents[0].keys(_KEYS), file, boundary)


def _nearest() -> Path | None:
    here = Path.cwd()
    top = repository_root(here) or here
    for folder in (here, *here.parents):
        found = [folder / name for name in FILE_NAMES if os.path.lexists(folder / name)]
        if len(found) > 1:
            raise HelmidemError(f"{folder} holds both {' and '.join(FILE_NAMES)}; keep one")
        if found:
            return Path(os.path.relpath(found[0]))
        if folder == top:
            break
    return None


def _check_version(document: ConfigNode) -> None:
    """Before the other keys, which a later version may have added to."""
    for key, node in document.node.value if isinstance(document.node, yaml.MappingNode) else ():
        version = ConfigNode(document.file, "version", node)
        if key.value == "version" and version.text() != VERSION:
            raise version.refused(
                f"this helmidem reads version {VERSION}, not {version.text()!r}; upgrade it, or correct the number"
            )


def _config(keys: Mapping[str, ConfigNode], file: Path, boundary: Boundary) -> Config:
    folder = file.parent
    return Config(
        file=file,
        folder=folder,
        paths=tuple(path for item in items_of(keys, "paths") for path in existing_paths(item, folder, boundary)),
        exclude=tuple(path for item in items_of(keys, "exclude") for path in expand(item.text(), folder, boundary)),
        deployers=deployers_of(keys),
        fail_on=cast(FailOn, keys["fail-on"].choice(get_args(FailOn))) if "fail-on" in keys else None,
        baseline=str(path_inside(keys["baseline"], folder, boundary)) if "baseline" in keys else None,
        ci_values="ci-values" in keys and keys["ci-values"].switch(),
        explore="explore" in keys and keys["explore"].switch(),
        strict="strict" in keys and keys["strict"].switch(),
        kube_version=text_of(keys, "kube-version"),
        api_versions=tuple(item.text() for item in items_of(keys, "api-versions")),
        charts=tuple(chart_entry(item, folder, boundary) for item in items_of(keys, "charts")),
        clusters=tuple(cluster_entry(item) for item in items_of(keys, "clusters")),
        ignore=tuple(ignore_entry(item, folder, boundary) for item in items_of(keys, "ignore")),
        accept_partial=tuple(accept_entry(item, folder, boundary) for item in items_of(keys, "accept-partial")),
    )
