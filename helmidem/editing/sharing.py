"""Which releases a place in a file reaches. It is measured: a marker is put there, and the files are read again."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from helmidem import values
from helmidem.boundary import repository_root
from helmidem.editing.changes import Change, contents_after
from helmidem.editing.rereading import Rereading
from helmidem.editing.targets import real_file
from helmidem.editing.working_copy import MOST_FILES
from helmidem.editing.yaml_splices import Append
from helmidem.errors import HelmidemError
from helmidem.model import Release
from helmidem.model.release import ValuesTarget


class Sharing:
    """The readers of some places for values, and of some Applications' rules."""

    def __init__(self, rereading: Rereading, places: Sequence[ValuesTarget], rules: Sequence[ValuesTarget]) -> None:
        self.notes: list[str] = []
        self._markers = {_key(target): f"helmidem-marker-{number}" for number, target in enumerate([*places, *rules])}
        changes = [Change(target, {self._markers[_key(target)]: "x"}) for target in places]
        for target in rules:
            changes.append(Change(target, {"ignoreDifferences": Append([{"kind": self._markers[_key(target)]}])}))
        rereading.put(contents_after(changes))
        self._rereading = rereading
        self._readings = [rereading.releases(), *self._repositories([*places, *rules])]

    def of_values(self, target: ValuesTarget) -> list[Release]:
        marker, file = self._markers[_key(target)], Path(target.file).resolve()

        def reads(release: Release) -> bool:
            is_its_defaults = release.path is not None and Path(release.path, "values.yaml").resolve() == file
            return is_its_defaults or marker in _given(release)

        return max(([release for release in reading if reads(release)] for reading in self._readings), key=len)

    def of_rules(self, target: ValuesTarget) -> list[Release]:
        """One for each Application that is made of it. The sources of one Application share their rules by design."""
        rule = {"kind": self._markers[_key(target)]}
        readers = (
            {
                release.variant: release
                for release in reading
                if release.origin and rule in release.origin.ignore_differences
            }
            for reading in self._readings
        )
        return list(max(readers, key=len).values())

    def _repositories(self, targets: Sequence[ValuesTarget]) -> Iterator[list[Release]]:
        files = {repository_root(Path(target.file).resolve()): target.file for target in targets}
        for file in files.values():
            releases = self._rereading.releases_around(file)
            if releases is None:
                self.notes.append(
                    f"the repository of {file} has more than {MOST_FILES} files, "
                    "so it was not searched for other releases that read that file"
                )
            yield releases or []


def _key(target: ValuesTarget) -> ValuesTarget:
    return target._replace(file=real_file(target))


def _given(release: Release) -> set[str]:
    """Every key, since a file may be read under a key of the values."""
    try:
        return {key for path, _ in values.leaves(values.given(release.values)) for key in path}
    except HelmidemError:
        return set()
