"""Which releases a set of changed files can affect."""

import os
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from pathlib import Path

from helmidem.ci.read_files import inputs_of
from helmidem.ci.scope import real_path
from helmidem.inputs.files.paths import ARCHIVE_SUFFIXES, is_chart, is_hidden, owning_chart
from helmidem.model.release import PassedOver, Release, ToCheck, Unreadable, release_in
from helmidem.support import values, yamlio
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError

_SETTINGS_SUFFIXES = (".yaml", ".yml", ".json", ".gotmpl", ".tf", ".tfvars", ".tofu")


class Changes:
    """The files that have changed."""

    def __init__(self, files: Iterable[Path], boundary: Boundary) -> None:
        self._boundary = boundary
        self.listed = listed = [Path(os.path.relpath(file)) for file in files]
        self.changes_chart = cache(self._changes_chart)
        # A changed link counts under its own name and under its target's.
        self._files = {*map(real_path, listed), *(real_path(file.parent) / file.name for file in listed)}
        self._folders = {folder for file in self._files for folder in file.parents}
        owners = {file: owning_chart(file) for file in listed}
        self.charts = sorted(set(filter(None, owners.values())))
        # Files that a deployer might read. Hidden ones are other tools' settings.
        self._loose = {
            real_path(file)
            for file, owner in owners.items()
            if not owner and file.suffix in _SETTINGS_SUFFIXES and not is_hidden(file)
        }

    @property
    def may_concern_a_helmfile(self) -> bool:
        return bool(self.charts or self._loose or any(file.name.endswith(ARCHIVE_SUFFIXES) for file in self._files))

    @cached_property
    def deletes_settings(self) -> bool:
        return not all(file.exists() for file in self._loose)

    def _changes_chart(self, chart: Path) -> bool:
        return (chart.name.endswith(ARCHIVE_SUFFIXES) or is_chart(chart)) and any(
            map(self.touch, made_from(str(chart), self._boundary))
        )

    def touch(self, path: str | Path) -> bool:
        """Whether the path has changed. A change above it counts too, since git names a submodule and not its files."""
        full = real_path(path)
        return full in self._folders or not self._files.isdisjoint((full, *full.parents))

    def concern(self, entry: PassedOver, found: Sequence[ToCheck], *, in_doubt: bool) -> bool:
        """Whether the changes touch something that was passed over: its file, or a file of settings that it names.

        Nobody knows all that it reads. So `in_doubt`, any such file under its folder counts that no release reads.
        """
        if self.touch(entry.file):
            return True
        if not (entry.deploys and self._loose and self._boundary.admits(entry.file) and Path(entry.file).is_file()):
            return False
        folder, content = real_path(entry.file).parent, self._boundary.read(Path(entry.file))
        if any(os.fsencode(os.path.relpath(file, folder)) in content for file in self._loose):
            return True
        return in_doubt and any(file.is_relative_to(folder) for file in self._unclaimed(found))

    def _unclaimed(self, found: Sequence[ToCheck]) -> set[Path]:
        """The changed files of settings that none of these releases is known to read."""
        return self._loose - {real_path(file) for item in found for file in _files_read(release_in(item))}

    def affected(self, found: Sequence[ToCheck]) -> list[ToCheck]:
        """The releases that the changes may affect, with those that cannot say which files they depend on."""
        unclaimed = self._unclaimed(found)
        deleted = {file.name for file in self._files if file.suffix and not file.exists()}

        def is_affected(item: ToCheck) -> bool:
            release = release_in(item)
            files = _files_read(release)  # with its own chart, and the charts whose renders led to it
            if any(map(self.changes_chart, map(Path, files))) or any(map(self.touch, files)):
                return True
            if not release.lists_its_files:
                return bool(self._loose)
            if isinstance(item, Unreadable) or release.unresolved:
                misses_one = isinstance(item, Unreadable) and any(name in item.reason for name in deleted)
                return misses_one or bool(unclaimed and release.read_from)
            return self.deletes_settings and bool(release.origin)

        return list(filter(is_affected, found))


def _files_read(release: Release) -> list[str]:
    return [*inputs_of(release), *([] if release.remote else [release.path or release.chart])]


def made_from(chart: str, boundary: Boundary) -> set[Path]:
    """The chart, what its links lead to, and its `file://` dependencies, however indirect."""
    found, waiting = set(), [Path(chart)]
    while waiting:
        if (place := real_path(waiting.pop())) in found or not boundary.admits(place):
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
