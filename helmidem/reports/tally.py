"""A report in numbers."""

from collections import Counter
from typing import NamedTuple

from helmidem.deployers import DEPLOYERS, VERDICTS, worst
from helmidem.model import ReleaseReport, Report

# Worst first.
STATES = {
    "unchecked": "could not be checked",
    "unstable": "not idempotent",
    "partial": "checked in part",
    "ignored": "only ignored findings",
    "stable": "no finding",
    "skipped": "skipped",
}


def state(report: ReleaseReport) -> str:
    """Its status, but for a release in which all that is wrong has been accepted."""
    if report.status == "error" and not report.error_accepted:
        return "unchecked"
    if not all(finding.ignored for finding in report.findings):
        return "unstable"
    return {"error": "partial", "unstable": "ignored"}.get(report.status, report.status)


def worst_first(report: Report) -> list[ReleaseReport]:
    def rank(release: ReleaseReport) -> tuple[int, int]:
        return list(STATES).index(state(release)), -list(VERDICTS).index(worst(release.verdicts.values()))

    return sorted(report.releases, key=rank)


def deployers_in(report: Report) -> list[str]:
    """Those that any of its releases is judged for."""
    return [name for name in DEPLOYERS if any(name in release.verdicts for release in report.releases)]


class Tally(NamedTuple):
    """The counts that the Action gives as its outputs."""

    releases: int
    unstable: int  # releases with a finding that is not ignored
    unchecked: int
    errors: int
    warnings: int
    ignored: int

    @classmethod
    def of(cls, report: Report) -> "Tally":
        states = Counter(map(state, report.releases))
        findings = (finding for release in report.releases for finding in release.findings)
        kinds = Counter("ignored" if finding.ignored else finding.severity for finding in findings)
        return cls(
            releases=len(report.releases),
            unstable=states["unstable"],
            unchecked=states["unchecked"],
            errors=kinds["error"],
            warnings=kinds["warning"],
            ignored=kinds["ignored"],
        )
