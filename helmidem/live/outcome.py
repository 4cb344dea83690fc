"""A release's outcome, put together from what its chart, its deployer's records and its objects show."""

from collections.abc import Sequence
from dataclasses import replace

from helmidem.live.drift.findings import Drift
from helmidem.live.fields import accounts_for
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.outcome import Outcome
from helmidem.model.values_fix import ValuesFix


def combined_outcome(
    of_chart: Outcome, symptoms: Sequence[Finding], drift: Drift, gaps: Sequence[Gap], notes: Sequence[str]
) -> Outcome:
    """Join the parts. `symptoms` are what the deployer's records show, such as churn, and `drift` has their causes."""
    remedy = of_chart.remedy
    return Outcome(
        release=replace(of_chart.release, unresolved=()),
        chart_version=of_chart.chart_version,
        findings=(*symptoms, *drift.findings),
        notes=(*notes, *drift.notes, *of_chart.notes),
        unchecked=tuple(dict.fromkeys(gaps)),
        remedy=remedy._replace(
            fix=remedy.fix and _with_symptoms(remedy.fix, symptoms, drift.findings, gaps),
            ignore_differences=(*remedy.ignore_differences, *drift.argocd_rules),
        ),
    )


def _with_symptoms(
    fix: ValuesFix, symptoms: Sequence[Finding], causes: Sequence[Finding], gaps: Sequence[Gap]
) -> ValuesFix:
    """Count a symptom as stopped if each of its fields has a cause: only those causes can then remain."""
    standing = [cause for cause in causes if not cause.ignored]
    explained = {
        symptom.id
        for symptom in symptoms
        if symptom.fields and all(accounts_for(standing, field) for field in symptom.fields)
    }
    return replace(
        fix,
        stops=fix.stops | explained,
        unchecked=(*fix.unchecked, *gaps),
        alternatives=tuple(_with_symptoms(other, symptoms, causes, gaps) for other in fix.alternatives),
    )
