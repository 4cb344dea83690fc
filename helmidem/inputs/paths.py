"""Finding charts and YAML files on disk."""

import os
from collections.abc import Iterator
from pathlib import Path

from helmidem.boundary import Boundary

ARCHIVE_SUFFIXES = (".tgz", ".tar.gz")
YAML_SUFFIXES = (".yaml", ".yml", ".yaml.gotmpl", ".yml.gotmpl")
_TERRAFORM_SUFFIXES = (".tf", ".tf.json", ".tofu")
_OTHER_SUFFIXES = (".jsonnet", ".libsonnet", ".cue", ".sh", ".mk", ".just", ".j2", ".tpl", ".tmpl", ".template")
_OTHER_NAMES = ("Kustomization", "Tiltfile", "Makefile", "justfile", "Justfile", "terragrunt.hcl")
_BESIDE_A_CHART = ("fleet.yaml", "fleet.yml")


def is_chart(folder: Path) -> bool:
    return (folder / "Chart.yaml").is_file()


def owning_chart(path: Path) -> Path | None:
    """The chart that a file belongs to; for a vendored subchart's file, the chart that vendors it."""
    full = Path(os.path.abspath(path))  # noqa: PTH100 (resolve() would follow symlinks out of the chart)
    chart = next((folder for folder in (full, *full.parents) if is_chart(folder)), None)
    while chart and chart.parent.name == "charts" and is_chart(chart.parent.parent):
        chart = chart.parent.parent
    return chart and (chart if path.is_absolute() else Path(os.path.relpath(chart)))


def is_yaml(path: Path) -> bool:
    return path.name.lower().endswith(YAML_SUFFIXES)


def may_deploy(file: Path) -> bool:
    """Whether a file's name is reason enough to show it to the readers."""
    return is_yaml(file) or file.name.endswith(_TERRAFORM_SUFFIXES + _OTHER_SUFFIXES) or file.name in _OTHER_NAMES


def walk(
    folder: Path, boundary: Boundary | None = None, hidden: list[Path] | None = None, seen: set[Path] | None = None
) -> Iterator[Path]:
    """A tree's outermost charts (folders and archives) and the files that may deploy one, in order of their paths.

    What is excluded is named, and not opened. So is a link that leads out of the boundary.
    The hidden folders on the way are not entered, and are added to `hidden`.
    """
    boundary, seen = boundary or Boundary(), set() if seen is None else seen
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if is_chart(folder):
        yield from chart_with_bundle(folder)
        return
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") and hidden is not None and entry.is_dir():
            hidden.append(entry)
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if not boundary.admits(entry):
            yield entry
        elif entry.is_dir():
            if os.access(entry, os.R_OK | os.X_OK) or not boundary.excludes(entry):
                yield from walk(entry, boundary, hidden, seen)
        elif may_deploy(entry) or (not boundary.excludes(entry) and _is_of_use(entry)):
            yield entry


def chart_with_bundle(chart: Path) -> list[Path]:
    """Fleet's file may lie in the chart that it deploys."""
    return [chart, *(chart / name for name in _BESIDE_A_CHART if (chart / name).is_file())]


def normal(path: Path) -> Path:
    """The path without `.` and `..` in the middle, as reports show it."""
    return Path(os.path.normpath(path))


def _is_of_use(file: Path) -> bool:
    """Whether it is a packed chart, or JSON for Argo CD."""
    if file.name.endswith(ARCHIVE_SUFFIXES):
        return _holds_chart(file)
    return file.suffix == ".json" and file.is_file() and b'"argoproj.io/' in file.read_bytes()


def _holds_chart(archive: Path) -> bool:
    import tarfile

    try:
        with tarfile.open(archive) as opened:
            return any(member.name.partition("/")[2] == "Chart.yaml" for member in opened)
    except (tarfile.TarError, EOFError):
        return True  # broken: better reported than passed over
