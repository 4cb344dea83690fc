"""The entries of `.helmidem.yaml`'s lists, and the paths and names in them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from helmidem.boundary import Boundary
from helmidem.deployers import DEPLOYERS
from helmidem.errors import RefusedError
from helmidem.gate.config_node import ConfigNode
from helmidem.model.options import Cluster
from helmidem.rules import RULES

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


def chart_entry(entry: ConfigNode, folder: Path, boundary: Boundary) -> ChartEntry:
    keys = entry.keys(_CHART_KEYS)
    if "path" not in keys:
        raise entry.refused("add the chart's path to this entry")
    values = [item.text() for item in items_of(keys, "values")]
    return ChartEntry(
        paths=existing_paths(keys["path"], folder, boundary),
        values=tuple(Path(os.path.normpath(folder / name)) for name in values),
        variant=", ".join(values) or None,
        release=text_of(keys, "release"),
        namespace=text_of(keys, "namespace"),
        deployers=deployers_of(keys),
    )


def cluster_entry(entry: ConfigNode) -> Cluster:
    keys = entry.keys(Cluster._fields)
    if "name" not in keys:
        raise entry.refused("add the cluster's name to this entry")
    return Cluster(
        name=keys["name"].text(),
        server=text_of(keys, "server") or "",
        project=text_of(keys, "project") or "",
        labels=keys["labels"].texts() if "labels" in keys else {},
        annotations=keys["annotations"].texts() if "annotations" in keys else {},
    )


def ignore_entry(entry: ConfigNode, folder: Path, boundary: Boundary) -> IgnoreEntry:
    keys = entry.keys((*_MATCHERS, "deployers", "reason"))
    if "reason" not in keys:
        raise entry.refused("add a reason to this ignore")
    # A matcher left empty would widen the ignore without a word.
    if empty := [key.value for key, _ in entry.node.value if key.value not in keys]:
        raise entry.refused(f"{empty[0]} is empty; fill it in or remove it")
    if "deployers" in keys and not deployers_of(keys):
        raise entry.refused("deployers is empty; fill it in or remove it")
    if "rule" in keys:
        keys["rule"].choice(RULES)
    matchers = {name: keys[name].text() for name in _MATCHERS if name in keys}
    if not matchers:
        raise entry.refused(f"say what to ignore, with one or more of {', '.join(_MATCHERS)}")
    paths = expand(matchers["chart"], folder, boundary) if "chart" in matchers else ()
    return IgnoreEntry(entry.place, keys["reason"].text(), matchers, paths, deployers_of(keys))


def accept_entry(entry: ConfigNode, folder: Path, boundary: Boundary) -> AcceptEntry:
    keys = entry.keys(("path", "release", "reason"))
    for required in ("path", "reason"):
        if required not in keys:
            raise entry.refused(f"add a {required} to this entry")
    paths = expand(keys["path"].text(), folder, boundary)
    return AcceptEntry(entry.place, paths, text_of(keys, "release"), keys["reason"].text())


def text_of(keys: Mapping[str, ConfigNode], name: str) -> str | None:
    return keys[name].text() if name in keys else None


def items_of(keys: Mapping[str, ConfigNode], name: str) -> list[ConfigNode]:
    return keys[name].items() if name in keys else []


def deployers_of(keys: Mapping[str, ConfigNode]) -> tuple[str, ...]:
    return tuple(item.choice(DEPLOYERS) for item in items_of(keys, "deployers"))


def path_inside(setting: ConfigNode, folder: Path, boundary: Boundary) -> Path:
    try:
        return boundary.follow(os.path.normpath(folder / setting.text()))
    except RefusedError as refusal:
        raise setting.refused(str(refusal)) from None


def existing_paths(setting: ConfigNode, folder: Path, boundary: Boundary) -> tuple[Path, ...]:
    path_inside(setting, folder, boundary)
    if paths := expand(setting.text(), folder, boundary):
        return paths
    raise setting.refused(f"there is nothing at {setting.text()!r}; paths start from this file's folder")


def expand(pattern: str, folder: Path, boundary: Boundary) -> tuple[Path, ...]:
    paths = [folder / pattern] if os.path.lexists(folder / pattern) else boundary.glob(pattern, folder)
    return tuple(Path(os.path.relpath(path)) for path in paths)
