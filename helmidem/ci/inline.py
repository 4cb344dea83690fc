"""`helmidem: ignore REASON` or `helmidem: ignore[DEPLOYER, ...] REASON`, in a comment on or above a line."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.load import load
from helmidem.checks.deployers import DEPLOYERS
from helmidem.ci.scope import CheckedScope, real_path, within
from helmidem.ignores.acceptance import Acceptance, accept, is_judged
from helmidem.model.findings import Finding, Location
from helmidem.model.release import Release
from helmidem.reports import phrases
from helmidem.support.errors import HelmidemError

_SIGN = b"helmidem:"
_WORDS = r"helmidem:[ \t]*ignore(?![\w-])"
_COMMENT = re.compile(
    rf"\{{\{{(?:-\s)?/\*\s*{_WORDS}(?P<template>(?s:.*?))\*/(?:\s-)?\}}\}}|(?<!\S)#[ \t]*{_WORDS}(?P<yaml>.*)"
)
_DEPLOYERS = re.compile(r"\[([^\]]*)\]?:?")
_PLAIN_COMMENT = re.compile(r"\s*(#.*|\{\{(- )?/\*((?!\*/).)*\*/( -)?\}\}\s*)")
_DEPENDENCY_FILES = ("Chart.yaml", "requirements.yaml")


class Comment(NamedTuple):
    """An ignore in a file, and the lines that it speaks of."""

    file: Path
    line: int
    covers: range
    reason: str
    deployers: tuple[str, ...] = ()  # empty: all

    @property
    def fault(self) -> str | None:
        """What the comment lacks, if it ignores nothing as it stands."""
        if not DEPLOYERS.keys() >= set(self.deployers):
            return f"its brackets hold only deployers' names; choose from {', '.join(DEPLOYERS)}"
        return None if self.reason else "it has a reason: `helmidem: ignore REASON`"


class InlineIgnores:
    """The comments in the files of a run. A file is read when a finding first points into it."""

    def __init__(self) -> None:
        self._by_file: dict[Path, list[Comment]] = {}
        self._opened_charts: set[str] = set()

    def suppress(self, release: Release, finding: Finding) -> Finding:
        comments = [comment for comment in self._covering(release, finding) if not comment.fault]
        for_all = [comment for comment in comments if not comment.deployers]
        acceptances = [Acceptance(one.reason, one.deployers, finding.fields) for one in for_all[:1] or comments]
        return accept(release, finding, acceptances)

    def stale(self, scope: CheckedScope) -> Iterator[str]:
        files = (file for report in scope.checked for file in _own_files(report.release))
        comments = dict.fromkeys(comment for file in files if _SIGN in _content(file) for comment in self._in(file))
        if not comments:
            return
        used = {
            comment
            for report in scope.checked
            for finding in report.findings
            for comment in self._covering(report.release, finding)
        }
        maybe_used = [real_path(place) for release in scope.unchecked for place in _places(release)]
        for comment in comments:
            place = f"{os.path.relpath(comment.file)}:{comment.line}"
            is_for_this_run = any(is_judged(comment.deployers, report.release) for report in scope.checked)
            if comment.fault:
                yield f"{place}: this ignore does nothing until {comment.fault}"
            elif is_for_this_run and comment not in used and not within(comment.file, maybe_used):
                yield f"{place}: stale ignore: it matches no finding with the values and deployers of this run"

    def _covering(self, release: Release, finding: Finding) -> Iterator[Comment]:
        for file, line in _lines_of(release, finding):
            file = release.on_disk(file)
            if release.path and not Path(file).is_file():
                self._open_archives(release.on_disk(release.path))
            yield from (comment for comment in self._in(file) if line in comment.covers)

    def _in(self, file: str | Path) -> list[Comment]:
        path = real_path(file)
        if path not in self._by_file:
            self._by_file.setdefault(path, _comments(path, _content(path)))
        return self._by_file[path]

    def _open_archives(self, chart_path: str) -> None:
        """Read the comments inside a packaged chart, so that it keeps the ignores that its folder had."""
        if chart_path in self._opened_charts:
            return
        try:
            charts = list(load(chart_path).walk())
        except HelmidemError:
            charts = []
        for chart in charts:
            for name, content in chart.files.items():
                path = real_path(Path(chart_path, chart.shown, name))
                self._by_file[path] = _comments(path, content)
        self._opened_charts.add(chart_path)


def _lines_of(release: Release, finding: Finding) -> Iterator[Location]:
    if finding.anchor:
        yield finding.anchor
    if cause := finding.cause:
        yield Location(phrases.path_of(release, cause.file), cause.line)
        if cause.via:
            yield Location(phrases.path_of(release, cause.via.file), cause.via.line)


def _places(release: Release) -> list[str]:
    values_files = [value.argument for value in release.values if value.content is not None]
    places = [*filter(None, [release.path]), *release.read_from, *values_files]
    return [place for place in places if not release.is_pinned(place)]


def _own_files(release: Release) -> Iterator[Path]:
    """The files in which the user would write an ignore. Documentation may quote one without meaning it."""
    for place in map(Path, _places(release)):
        if place.suffix != ".tgz":
            yield place
        for folder, subfolders, names in os.walk(place):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            if Path(folder) == place:
                subfolders[:] = [name for name in subfolders if name in ("templates", "files", "charts")]
            yield from (Path(folder, name) for name in sorted(names) if not name.endswith((".md", ".tgz", ".gotmpl")))


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes() if file.is_file() else b""
    except OSError:
        return b""  # it excuses nothing; if the chart needs the file, Helm says so


def _comments(file: Path, content: bytes) -> list[Comment]:
    if _SIGN not in content:
        return []
    text = content.decode("utf-8-sig", errors="replace")
    lines = text.split("\n")
    comments = []
    for found in _COMMENT.finditer(text):
        first, last = (text.count("\n", 0, offset) + 1 for offset in found.span())
        before, after = text[: found.start()].rpartition("\n")[2], text[found.end() :].partition("\n")[0]
        if not (before + after).strip():  # alone on its line, so it speaks of the next
            last += 1
            while last < len(lines) and _PLAIN_COMMENT.fullmatch(lines[last - 1]):
                last += 1
        if file.name in _DEPENDENCY_FILES:
            last = _end_of_entry(lines, last)
        reason, deployers = _reason_and_deployers(found["template"] or found["yaml"] or "")
        comments.append(Comment(file, first, range(first, last + 1), reason, deployers))
    return comments


def _reason_and_deployers(words: str) -> tuple[str, tuple[str, ...]]:
    """Split what follows `ignore`. After a space, brackets may open a reason, as in "ignore [OPS-12] on purpose"."""
    deployers: tuple[str, ...] = ()
    if limit := _DEPLOYERS.match(words.lstrip()):
        names = tuple(re.split(r"[\s,]+", limit[1].strip()))
        if words.startswith("[") or DEPLOYERS.keys() & names:
            deployers, words = names, words.lstrip()[limit.end() :]
    return " ".join(words.removeprefix(":").split()), deployers


def _end_of_entry(lines: list[str], line: int) -> int:
    """The last line of the dependency that starts at `line`. A finding may point at any of them, such as its alias."""
    if line <= len(lines) and (dash := re.match(r" *- ", lines[line - 1])):
        while line < len(lines) and lines[line].startswith(" " * dash.end()):
            line += 1
    return line
