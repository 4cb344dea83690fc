"""What the formats say of the places that were not checked, and of how to go on."""

from typing import NamedTuple

from helmidem.model.findings import Location
from helmidem.model.release import PassedOver
from helmidem.model.report import Report
from helmidem.reports.gap_words import gap_in_words

WAY_ON = (
    "To pass without checking it, list its path under `exclude` or `accept-partial` in .helmidem.yaml, "
    "or record it with --write-baseline FILE."
)


class Remark(NamedTuple):
    """One place that was not checked, in words."""

    place: Location
    label: str  # what it means for the run
    reason: str
    fails: bool
    is_accepted: bool

    @property
    def in_one_line(self) -> str:
        return f"{self.label}: {self.place.file}:{self.place.line}: {self.reason}"


def remarks(report: Report) -> list[Remark]:
    """A remark for each place that was not checked. Those that fail the run come first."""
    found = [
        Remark(
            Location(entry.file, entry.line),
            _label(entry),
            gap_in_words(entry.gap),
            report.fails_on(entry),
            bool(entry.accepted),
        )
        for entry in report.passed_over
    ]
    return sorted(found, key=lambda remark: not remark.fails)


def _label(entry: PassedOver) -> str:
    if entry.accepted:
        return f"not checked, and accepted ({entry.accepted})"
    return "deployed, and not checked" if entry.deploys else "not checked"


def way_on(report: Report) -> str:
    """How to accept what fails the run for not being checked, or "" if there is nothing to accept."""
    is_of_a_cluster = any(checked.release.kubectl for checked in report.releases)  # it has no paths to list
    in_part = any(checked.is_partial and not checked.error_accepted for checked in report.releases)
    return WAY_ON if (in_part or any(map(report.fails_on, report.passed_over))) and not is_of_a_cluster else ""
