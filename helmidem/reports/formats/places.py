"""Where in a repository a finding or a failure belongs."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from helmidem.model.findings import Finding, Location
from helmidem.model.release import Release
from helmidem.model.report import ReleaseReport
from helmidem.reports import phrases
from helmidem.support.boundary import repository_root


def of_finding(release: Release, finding: Finding) -> Location:
    candidates = [finding.anchor]
    if cause := finding.cause:
        lines = filter(None, [cause.via, Location(cause.file, cause.line)])
        candidates += [Location(phrases.path_of(release, file), line) for file, line in lines]
    return _first_on_disk(candidates, release)


def of_failure(report: ReleaseReport) -> Location:
    """The template that Helm's message names, if it is the chart's own."""
    named = re.findall(r"[\s(][^\s(/]+/((?:charts/[^\s/]+/)*templates/[^\s:]+)(?::(\d+))?", f" {report.error}")
    candidates = [Location(phrases.path_of(report.release, file), int(line or 1)) for file, line in named]
    return _first_on_disk(candidates, report.release)


def _first_on_disk(candidates: Iterable[Location | None], release: Release) -> Location:
    """The first place that CI systems can show: in a file of the repository, and not inside an archive."""
    if release.origin:
        whole = Location(release.origin.file, release.origin.line)
    else:
        chart = Path(release.path or release.chart)
        whole = Location(str(chart / "Chart.yaml" if (chart / "Chart.yaml").is_file() else chart), 1)
    current = (place for place in candidates if place and not release.is_pinned(place.file))
    on_disk = (place for place in current if os.path.isfile(place.file))  # noqa: PTH113 (never raises)
    return in_repository(next(on_disk, whole))


def in_repository(place: Location) -> Location:
    """The same place, with a path from the repository's root."""
    file = place.file
    if os.path.lexists(file):
        full = Path(file).resolve()
        file = os.path.relpath(full, repository_root(Path.cwd()) or repository_root(full) or Path.cwd())
    return Location(file, max(place.line, 1))
