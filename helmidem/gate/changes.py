"""Which releases a set of changed files can affect."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from helmidem import values, yamlio
from helmidem.boundary import Boundary
from helmidem.errors import HelmidemError
from helmidem.gate.scope import is_hidden, real
from helmidem.inputs.paths import ARCHIVE_SUFFIXES, is_chart, owning_chart
from helmidem.model.release import Release, ToCheck, Unreadable, release_in

_SETTINGS_SUFFIXES = (".yaml", ".yml", ".json", ".gotmpl", ".tf", ".tfvars", ".tofu")


class Changes:
    """The files that have changed."""

    def __init__(self, files: Iterable[Path], boundary: Boundary) -> None:
        self._boundary = boundary
        listed = list(files)
        # A changed link counts under its own name and under its target's.
        self._files = {*map(real, listed), *(real(file.parent) / file.name for file in listed)}
        self._folders = {folder for file in self._files for folder in file.parents}
        owners = {file: owning_chart(Path(os.path.relpath(file))) for file in listed}
        self.charts = sorted(set(filter(None, owners.values())))
        # Files that a deployer might read. Hidden ones are other tools' settings.
        self._loose = {
            real(file)
            for file, owner in owners.items()
            if not owner and file.suffix in _SETTINGS_SUFFIXES and not is_hidden(file)
        }

    @property
    def may_concern_a_helmfile(self) -> bool:
        return bool(self.charts or self._loose or any(file.name.endswith(ARCHIVE_SUFFIXES) for file in self._files))

    def touch(self, path: str | Path) -> bool:
        """Git names a changed submodule, not the files in it, so a change above the path counts too."""
        full = real(path)
        return full in self._folders or not self._files.isdisjoint((full, *full.parents))

    def affected(self, found: Sequence[ToCheck]) -> list[ToCheck]:
        """Where a release cannot say which files it depends on, it is checked rather than passed."""
        releases = list(map(release_in, found))
        unclaimed = self._loose - {real(file) for release in releases for file in _files_read(release)}
        any_deleted = not all(file.exists() for file in self._loose)
        deleted = {file.name for file in self._files if file.suffix and not file.exists()}
        charts = {chart for release in releases for chart in _charts_read(release)}
        changed_charts = {chart for chart in charts if any(map(self.touch, _made_from(chart, self._boundary)))}

        def is_affected(item: ToCheck) -> bool:
            release = release_in(item)
            if not changed_charts.isdisjoint(_charts_read(release)) or any(map(self.touch, _files_read(release))):
                return True
            if not release.lists_its_files:
                return bool(self._loose)
            if isinstance(item, Unreadable) or release.unresolved:
                misses_one = isinstance(item, Unreadable) and any(name in item.reason for name in deleted)
                return misses_one or bool(unclaimed and release.read_from)
            return any_deleted and bool(release.origin)

        return list(filter(is_affected, found))


def _charts_read(release: Release) -> list[str]:
    """Its own, and those whose renders led to it."""
    parents = [file for file in release.read_from if is_chart(Path(file))]
    return [release.path, *parents] if release.path else parents


def _files_read(release: Release) -> Iterator[str]:
    yield from release.read_from
    if not release.remote:
        yield release.path or release.chart
    for value in release.values:
        if value.flag == "--values":
            yield value.argument
        elif value.flag == "--set-file":
            yield from (pair.partition("=")[2] for pair in value.argument.split(",") if "=" in pair)


def _made_from(chart: str, boundary: Boundary) -> set[Path]:
    """The chart, what its links lead to, and its `file://` dependencies, however indirect."""
    found, waiting = set(), [Path(chart)]
    while waiting:
        if (place := real(waiting.pop())) in found or not boundary.admits(place):
            continue
        found.add(place)
        for folder, subfolders, names in os.walk(place):
            subfolders[:] = [name for name in subfolders if name != ".git"]
            entries = [Path(folder, name) for name in (*subfolders, *names)]
            waiting += [entry for entry in entries if entry.is_symlink()]
            for entry in entries:
                if entry.name in ("Chart.yaml", "requirements.yaml"):
                    waiting += _local_dependencies(entry, boundary)
    return found


def _local_dependencies(file: Path, boundary: Boundary) -> list[Path]:
    try:
        listed = values.dig(yamlio.load(boundary.read(file)), "dependencies")
    except (HelmidemError, OSError):
        return []  # the commit that broke it selected it
    repositories = [str(values.dig(entry, "repository")) for entry in listed] if isinstance(listed, list) else []
    return [file.parent / url.removeprefix("file://") for url in repositories if url.startswith("file://")]
