"""Finds, with no build, the manifests whose releases a commit may affect. In doubt, one is included."""

import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from helmidem.inputs.files import paths
from helmidem.inputs.objects.names import (
    REFERRED_KINDS,
    REFERRING_KINDS,
    Names,
    as_pattern,
    names_defined_by,
    names_of,
    names_referred_to,
)
from helmidem.inputs.objects.sandbox import FILE_NAMES
from helmidem.inputs.objects.units import DeploymentUnit, DeploymentUnits

_NAME = re.compile(r"""\b(?:name|value)["']?: *["']?([\w.${}-]+)""")
_CHART_PATH = re.compile(r"""\b(?:chart|value)["']?: *["']?([\w./${}-]+)""")
_HIDDEN_AND_READ = (".argocd-source", ".sourceignore")
# Such a file names its charts and values files in ways that only its reader can follow.
_NAMES_OTHER_FILES = re.compile(rb"argoproj\.io/|(?i:helmChart(?:s|Inflation))|valuesFile|ExternalArtifact")


class Commit(NamedTuple):
    """What a commit changes."""

    files: Collection[Path]
    removed_lines: str
    changes_chart: Callable[[Path], bool]  # also through a link, or a `file://` dependency


def concerned_by(commit: Commit, units: DeploymentUnits) -> set[Path] | None:
    """Return the changed files that a deployer may read, and the manifests that may depend on them. None means all."""
    read = units.file_cache.read
    deployers = [file for file in units.files if file.name in FILE_NAMES or b"apiVersion" in read(file)]
    files = {file for file in commit.files if _may_be_read(file, deployers, read)}
    if not files:
        return files
    if any("watches" in file.name for file in units.files):
        return None  # an operator's releases are its custom resources, which name nothing
    plan = units.layout(lambda _: False).units
    changed = set(map(units.identity, files))
    taken_in = {units.identity(file) for unit in plan if unit.overlay for file in unit.files}
    has_charts = any(
        unit.overlay and unit.overlay.sandbox.charts and _changed_in(unit, changed, units) for unit in plan
    )
    is_manifest = [units.identity(file) in taken_in or b"apiVersion" in read(file) for file in files]
    if has_charts or not all(is_manifest) or any(paths.owning_chart(file) or b"argo" in read(file) for file in files):
        files.update(file for file in deployers if _NAMES_OTHER_FILES.search(read(file)))
        files.update(file for file in units.files if _names_a_changed_chart(read(file), commit))
    names = set(map(as_pattern, _NAME.findall(commit.removed_lines)))
    while True:
        changed = set(map(units.identity, files))
        names.update(name for unit in plan for name in _changed_names(unit, changed, units))
        known = Names(names - {"*"})  # a name that is all variable is used beside its object
        if files >= (referring := {file for unit in plan for file in _referring_to(known, unit, units)}):
            return files
        files |= referring


def _may_be_read(file: Path, deployers: Collection[Path], read: Callable[[Path], bytes]) -> bool:
    is_settings = (paths.is_yaml(file) or file.suffix == ".json" or file.name in FILE_NAMES) and not paths.is_hidden(
        file
    )
    if is_settings or file.name.startswith(_HIDDEN_AND_READ) or file.is_dir() or paths.owning_chart(file):
        return True
    name = file.name.encode(errors="replace")
    return any(name in read(other) for other in deployers)


def _names_a_changed_chart(content: bytes, commit: Commit) -> bool:
    named = _CHART_PATH.findall(content.decode(errors="replace")) if b"chart" in content else ()
    return any("$" in path or commit.changes_chart(Path(path.lstrip("/"))) for path in named)


def _changed_in(unit: DeploymentUnit, changed: set[Path], units: DeploymentUnits) -> list[Path]:
    files = [*unit.files, *(unit.applier.read_from if unit.applier else ())]
    return [file for file in files if units.identity(file) in changed]


def _changed_names(unit: DeploymentUnit, changed: set[Path], units: DeploymentUnits) -> Iterator[str]:
    """Yield the names of the unit's sources, ConfigMaps and Secrets that the changed files have a part in."""
    files = _changed_in(unit, changed, units)
    if unit.overlay and files:
        sandbox = unit.overlay.sandbox
        only_hold_objects = {sandbox.files[name] for name in sandbox.resources}
        renames = any("*" in name for name in names_defined_by(unit, units))
        if renames or not only_hold_objects.issuperset(files) or unit.overlay.copies_between_objects(sandbox.layers):
            yield from names_defined_by(unit, units)
    for file in files:
        yield from (name for found in units.file_cache.documents(file, REFERRED_KINDS) for name in names_of(found))


def _referring_to(names: Names, unit: DeploymentUnit, units: DeploymentUnits) -> Iterator[Path]:
    for document in units.documents(unit, REFERRING_KINDS, built=False):
        if names.meet(names_referred_to(document)):
            yield document.root.file
    for layer in unit.overlay.sandbox.layers if unit.overlay else ():
        for text in (patch.content.decode(errors="replace") for patch in layer.patches):
            if ("Ref" in text or "From" in text) and names.meet(map(as_pattern, _NAME.findall(text))):
                yield layer.source.file
