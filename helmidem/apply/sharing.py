"""Which releases a place in a file reaches. It is measured: a marker is put there, and the files are read again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from helmidem.apply.rereading import ReadFiles, Rereading
from helmidem.apply.targets import Change, contents_after, real_file
from helmidem.apply.unread_files import may_read
from helmidem.apply.working_copy import MOST_FILES
from helmidem.apply.yaml_splices import Append
from helmidem.ci.changes import made_from
from helmidem.ci.read_files import inputs_of
from helmidem.model.edits import Refused, SharedPlace
from helmidem.model.release import DEFAULT_RELEASE, Release, ValuesTarget
from helmidem.support import values
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError
from helmidem.support.wording import some_of


class _Readers:
    """The releases of one reading, by what they read."""

    def __init__(self, reading: ReadFiles, boundary: Boundary) -> None:
        self._boundary = boundary
        self.unread, self._releases = reading.unread, reading.releases
        self.in_part = [release for release in reading.releases if release.unresolved]
        self.read = {Path(name).resolve() for release in reading.releases for name in release.read_from}
        self.read |= set(map(_source_of, reading.releases))
        self.by_marker: dict[str, list[Release]] = defaultdict(list)
        for release in reading.releases:
            rules = release.origin.ignore_differences if release.origin else ()
            for key in _given(release) | {str(rule.get("kind")) for rule in rules}:
                self.by_marker[key].append(release)

    def of_values(self, marker: str, file: Path) -> list[Release]:
        as_defaults = self._by_chart[file.parent] if file.name == "values.yaml" else []
        return list({id(reader): reader for reader in (*self.by_marker[marker], *as_defaults)}.values())

    @cached_property
    def _by_chart(self) -> dict[Path, list[Release]]:
        """A chart's defaults also reach each release of a chart that depends on it."""
        parts_of = cache(lambda chart: made_from(chart, self._boundary))
        readers = defaultdict(list)
        for release in self._releases:
            for part in parts_of(release.path) if release.path else ():
                readers[part.parent if part.name == "values.yaml" else part].append(release)
        return readers


class Sharing:
    """The readers of some places for values, and of some Applications' rules."""

    def __init__(self, rereading: Rereading, places: Sequence[ValuesTarget], rules: Sequence[ValuesTarget]) -> None:
        self._markers = {_key(target): f"helmidem-marker-{number}" for number, target in enumerate([*places, *rules])}
        changes = [Change(target, {self._markers[_key(target)]: "x"}) for target in places]
        for target in rules:
            changes.append(Change(target, {"ignoreDifferences": Append([{"kind": self._markers[_key(target)]}])}))
        rereading.put(contents_after(changes))
        self._run = _Readers(rereading.reading(), rereading.boundary)
        self._folders = {target.file: rereading.folder_around(target.file) for target in [*places, *rules]}
        readings = {folder: rereading.reading_of(folder) for folder in set(self._folders.values()) if folder}
        self._around = {
            folder: _Readers(reading, rereading.boundary) for folder, reading in readings.items() if reading is not None
        }

    def against_values(self, target: ValuesTarget, release: Release) -> SharedPlace | Refused | None:
        """What forbids an edit of the release's values in this place: another reader, or one that may be unread."""
        marker, file = self._markers[_key(target)], Path(target.file).resolve()
        readers = _without_stand_ins(_most(reading.of_values(marker, file) for reading in self._readings(target)))
        if len(readers) > 1:
            return SharedPlace(target.file, tuple(readers))
        if not target.at and (unread := sorted(set(self._unread_readers(target, release)))):
            return Refused(
                f"{target.file} may also be read by {some_of(unread)}, which helmidem has not read in full; put the "
                "values into a file of this release's own, or name a helmfile on the command line to have it run"
            )
        return self._unsearched(target)

    def against_rules(self, target: ValuesTarget) -> SharedPlace | Refused | None:
        """The same for an Application's rules. The sources of one Application share them by design."""
        marked = (reading.by_marker[self._markers[_key(target)]] for reading in self._readings(target))
        readers = _most(list({reader.variant: reader for reader in found}.values()) for found in marked)
        return SharedPlace(target.file, tuple(readers)) if len(readers) > 1 else self._unsearched(target)

    def _readings(self, target: ValuesTarget) -> list[_Readers]:
        """The run's own, and that of the whole folder around the place."""
        folder = self._folders[target.file]
        return [self._run, self._around[folder]] if folder and folder in self._around else [self._run]

    def _unsearched(self, target: ValuesTarget) -> Refused | None:
        if (folder := self._folders[target.file]) is None or folder in self._around:
            return None
        return Refused(
            f"the repository has more than {MOST_FILES:,} files, too many to look for other readers of {target.file}; "
            "make the edit by hand"
        )

    def _unread_readers(self, target: ValuesTarget, release: Release) -> Iterator[str]:
        file, readings = Path(target.file), self._readings(target)
        # The run itself has Helm, and runs the helmfiles that it was given, so it reads more of its own files.
        suspects = [
            name for around in readings[1:] for name in around.unread if Path(name).resolve() not in self._run.read
        ]
        suspects += self._run.unread
        for found in (found for reading in readings for found in reading.in_part):
            if found.origin and not any(Path(name).name == file.name for name in inputs_of(found)):
                suspects.append(found.origin.file)
        own = {_source_of(release), file.resolve()}
        for name in set(suspects):
            if Path(name).is_file() and Path(name).resolve() not in own and may_read(Path(name), file, release):
                yield name


def _most(readings: Iterable[list[Release]]) -> list[Release]:
    """Two readings may hold a file's releases. The one that makes more readers of that file counts."""
    most: dict[Path, list[Release]] = defaultdict(list)
    for readers in readings:
        by_source = defaultdict(list)
        for reader in readers:
            by_source[_source_of(reader)].append(reader)
        for source, found in by_source.items():
            most[source] = max(most[source], found, key=len)
    return [reader for readers in most.values() for reader in readers]


def _without_stand_ins(readers: list[Release]) -> list[Release]:
    """A chart that is named with `-f` may stand for a release that a deployer's file has, unless their names differ."""
    deployed = {reader.name for reader in readers if reader.origin}
    return [
        reader for reader in readers if reader.origin or not deployed or reader.name not in {*deployed, DEFAULT_RELEASE}
    ]


def _source_of(release: Release) -> Path:
    return Path(release.origin.file if release.origin else release.path or release.chart).resolve()


def _key(target: ValuesTarget) -> ValuesTarget:
    return target._replace(file=real_file(target))


def _given(release: Release) -> set[str]:
    """Every key, since a file may be read under a key of the values."""
    try:
        return {key for path, _ in values.leaves(values.given(release.values)) for key in path}
    except HelmidemError:
        return set()
