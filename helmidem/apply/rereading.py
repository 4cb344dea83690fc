"""The same run once more, on a copy of the user's files that has edits in it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from helmidem.apply.working_copy import WorkingCopy
from helmidem.chart.schema_references import drop_referring_schemas
from helmidem.chart.session import Session, open_session
from helmidem.chart.tree import Chart
from helmidem.ci import config_file, read_files
from helmidem.ci.request import Request
from helmidem.ci.run import run_in
from helmidem.ci.selection import Selection, select
from helmidem.model.options import Options
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release, Unreadable, release_in
from helmidem.support import files
from helmidem.support.boundary import Boundary, repository_root
from helmidem.support.errors import HelmidemError


class ReadFiles(NamedTuple):
    """What the readers make of some files."""

    releases: list[Release]
    unread: list[str]  # the files that may deploy a chart and gave no whole release


class Rereading:
    """Reads and checks the releases of a run from edited files. The user's own files are never touched."""

    def __init__(self, session: Session, request: Request, releases: Sequence[Release]) -> None:
        self._session, self._request, self.boundary = session, request, session.boundary
        self._copy = WorkingCopy(session.helm.new_folder(), session.boundary)
        self._edited: set[str] = set()
        for path in _inputs(session, request, releases):
            self._copy.add(path)
        for path in self._named() or request.config.paths or ["."]:
            self._copy.add_searched(path)
        self._options = replace(session.options, fix=False, values=list(self._values_files(releases)))

    def put(self, contents: Mapping[str, bytes]) -> None:
        """These files get these contents, and all others are as the user has them."""
        for file in self._edited - contents.keys():
            self._copy.write(file, files.read(file))
        for file, content in contents.items():
            self._copy.write(file, content)
        self._edited = set(contents)

    def reading(self) -> ReadFiles:
        """All that the run finds, the releases that it leaves out included."""
        with self._copy.entered():
            request = self._request_in_copy()
            return self._reading_from(select(request, self._session_in_copy(request)))

    def folder_around(self, file: str) -> Path | None:
        """Where other readers of a file may be: its repository or, without git, the outermost folder of the run."""
        place, settings = Path(file).resolve(), self._request.config
        folders = [Path(path).resolve() for path in self._named()]
        if settings.file:
            folders.append(Path(settings.folder).resolve())
        above = [folder for folder in folders or [Path.cwd()] if folder in place.parents]
        return repository_root(place) or min(above, default=None)

    def reading_of(self, folder: Path) -> ReadFiles | None:
        """All that a folder holds, also what is hidden or excluded; None if it is too large. Nothing in it is run."""
        hidden = self._copy.add_searched(folder, with_hidden=True)
        if hidden is None:
            return None
        paths = [os.path.relpath(path) for path in (folder, *hidden)]
        with self._copy.entered():
            request = self._request_in_copy()._replace(paths=paths, only=(), skip=())
            boundary = Boundary.around(paths[:1], untrusted=True)
            with open_session(Options(untrusted=True), locate_helm=_no_helm, boundary=boundary) as session:
                return self._reading_from(select(request, session))

    def chart_of(self, release: Release) -> Chart:
        """The release's chart as it is in the copy."""
        path = release.path and self._copy.place_of(release.path)
        chart = self._session.fetcher.chart_of(replace(release, path=path))
        drop_referring_schemas(chart, self._session.boundary)
        chart.as_on_disk = False  # so that Helm is given this one, and not the user's
        return chart

    def outcomes(self) -> list[Outcome]:
        with self._copy.entered():
            request = self._request_in_copy()
            outcomes = run_in(self._session_in_copy(request), request).outcomes
        named = self._copy.as_the_users
        return [
            replace(
                outcome, release=self._as_the_users(outcome.release), failure=outcome.failure and named(outcome.failure)
            )
            for outcome in outcomes
        ]

    def _reading_from(self, selection: Selection) -> ReadFiles:
        found = [item for item in selection.chosen if item not in selection.empty]
        unread = [entry.file for entry in selection.passed_over]
        for release in (item.release for item in found if isinstance(item, Unreadable)):
            unread += [release.origin.file] if release.origin else release.read_from
        releases = map(self._as_the_users, [*map(release_in, found), *selection.left_out])
        return ReadFiles(list(releases), [self._copy.as_the_users(file) for file in unread])

    def _as_the_users(self, release: Release) -> Release:
        named, origin = self._copy.as_the_users, release.origin
        return replace(
            release,
            chart=named(release.chart),
            path=release.path and named(release.path),
            variant=release.variant and named(release.variant),
            origin=origin and origin._replace(file=named(origin.file)),
        )

    def _named(self) -> Sequence[str]:
        return () if self._request.pre_commit else self._request.paths

    def _values_files(self, releases: Sequence[Release]) -> Iterator[str]:
        """A pipe can be read only once, so what came through one is now a file."""
        contents = {value.argument: value.content for release in releases for value in release.values}
        for name in map(str, self._session.options.values):
            if (name == "-" or not Path(name).is_file()) and (content := contents.get(name)) is not None:
                piped = self._session.helm.new_folder() / "values.yaml"
                piped.write_bytes(content)
                yield str(piped)
            else:
                yield self._copy.path_to(name)

    def _request_in_copy(self) -> Request:
        request, path_to = self._request, self._copy.path_to
        return Request(
            config_file.load(path_to(request.config.file), trust=self._options.trust)
            if request.config.file
            else request.config,
            paths=[path_to(path) for path in self._named()],
            only=request.only,
            skip=request.skip,
            baseline=request.baseline and path_to(request.baseline),
        )

    def _session_in_copy(self, request: Request) -> Session:
        boundary = request.boundary(trust=self._options.trust, untrusted=self._options.untrusted)
        boundary = boundary.with_root(self._session.revisions)
        return self._session._replace(options=self._options, boundary=boundary)


def _inputs(session: Session, request: Request, releases: Sequence[Release]) -> Iterator[str | Path]:
    """What a search of the named folders may not come upon."""
    yield from filter(None, (request.config.file, request.baseline, request.config.baseline))
    yield from (path for entry in request.config.charts for path in entry.values)
    for release in releases:
        yield from read_files.inputs_of(release)
        if release.path:
            yield release.path
            yield from _local_dependencies(session, release)


def _local_dependencies(session: Session, release: Release) -> Iterator[Path]:
    try:
        charts = list(session.fetcher.chart_of(release).walk())
    except HelmidemError:  # its outcome says so
        return
    yield from (Path(release.path or "", chart.shown) for chart in charts if chart.shown.startswith(".."))


def _no_helm() -> str:
    raise HelmidemError("not read, since it was not named")
