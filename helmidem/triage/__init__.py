"""Which findings count: every kind of ignore is applied here, and nowhere else."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.model import Finding, Release
from helmidem.triage.application_rules import ApplicationRules

# An inline comment, the configuration or the baseline. It returns the finding as it is, or with `ignored` set.
Ignore = Callable[[Release, Finding], Finding]


class Triaged(NamedTuple):
    """A release's findings with the ignored ones marked, and notes on the ignores themselves."""

    findings: tuple[Finding, ...]
    notes: tuple[str, ...] = ()


def triage(assessment: Assessment, ignores: Sequence[Ignore]) -> Triaged:
    release = assessment.subject.release
    if not (release.origin and release.origin.ignore_differences and "argocd" in release.deployers):
        return Triaged(suppress(release, assessment.findings, ignores))
    rules = ApplicationRules(release, release.origin, assessment.render)
    faults, notes = rules.review(assessment.findings)
    findings = suppress(release, [*map(rules.judged, assessment.findings), *faults], ignores)
    return Triaged(tuple(map(rules.narrowed, findings)), tuple(notes))


def suppress(release: Release, findings: Sequence[Finding], ignores: Sequence[Ignore]) -> tuple[Finding, ...]:
    """Each finding, after the first of `ignores` that takes it."""
    suppressed = []
    for finding in findings:
        for ignore in ignores:
            if not finding.ignored:
                finding = ignore(release, finding)
        suppressed.append(finding)
    return tuple(suppressed)
