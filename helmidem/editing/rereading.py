"""The same run once more, on a copy of the user's files that has edits in it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem import files, values
from helmidem.boundary import Boundary, repository_root
from helmidem.charts.tree import Chart
from helmidem.editing.working_copy import WorkingCopy
from helmidem.errors import HelmidemError
from helmidem.gate import config
from helmidem.gate.request import Request
from helmidem.gate.run import run_in
from helmidem.gate.selection import Selection, select
from helmidem.model import Options, Release
from helmidem.model.outcome import Outcome
from helmidem.model.release import release_in
from helmidem.session import Session, open_session


class Rereading:
    """Reads and checks the releases of a run from edited files. The user's own files are never touched."""

    def __init__(self, session: Session, request: Request, releases: Sequence[Release]) -> None:
        self._session, self._request = session, request
        self._copy = WorkingCopy(session.helm.new_folder())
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

    def releases(self) -> list[Release]:
        """All that the run finds, those that it leaves out included."""
        with self._copy.entered():
            request = self._request_in_copy()
            return self._all_in(select(request, self._session_in_copy(request)))

    def releases_around(self, file: str) -> list[Release] | None:
        """Those of the file's whole repository; None if it is too large. Nobody named them, so nothing is run."""
        root = repository_root(Path(file).resolve())
        if root is None:
            return []
        if not self._copy.add_searched(root):
            return None
        paths = [os.path.relpath(root)]
        with self._copy.entered():
            request = self._request_in_copy()._replace(paths=paths)
            boundary = Boundary.around(request.paths, untrusted=True, exclude=request.config.exclude)
            with open_session(Options(untrusted=True), locate_helm=_no_helm, boundary=boundary) as session:
                try:
                    return self._all_in(select(request, session))
                except HelmidemError:  # the configuration excludes them all
                    return []

    def chart_of(self, release: Release) -> Chart:
        """The release's chart as it is in the copy."""
        path = release.path and self._copy.place_of(release.path)
        chart = self._session.fetcher.chart_of(replace(release, path=path))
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

    def _all_in(self, selection: Selection) -> list[Release]:
        return list(map(self._as_the_users, [*map(release_in, selection.chosen), *selection.left_out]))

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
            config.load(path_to(request.config.file)) if request.config.file else request.config,
            paths=[path_to(path) for path in self._named()],
            baseline=request.baseline and path_to(request.baseline),
        )

    def _session_in_copy(self, request: Request) -> Session:
        boundary = Boundary.around(request.paths, exclude=request.config.exclude)
        return self._session._replace(options=self._options, boundary=boundary)


def _inputs(session: Session, request: Request, releases: Sequence[Release]) -> Iterator[str | Path]:
    """What a search of the named folders may not come upon."""
    yield from filter(None, (request.config.file, request.baseline, request.config.baseline))
    yield from (path for entry in request.config.charts for path in entry.values)
    for release in releases:
        yield from release.read_from
        for value in release.values:
            if value.flag == "--values":
                yield value.argument
            elif value.flag == "--set-file":
                yield from (file for pair in values.pairs_in(value.argument) for file in values.files_in(pair))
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
