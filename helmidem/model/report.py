"""The report, as `helmidem.check` returns it and as each format is made from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from helmidem.model.coverage import Coverage
from helmidem.model.findings import Finding, Verdict
from helmidem.model.fix import Fix, Unproven
from helmidem.model.invocation import Invocation
from helmidem.model.options import FailOn
from helmidem.model.preview import ReleasePreview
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
    unproven: tuple[Unproven, ...] = ()  # the JSON report has them under `fix`
    ignore_differences: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
    chart_version: str | None = None
    coverage: Coverage | None = None
    features: tuple["ReleaseReport", ...] = ()  # when exploring: one for each `reached_with`, with its own fix
    preview: ReleasePreview | None = None
    is_partial: bool = False  # its `error` is that it was checked only in part
    error_accepted: str | None = None  # why it fails nothing that the release was checked only in part


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of a run."""

    helm: str
    releases: tuple[ReleaseReport, ...]
    notes: tuple[str, ...] = ()  # about the run as a whole, such as a stale ignore
    since: str | None = None  # in a preview, the revision that the cluster runs
    passed_over: tuple[PassedOver, ...] = ()
    strict: bool = False  # whether what only may deploy a chart fails the run too
    invocation: Invocation = Invocation()  # noqa: RUF009 (it cannot change)

    def fails_on(self, entry: PassedOver) -> bool:
        """Whether this entry of `passed_over` makes the exit status 2."""
        return (entry.deploys or self.strict) and not entry.accepted

    def exit_status(self, fail_on: FailOn = "error") -> int:
        """Return 2 if something was not checked, else 1 for a finding at or above `fail_on`, else 0."""
        if any(release.status == "error" and not release.error_accepted for release in self.releases):
            return 2
        if any(map(self.fails_on, self.passed_over)):
            return 2
        failing = {"error": ("error",), "warning": ("error", "warning"), "never": ()}[fail_on]
        findings = (finding for release in self.releases for finding in release.findings)
        return int(any(finding.severity in failing and not finding.ignored for finding in findings))
