"""Finds charts and deployers' files on disk."""

import os
import tarfile
from collections.abc import Collection, Iterator
from pathlib import Path

from helmidem.support.boundary import UNRESTRICTED, Boundary, repository_root

ARCHIVE_SUFFIXES = (".tgz", ".tar.gz")
YAML_SUFFIXES = (".yaml", ".yml", ".yaml.gotmpl", ".yml.gotmpl")
_TERRAFORM_SUFFIXES = (".tf", ".tf.json", ".tofu")
_OTHER_SUFFIXES = (
    ".jsonnet",
    ".libsonnet",
    ".cue",
    ".sh",
    ".mk",
    ".just",
    ".j2",
    ".tpl",
    ".tmpl",
    ".template",
    ".toml",
)
_OTHER_NAMES = ("Kustomization", "Tiltfile", "Makefile", "justfile", "Justfile", "terragrunt.hcl")
_BESIDE_A_CHART = ("fleet.yaml", "fleet.yml")


def is_chart(folder: Path) -> bool:
    return (folder / "Chart.yaml").is_file()


def owning_chart(path: Path) -> Path | None:
    """Return the chart that a file belongs to; for a vendored subchart's file, the chart that vendors it."""
    full = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would follow symlinks out of the chart)
    chart = next((folder for folder in (full, *full.parents) if is_chart(folder)), None)
    while chart and chart.parent.name == "charts" and is_chart(chart.parent.parent):
        chart = chart.parent.parent
    return chart and (chart if path.is_absolute() else Path(os.path.relpath(chart)))


def is_yaml(path: Path) -> bool:
    return path.name.lower().endswith(YAML_SUFFIXES)


def may_deploy(file: Path) -> bool:
    """Tell whether a file's name is reason enough to show it to the readers."""
    return is_yaml(file) or file.name.endswith(_TERRAFORM_SUFFIXES + _OTHER_SUFFIXES) or file.name in _OTHER_NAMES


def walk(
    folder: Path, boundary: Boundary = UNRESTRICTED, hidden: list[Path] | None = None, seen: set[Path] | None = None
) -> Iterator[Path]:
    """Yield a tree's outermost charts (folders and archives) and the files that may deploy one, sorted by path.

    What is excluded is named, and not opened. So is a link that leads out of the boundary.
    The hidden folders on the way are not entered, and are added to `hidden`.
    """
    seen = set() if seen is None else seen
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if is_chart(folder):
        yield from chart_with_bundle(folder)
        return
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") and hidden is not None and entry.is_dir():
            hidden.append(entry)
        if not _is_searched(entry.name):
            continue
        if not boundary.admits(entry):
            if entry.is_dir() or may_deploy(entry) or entry.name.endswith((*ARCHIVE_SUFFIXES, ".json")):
                yield entry
        elif entry.is_dir():
            if os.access(entry, os.R_OK | os.X_OK) or not boundary.excludes(entry):
                yield from walk(entry, boundary, hidden, seen)
        elif may_deploy(entry) or (not boundary.excludes(entry) and _is_of_use(entry)):
            yield entry


def chart_with_bundle(chart: Path) -> list[Path]:
    """Return a chart with the fleet.yaml that lies in it, if there is one."""
    return [chart, *(chart / name for name in _BESIDE_A_CHART if (chart / name).is_file())]


def normal(path: Path) -> Path:
    """Return the path as reports show it: without `.` and `..` in the middle, and with no detour above the start."""
    return Path(os.path.relpath(path) if path.parts[:1] == ("..",) else os.path.normpath(path))


def like(example: Path, path: Path) -> Path:
    """Return a full path as it is, or from the working directory if the example leads from there."""
    return path if example.is_absolute() else Path(os.path.relpath(path))


def is_hidden(path: Path) -> bool:
    return any(part.startswith(".") and part != ".." for part in Path(os.path.relpath(path)).parts)


def around(named: Collection[Path], boundary: Boundary) -> Iterator[Path]:
    """Yield the files that may deploy a chart in the rest of the named paths' git checkouts."""
    places = {path.resolve() for path in named}
    tops = {top: path for path in named if (top := repository_root(path.resolve())) and top not in places}
    for top, example in tops.items():
        for folder, subfolders, names in os.walk(top):
            is_closed = "Chart.yaml" in names or Path(folder) in places or boundary.excludes(folder)
            subfolders[:] = [] if is_closed else sorted(filter(_is_searched, subfolders))
            files = [] if is_closed else [Path(folder, name) for name in sorted(filter(_is_searched, names))]
            for file in files:
                if may_deploy(file) and boundary.admits(file) and not boundary.excludes(file):
                    yield like(example, file)


def _is_searched(name: str) -> bool:
    return not name.startswith(".") and name != "node_modules"


def _is_of_use(file: Path) -> bool:
    """Tell whether it is a packed chart, or JSON for Argo CD."""
    if file.name.endswith(ARCHIVE_SUFFIXES):
        return _holds_chart(file)
    return file.suffix == ".json" and file.is_file() and b'"argoproj.io/' in file.read_bytes()


def _holds_chart(archive: Path) -> bool:
    try:
        with tarfile.open(archive) as opened:
            return any(member.name.partition("/")[2] == "Chart.yaml" for member in opened)
    except (tarfile.TarError, EOFError):
        return True  # broken: better reported than passed over
