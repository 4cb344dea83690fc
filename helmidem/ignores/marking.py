"""Marks the findings that do not count. Every kind of ignore is applied here, and nowhere else."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from helmidem.checks.assess import Assessment
from helmidem.checks.deployers import reader_of
from helmidem.ignores.application_rules import ApplicationRules
from helmidem.ignores.drift_rules import DriftRules
from helmidem.ignores.rule_review import RuleReview
from helmidem.model.findings import Finding
from helmidem.model.release import Release
from helmidem.support.values import dig

# An inline comment, the configuration or the baseline. It returns the finding as it is, or with `ignored` set.
Ignore = Callable[[Release, Finding], Finding]


class MarkedFindings(NamedTuple):
    """A release's findings with the ignored ones marked, and notes on the ignores themselves."""

    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()


def apply_ignores(assessment: Assessment, ignores: Sequence[Ignore]) -> MarkedFindings:
    """Apply the deployer's own rules first, since they change verdicts, and then what the user accepts."""
    release = assessment.subject.release
    findings = _after_drift_rules(assessment)
    rules = rules_of_application(assessment)
    if not rules:
        return MarkedFindings(suppress(release, findings, ignores))
    review = RuleReview(rules, findings)
    suppressed = suppress(release, [*map(rules.judged, findings), *review.faults], ignores)
    return MarkedFindings(tuple(map(rules.narrowed, suppressed)), tuple(review.notes))


def rules_of_application(assessment: Assessment) -> ApplicationRules | None:
    """The `ignoreDifferences` of the Application that the release was read from, if it has any."""
    release = assessment.subject.release
    argo_cd = reader_of("ignoreDifferences", release)
    origin = release.origin
    if not (argo_cd and origin and (origin.ignore_differences or origin.global_ignore_differences)):
        return None
    return ApplicationRules(assessment, origin, argo_cd)


def _after_drift_rules(assessment: Assessment) -> Sequence[Finding]:
    release = assessment.subject.release
    flux, listed = reader_of("driftDetection", release), dig(release.deployer_settings.drift_detection, "ignore")
    if not (flux and assessment.findings and isinstance(listed, list)):
        return assessment.findings
    return list(map(DriftRules(assessment, listed, flux).judged, assessment.findings))


def suppress(release: Release, findings: Sequence[Finding], ignores: Sequence[Ignore]) -> tuple[Finding, ...]:
    """Mark each finding with the reason of the first of `ignores` that matches it."""
    suppressed = []
    for finding in findings:
        for ignore in ignores:
            if not finding.ignored:
                finding = ignore(release, finding)
        suppressed.append(finding)
    return tuple(suppressed)
