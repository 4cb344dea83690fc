"""Which findings count: every kind of ignore is applied here, and nowhere else."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.deployers import reader_of
from helmidem.model import Finding, Release
from helmidem.values import dig

if TYPE_CHECKING:
    from helmidem.triage.application_rules import ApplicationRules

# An inline comment, the configuration or the baseline. It returns the finding as it is, or with `ignored` set.
Ignore = Callable[[Release, Finding], Finding]


class Triaged(NamedTuple):
    """A release's findings with the ignored ones marked, and notes on the ignores themselves."""

    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()


def triage(assessment: Assessment, ignores: Sequence[Ignore]) -> Triaged:
    """The deployer's own rules first, since they change verdicts; then what the user accepts."""
    release = assessment.subject.release
    findings = _after_drift_rules(assessment)
    rules = rules_of_application(assessment)
    if not rules:
        return Triaged(suppress(release, findings, ignores))
    from helmidem.triage.rule_review import RuleReview

    review = RuleReview(rules, findings)
    suppressed = suppress(release, [*map(rules.judged, findings), *review.faults], ignores)
    return Triaged(tuple(map(rules.narrowed, suppressed)), tuple(review.notes))


def rules_of_application(assessment: Assessment) -> "ApplicationRules | None":
    """None unless the release was read from an Application that has rules."""
    release = assessment.subject.release
    argo_cd = reader_of("ignoreDifferences", release)
    if not (argo_cd and release.origin and release.origin.ignore_differences):
        return None
    from helmidem.triage.application_rules import ApplicationRules  # a bare chart does not pay for the import

    return ApplicationRules(assessment, release.origin, argo_cd)


def _after_drift_rules(assessment: Assessment) -> Sequence[Finding]:
    release = assessment.subject.release
    flux, listed = reader_of("driftDetection", release), dig(release.deployer_settings.drift_detection, "ignore")
    if not (flux and assessment.findings and isinstance(listed, list)):
        return assessment.findings
    from helmidem.triage.drift_rules import DriftRules

    return list(map(DriftRules(assessment, listed, flux).judged, assessment.findings))


def suppress(release: Release, findings: Sequence[Finding], ignores: Sequence[Ignore]) -> tuple[Finding, ...]:
    """Each finding, after the first of `ignores` that takes it."""
    suppressed = []
    for finding in findings:
        for ignore in ignores:
            if not finding.ignored:
                finding = ignore(release, finding)
        suppressed.append(finding)
    return tuple(suppressed)
