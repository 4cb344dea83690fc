"""The report, as `helmidem.check` returns it and as each format is made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from helmidem.model.coverage import Coverage
from helmidem.model.findings import Finding, Verdict
from helmidem.model.fix import Fix
from helmidem.model.options import FailOn
from helmidem.model.release import PassedOver, Release

Status = Literal["stable", "unstable", "error", "skipped"]


@dataclass(frozen=True, kw_only=True)
class ReleaseReport:
    """What a report says of one release."""

    release: Release
    status: Status
    error: str | None = None
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    fix: Fix | None = None
    ignore_differences: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
    chart_version: str | None = None
    coverage: Coverage | None = None
    features: tuple["ReleaseReport", ...] = ()  # when exploring: one for each `reached_with`, with its own fix
    error_accepted: str | None = None  # why it fails nothing that the release was checked only in part


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of a run."""

    helm: str
    releases: tuple[ReleaseReport, ...]
    notes: tuple[str, ...] = ()  # about the run as a whole, such as a stale ignore
    passed_over: tuple[PassedOver, ...] = ()
    strict: bool = False  # whether what was passed over fails the run

    def exit_status(self, fail_on: FailOn = "error") -> int:
        """0: nothing at or above `fail_on`. 1: findings. 2: something could not be checked."""
        if any(release.status == "error" and not release.error_accepted for release in self.releases):
            return 2
        if self.strict and self.passed_over:
            return 2
        failing = {"error": ("error",), "warning": ("error", "warning"), "never": ()}[fail_on]
        findings = (finding for release in self.releases for finding in release.findings)
        return int(any(finding.severity in failing and not finding.ignored for finding in findings))
