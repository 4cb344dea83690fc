"""`helmidem: ignore REASON`, in a comment on or above the line that it excuses."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from helmidem.charts.load import load
from helmidem.errors import HelmidemError
from helmidem.gate.scope import CheckedScope, real, within
from helmidem.model import Finding, Location, Release
from helmidem.reports import phrases

_WORDS = r"helmidem:[ \t]*ignore(?![\w-]):?"
_COMMENT = re.compile(
    rf"\{{\{{(?:-\s)?/\*\s*{_WORDS}(?P<template>(?s:.*?))\*/(?:\s-)?\}}\}}|(?<!\S)#[ \t]*{_WORDS}(?P<yaml>.*)"
)
_PLAIN_COMMENT = re.compile(r"\s*(#.*|\{\{(- )?/\*((?!\*/).)*\*/( -)?\}\}\s*)")
_DEPENDENCY_FILES = ("Chart.yaml", "requirements.yaml")


class Comment(NamedTuple):
    file: Path
    line: int
    covers: range
    reason: str


class InlineIgnores:
    def __init__(self) -> None:
        self._by_file: dict[Path, list[Comment]] = {}
        self._opened_charts: set[str] = set()

    def suppress(self, release: Release, finding: Finding) -> Finding:
        reasons = (comment.reason for comment in self._covering(release, finding) if comment.reason)
        return replace(finding, ignored=next(reasons, None))

    def stale(self, scope: CheckedScope) -> Iterator[str]:
        comments = dict.fromkeys(
            comment for report in scope.checked for file in _own_files(report.release) for comment in self._in(file)
        )
        if not comments:
            return
        used = {
            comment
            for report in scope.checked
            for finding in report.findings
            for comment in self._covering(report.release, finding)
        }
        maybe_used = [real(place) for release in scope.unchecked for place in _places(release)]
        for comment in comments:
            place = f"{os.path.relpath(comment.file)}:{comment.line}"
            if not comment.reason:
                yield f"{place}: this ignore does nothing until it has a reason: `helmidem: ignore REASON`"
            elif comment not in used and not within(comment.file, maybe_used):
                yield f"{place}: stale ignore: it matches no finding with the values and deployers of this run"

    def _covering(self, release: Release, finding: Finding) -> Iterator[Comment]:
        for file, line in _lines_of(release, finding):
            if release.path and not Path(file).is_file():
                self._open_archives(release.path)
            yield from (comment for comment in self._in(file) if line in comment.covers)

    def _in(self, file: str | Path) -> list[Comment]:
        path = real(file)
        if path not in self._by_file:
            try:
                content = path.read_bytes() if path.is_file() else b""
            except OSError:
                content = b""  # it excuses nothing; if the chart needs the file, Helm says so
            self._by_file.setdefault(path, _comments(path, content))
        return self._by_file[path]

    def _open_archives(self, chart_path: str) -> None:
        """So that a packaged chart keeps the ignores that its folder had."""
        if chart_path in self._opened_charts:
            return
        try:
            charts = list(load(chart_path).walk())
        except HelmidemError:
            charts = []
        for chart in charts:
            for name, content in chart.files.items():
                path = real(Path(chart_path, chart.shown, name))
                self._by_file[path] = _comments(path, content)
        self._opened_charts.add(chart_path)


def _lines_of(release: Release, finding: Finding) -> Iterator[Location]:
    if finding.anchor:
        yield finding.anchor
    if cause := finding.cause:
        for file, line in [cause[:2], *([cause.via] if cause.via else [])]:
            yield Location(phrases.path_of(release, file), line)


def _places(release: Release) -> list[str]:
    values_files = [value.argument for value in release.values if value.content is not None]
    return [*filter(None, [release.path]), *release.read_from, *values_files]


def _own_files(release: Release) -> Iterator[Path]:
    """Where the user would write an ignore. Documentation may quote one without meaning it."""
    for place in map(Path, _places(release)):
        if place.suffix != ".tgz":
            yield place
        for folder, subfolders, names in os.walk(place):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
            if Path(folder) == place:
                subfolders[:] = [name for name in subfolders if name in ("templates", "files", "charts")]
            yield from (Path(folder, name) for name in sorted(names) if not name.endswith((".md", ".tgz", ".gotmpl")))


def _comments(file: Path, content: bytes) -> list[Comment]:
    if b"helmidem:" not in content:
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
        reason = " ".join((found["template"] or found["yaml"] or "").split())
        comments.append(Comment(file, first, range(first, last + 1), reason))
    return comments


def _end_of_entry(lines: list[str], line: int) -> int:
    """A comment at the head of a dependency is for all of its lines, since the finding may point at its alias."""
    if line <= len(lines) and (dash := re.match(r" *- ", lines[line - 1])):
        while line < len(lines) and lines[line].startswith(" " * dash.end()):
            line += 1
    return line
