"""`.helmidem.yaml`. Keys may be added; a file of version 1 must stay readable."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, cast, get_args

import yaml

from helmidem import files, yamlio
from helmidem.boundary import Boundary, repository_root
from helmidem.deployers import DEPLOYERS
from helmidem.errors import HelmidemError, RefusedError
from helmidem.gate.config_node import ConfigNode
from helmidem.model import FailOn
from helmidem.model.options import Cluster
from helmidem.rules import RULES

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
_CHART_KEYS = ("path", "values", "release", "namespace", "deployers")
_MATCHERS = ("chart", "rule", "id", "file", "object", "pointer")


class ChartEntry(NamedTuple):
    """One release of each chart at or under `paths`."""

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
    """An entry of `accept-partial`: releases that may pass though they are checked only in part."""

    place: str
    paths: tuple[Path, ...]
    release: str | None
    reason: str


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
        paths=tuple(path for item in _items(keys, "paths") for path in _existing(item, folder, boundary)),
        exclude=tuple(path for item in _items(keys, "exclude") for path in expand(item.text(), folder, boundary)),
        deployers=_deployers(keys),
        fail_on=cast(FailOn, keys["fail-on"].choice(get_args(FailOn))) if "fail-on" in keys else None,
        baseline=str(_inside(keys["baseline"], folder, boundary)) if "baseline" in keys else None,
        ci_values="ci-values" in keys and keys["ci-values"].switch(),
        explore="explore" in keys and keys["explore"].switch(),
        strict="strict" in keys and keys["strict"].switch(),
        kube_version=_text(keys, "kube-version"),
        api_versions=tuple(item.text() for item in _items(keys, "api-versions")),
        charts=tuple(_chart_entry(item, folder, boundary) for item in _items(keys, "charts")),
        clusters=tuple(_cluster(item) for item in _items(keys, "clusters")),
        ignore=tuple(_ignore_entry(item, folder, boundary) for item in _items(keys, "ignore")),
        accept_partial=tuple(_accept_entry(item, folder, boundary) for item in _items(keys, "accept-partial")),
    )


def _chart_entry(entry: ConfigNode, folder: Path, boundary: Boundary) -> ChartEntry:
    keys = entry.keys(_CHART_KEYS)
    if "path" not in keys:
        raise entry.refused("add the chart's path to this entry")
    values = [item.text() for item in _items(keys, "values")]
    return ChartEntry(
        paths=_existing(keys["path"], folder, boundary),
        values=tuple(Path(os.path.normpath(folder / name)) for name in values),
        variant=", ".join(values) or None,
        release=_text(keys, "release"),
        namespace=_text(keys, "namespace"),
        deployers=_deployers(keys),
    )


def _cluster(entry: ConfigNode) -> Cluster:
    keys = entry.keys(Cluster._fields)
    if "name" not in keys:
        raise entry.refused("add the cluster's name to this entry")
    return Cluster(
        name=keys["name"].text(),
        server=_text(keys, "server") or "",
        project=_text(keys, "project") or "",
        labels=keys["labels"].texts() if "labels" in keys else {},
        annotations=keys["annotations"].texts() if "annotations" in keys else {},
    )


def _ignore_entry(entry: ConfigNode, folder: Path, boundary: Boundary) -> IgnoreEntry:
    keys = entry.keys((*_MATCHERS, "deployers", "reason"))
    if "reason" not in keys:
        raise entry.refused("add a reason to this ignore")
    # A matcher left empty would widen the ignore without a word.
    if empty := [key.value for key, _ in entry.node.value if key.value not in keys]:
        raise entry.refused(f"{empty[0]} is empty; fill it in or remove it")
    if "deployers" in keys and not _deployers(keys):
        raise entry.refused("deployers is empty; fill it in or remove it")
    if "rule" in keys:
        keys["rule"].choice(RULES)
    matchers = {name: keys[name].text() for name in _MATCHERS if name in keys}
    if not matchers:
        raise entry.refused(f"say what to ignore, with one or more of {', '.join(_MATCHERS)}")
    paths = expand(matchers["chart"], folder, boundary) if "chart" in matchers else ()
    return IgnoreEntry(entry.place, keys["reason"].text(), matchers, paths, _deployers(keys))


def _accept_entry(entry: ConfigNode, folder: Path, boundary: Boundary) -> AcceptEntry:
    keys = entry.keys(("path", "release", "reason"))
    for required in ("path", "reason"):
        if required not in keys:
            raise entry.refused(f"add a {required} to this entry")
    paths = expand(keys["path"].text(), folder, boundary)
    return AcceptEntry(entry.place, paths, _text(keys, "release"), keys["reason"].text())


def _text(keys: Mapping[str, ConfigNode], name: str) -> str | None:
    return keys[name].text() if name in keys else None


def _items(keys: Mapping[str, ConfigNode], name: str) -> list[ConfigNode]:
    return keys[name].items() if name in keys else []


def _deployers(keys: Mapping[str, ConfigNode]) -> tuple[str, ...]:
    return tuple(item.choice(DEPLOYERS) for item in _items(keys, "deployers"))


def _inside(setting: ConfigNode, folder: Path, boundary: Boundary) -> Path:
    try:
        return boundary.follow(os.path.normpath(folder / setting.text()))
    except RefusedError as refusal:
        raise setting.refused(str(refusal)) from None


def _existing(setting: ConfigNode, folder: Path, boundary: Boundary) -> tuple[Path, ...]:
    _inside(setting, folder, boundary)
    if paths := expand(setting.text(), folder, boundary):
        return paths
    raise setting.refused(f"there is nothing at {setting.text()!r}; paths start from this file's folder")


def expand(pattern: str, folder: Path, boundary: Boundary) -> tuple[Path, ...]:
    paths = [folder / pattern] if os.path.lexists(folder / pattern) else boundary.glob(pattern, folder)
    return tuple(Path(os.path.relpath(path)) for path in paths)
