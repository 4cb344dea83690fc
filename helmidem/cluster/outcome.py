"""One outcome, from what the chart, the deployer's records and the objects show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.cluster.drift.findings import Drift
from helmidem.cluster.fields import accounts_for
from helmidem.model import Finding, Release
from helmidem.model.outcome import Outcome
from helmidem.model.values_fix import ValuesFix


class Gap(NamedTuple):
    """Something that could not be checked."""

    what: str
    accepted: str | None = None  # why it fails nothing


def combined(
    of_chart: Outcome, symptoms: Sequence[Finding], drift: Drift, gaps: Sequence[Gap], notes: Sequence[str]
) -> Outcome:
    """`symptoms` are what the deployer's records show, such as churn. `drift` has the findings that cause them.

    With a gap, a release is never stable. One that is known to be unstable stays so, and the gap is a note.
    """
    findings = (*symptoms, *drift.findings)
    unchecked = tuple(gap.what for gap in gaps)
    remedy = of_chart.remedy
    outcome = Outcome(
        release=replace(of_chart.release, unresolved=(), error=None),
        chart_version=of_chart.chart_version,
        findings=findings,
        notes=(*notes, *drift.notes, *of_chart.notes),
        remedy=remedy._replace(
            fix=remedy.fix and _in_the_cluster(remedy.fix, symptoms, drift.findings, unchecked),
            ignore_differences=(*remedy.ignore_differences, *drift.argocd_rules),
        ),
    )
    if not gaps:
        return outcome
    if all(finding.ignored for finding in findings):
        reasons = [gap.accepted for gap in gaps]
        return replace(outcome, unchecked=unchecked, unchecked_accepted=reasons[0] if all(reasons) else None)
    return replace(
        outcome,
        release=_for_those_it_fails(outcome.release, findings),
        notes=(*outcome.notes, *(f"skipped {what}" for what in unchecked)),
    )


def _in_the_cluster(
    fix: ValuesFix, symptoms: Sequence[Finding], causes: Sequence[Finding], unchecked: tuple[str, ...]
) -> ValuesFix:
    """A symptom with a cause for each of its fields goes with those causes, so only they can remain."""
    standing = [cause for cause in causes if not cause.ignored]
    explained = {
        symptom.id
        for symptom in symptoms
        if symptom.fields and all(accounts_for(standing, field) for field in symptom.fields)
    }
    return replace(
        fix,
        stops=fix.stops | explained,
        unchecked=(*fix.unchecked, *unchecked),
        alternatives=tuple(_in_the_cluster(other, symptoms, causes, unchecked) for other in fix.alternatives),
    )


def _for_those_it_fails(release: Release, findings: Sequence[Finding]) -> Release:
    """What was skipped may fail the other deployers too, so they get no verdict."""
    failed = {name for finding in findings for name, verdict in finding.verdicts.items() if verdict != "stable"}
    return replace(release, deployers=tuple(name for name in release.deployers if name in failed) or release.deployers)
