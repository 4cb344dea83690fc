"""Finds and reads `.helmidem.yaml`. Keys may be added to its schema; a file of version 1 must stay readable."""

import os
from pathlib import Path
from typing import cast

import yaml

from helmidem.checks.rules.catalog import RULES
from helmidem.ci.config import AcceptEntry, ChartEntry, Config, IgnoreEntry, SkipEntry
from helmidem.ci.schemas import first_mismatch, load_schema
from helmidem.inputs.files.yaml_node import YamlNode, parts_of
from helmidem.model.options import Cluster, FailOn, Mirror
from helmidem.support import files
from helmidem.support.boundary import Boundary, repository_root
from helmidem.support.errors import HelmidemError, RefusedError
from helmidem.support.logins import without_login

VERSION = "1"
FILE_NAMES = (".helmidem.yaml", ".helmidem.yml")


def load(named: str | None = None, *, trust: bool = False, untrusted: bool = False) -> Config:
    """Read the named file, or the nearest one between the working directory and the top of its repository."""
    file = Path(named) if named else _nearest()
    if file is None:
        return Config()
    boundary = Boundary.around([Path(), file], trust=trust, untrusted=untrusted)
    boundary.follow_named(file)
    documents = parts_of(files.read(file, "configuration"), file)
    if len(documents) > 1:
        raise _error_at(documents[1], "a second YAML document; remove the --- above it")
    if not documents:
        return Config(file=file, folder=file.parent)
    _validate(documents[0])
    return _config(documents[0], boundary)


def expand(pattern: str, folder: Path, boundary: Boundary) -> tuple[Path, ...]:
    """The paths that a pattern matches from `folder`, as they lead from the working directory."""
    paths = [folder / pattern] if os.path.lexists(folder / pattern) else boundary.glob(pattern, folder)
    return tuple(Path(os.path.relpath(path)) for path in paths)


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


def _validate(document: YamlNode) -> None:
    # The version comes first, since a later one may have more keys.
    if isinstance(document.value, dict) and (version := _text(document["version"])) not in ("", VERSION):
        problem = f"this helmidem reads version {VERSION}, not {version!r}; upgrade it, or correct the number"
        raise _error_at(document["version"], problem)
    schema = load_schema("config")
    schema["$defs"]["rule"]["enum"] = list(RULES)
    if mismatch := first_mismatch(_stripped(document.value), schema):
        node = document
        for key in mismatch.keys:
            node = node.items[key] if isinstance(key, int) else node[key]
        raise _error_at(node, mismatch.problem)
    for holder in (document, *(entry for key in document.map for entry in _entries(document[key]))):
        _refuse_repeated_keys(holder)


def _stripped(tree: object) -> object:
    """The tree without the spaces around its texts, such as the line break that ends a block scalar."""
    if isinstance(tree, dict):
        return {key: _stripped(child) for key, child in tree.items()}
    if isinstance(tree, list):
        return list(map(_stripped, tree))
    return tree.strip() if isinstance(tree, str) else tree


def _refuse_repeated_keys(holder: YamlNode) -> None:
    """A schema sees only the last of them."""
    names = [key.value for key, _ in holder.node.value] if isinstance(holder.node, yaml.MappingNode) else []
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise _error_at(holder[repeated], f"{repeated} is set twice; keep one")


def _config(document: YamlNode, boundary: Boundary) -> Config:
    folder, baseline = document.file.parent, document["baseline"]
    return Config(
        file=document.file,
        folder=folder,
        paths=tuple(path for entry in _entries(document["paths"]) for path in _existing_paths(entry, boundary)),
        exclude=tuple(path for pattern in _texts(document["exclude"]) for path in expand(pattern, folder, boundary)),
        skip=tuple(map(_skip_entry, _entries(document["skip"]))),
        deployers=_texts(document["deployers"]),
        fail_on=cast(FailOn | None, _text(document["fail-on"]) or None),
        baseline=str(_path_inside(baseline, boundary)) if _text(baseline) else None,
        ci_values=document["ci-values"].flag,
        explore=document["explore"].flag,
        strict=document["strict"].flag,
        kube_version=_text(document["kube-version"]) or None,
        api_versions=_texts(document["api-versions"]),
        charts=tuple(_chart_entry(entry, boundary) for entry in _entries(document["charts"])),
        clusters=tuple(map(_cluster, _entries(document["clusters"]))),
        mirrors=tuple(_mirror(prefix, document["mirrors"][prefix], boundary) for prefix in document["mirrors"].map),
        ignore=tuple(_ignore_entry(entry, boundary) for entry in _entries(document["ignore"])),
        accept_partial=tuple(_accept_entry(entry, boundary) for entry in _entries(document["accept-partial"])),
    )


def _chart_entry(entry: YamlNode, boundary: Boundary) -> ChartEntry:
    values = _texts(entry["values"])
    return ChartEntry(
        paths=_existing_paths(entry["path"], boundary),
        values=tuple(Path(os.path.normpath(entry.file.parent / name)) for name in values),
        variant=", ".join(values) or None,
        release=_text(entry["release"]) or None,
        namespace=_text(entry["namespace"]) or None,
        deployers=_texts(entry["deployers"]),
    )


def _cluster(entry: YamlNode) -> Cluster:
    return Cluster(
        name=_text(entry["name"]),
        server=_text(entry["server"]),
        project=_text(entry["project"]),
        labels=_texts_by_name(entry["labels"]),
        annotations=_texts_by_name(entry["annotations"]),
    )


def _mirror(prefix: str, setting: YamlNode, boundary: Boundary) -> Mirror:
    if "://" not in prefix or prefix != without_login(prefix):
        raise _error_at(setting, "a mirror's key is the start of a URL, with no login, such as oci://registry.example")
    scheme, is_url, _ = _text(setting).partition("://")
    if is_url and scheme not in ("http", "https", "oci"):  # Helm hands any other to a plugin
        raise _error_at(setting, "a mirror is a folder, or a URL that starts with https://, http:// or oci://")
    if is_url:
        return Mirror(prefix, url=_text(setting))
    return Mirror(prefix, folder=_path_inside(setting, boundary).resolve())


def _ignore_entry(entry: YamlNode, boundary: Boundary) -> IgnoreEntry:
    matchers = {key: _text(entry[key]) for key in entry.map if key not in ("deployers", "reason")}
    paths = expand(matchers["chart"], entry.file.parent, boundary) if "chart" in matchers else ()
    return IgnoreEntry(_place(entry), _text(entry["reason"]), matchers, paths, _texts(entry["deployers"]))


def _skip_entry(entry: YamlNode) -> SkipEntry:
    return SkipEntry(_place(entry), _text(entry["release"]), _text(entry["reason"]))


def _accept_entry(entry: YamlNode, boundary: Boundary) -> AcceptEntry:
    paths = expand(_text(entry["path"]), entry.file.parent, boundary)
    return AcceptEntry(_place(entry), paths, _text(entry["release"]) or None, _text(entry["reason"]))


def _path_inside(setting: YamlNode, boundary: Boundary) -> Path:
    try:
        return boundary.follow(os.path.normpath(setting.file.parent / _text(setting)))
    except RefusedError as refusal:
        raise _error_at(setting, str(refusal)) from None


def _existing_paths(setting: YamlNode, boundary: Boundary) -> tuple[Path, ...]:
    _path_inside(setting, boundary)
    if paths := expand(_text(setting), setting.file.parent, boundary):
        return paths
    raise _error_at(setting, f"there is nothing at {_text(setting)!r}; paths start from this file's folder")


def _entries(setting: YamlNode) -> list[YamlNode]:
    """The entries of a list. Anything else is a list of one."""
    return setting.items if isinstance(setting.value, list | None) else [setting]


def _text(setting: YamlNode) -> str:
    """The value on one line, or "" if it is not set."""
    return "" if setting.value is None else " ".join(_as_written(setting).strip().splitlines())


def _texts(setting: YamlNode) -> tuple[str, ...]:
    return tuple(map(_text, _entries(setting)))


def _texts_by_name(setting: YamlNode) -> dict[str, str]:
    return {name: _as_written(setting[name]) for name in setting.map}


def _as_written(setting: YamlNode) -> str:
    """The file's own characters, so that an id of digits or the version 1.30 is not taken for a number."""
    return str(setting.node.value) if isinstance(setting.node, yaml.ScalarNode) else setting.text


def _place(setting: YamlNode) -> str:
    return f"{setting.file}:{setting.line}"


def _error_at(setting: YamlNode, problem: str) -> HelmidemError:
    return HelmidemError(f"{_place(setting)}: {problem}")
