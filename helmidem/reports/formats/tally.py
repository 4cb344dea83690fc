"""Counts and ranks the releases of a report."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from helmidem.checks.deployers import DEPLOYERS, VERDICTS, worst
from helmidem.model.findings import Finding
from helmidem.model.options import FailOn
from helmidem.model.report import ReleaseReport, Report
from helmidem.support.wording import counted

# Worst first.
STATES = {
    "unchecked": "could not be checked",
    "unstable": "not idempotent",
    "partial": "checked in part",
    "ignored": "with only ignored findings",
    "stable": "stable",
    "skipped": "skipped",
}


def open_findings(report: ReleaseReport) -> list[Finding]:
    return [finding for finding in report.findings if not finding.ignored]


def fails(report: ReleaseReport, fail_on: FailOn) -> bool:
    """Whether the release fails the run. With "never", whether it would by default."""
    return bool(Report(helm="", releases=(report,)).exit_status("error" if fail_on == "never" else fail_on))


def state(report: ReleaseReport) -> str:
    """The release's key in `STATES`: its status, unless all that is wrong with it has been accepted."""
    if report.status == "error" and not report.error_accepted:
        return "unchecked"
    if open_findings(report):
        return "unstable"
    return {"error": "partial", "unstable": "ignored"}.get(report.status, report.status)


def worst_first(report: Report) -> list[ReleaseReport]:
    def rank(release: ReleaseReport) -> tuple[int, int]:
        return list(STATES).index(state(release)), -list(VERDICTS).index(worst(release.verdicts.values()))

    return sorted(report.releases, key=rank)


def by_chart(releases: Iterable[ReleaseReport]) -> list[list[ReleaseReport]]:
    """The releases of each version of each chart."""
    groups = defaultdict(list)
    for report in releases:
        groups[report.release.chart, report.chart_version].append(report)
    return list(groups.values())


def in_words(report: Report) -> str:
    """The totals, as in "3 releases: 1 not idempotent, 2 stable; 1 place not checked"."""
    states = Counter(map(state, worst_first(report)))
    counts = ", ".join(f"{count} {STATES[name]}" for name, count in states.items())
    words = f"{counted(len(report.releases), 'release')}: {counts}" if counts else "no release was checked"
    if not report.passed_over:
        return words if counts else "nothing to check"
    words += f"; {counted(len(report.passed_over), 'place')} not checked"
    failing = sum(map(report.fails_on, report.passed_over))
    return f"{words} ({failing} failing the run)" if failing else words


def deployers_in(report: Report) -> list[str]:
    """The deployers that any of the report's releases is judged for."""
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
            unchecked=states["unchecked"] + sum(map(report.fails_on, report.passed_over)),
            errors=kinds["error"],
            warnings=kinds["warning"],
            ignored=kinds["ignored"],
        )
