"""Finding charts and YAML files on disk."""

import os
from collections.abc import Iterator
from pathlib import Path

ARCHIVE_SUFFIXES = (".tgz", ".tar.gz")
YAML_SUFFIXES = (".yaml", ".yml", ".yaml.gotmpl", ".yml.gotmpl")
_TERRAFORM_SUFFIXES = (".tf", ".tf.json", ".tofu")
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
    return is_yaml(file) or file.name.endswith(_TERRAFORM_SUFFIXES) or file.name == "Kustomization"


def walk(folder: Path, seen: set[Path] | None = None) -> Iterator[Path]:
    """A tree's outermost charts (folders and archives) and the YAML files outside them, in order of their paths."""
    seen = set() if seen is None else seen
    if folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    if is_chart(folder):
        yield folder
        yield from (folder / name for name in _BESIDE_A_CHART if (folder / name).is_file())
        return
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if entry.is_dir():
            yield from walk(entry, seen)
        elif (
            may_deploy(entry)
            or _is_application(entry)
            or (entry.name.endswith(ARCHIVE_SUFFIXES) and _holds_chart(entry))
        ):
            yield entry


def normal(path: Path) -> Path:
    """The path without `.` and `..` in the middle, as reports show it."""
    return Path(os.path.normpath(path))


def _is_application(file: Path) -> bool:
    """Argo CD reads JSON too."""
    return file.suffix == ".json" and file.is_file() and b'"argoproj.io/' in file.read_bytes()


def _holds_chart(archive: Path) -> bool:
    import tarfile

    try:
        with tarfile.open(archive) as opened:
            return any(member.name.partition("/")[2] == "Chart.yaml" for member in opened)
    except (tarfile.TarError, EOFError):
        return True  # broken: better reported than passed over
