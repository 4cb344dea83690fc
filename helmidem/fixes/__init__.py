"""Ways out: values that are proven to hold a release still, template changes, and rules for Argo CD.

The search is a third of the package, so it is imported only for a release that needs it.
"""

from collections.abc import Collection, Sequence

from helmidem.analysis.assess import Assessment
from helmidem.charts.tree import Chart
from helmidem.model import Finding, Release
from helmidem.model.remedy import Remedy, SettingPath
from helmidem.templates.template_set import TemplateSet


def remedy(
    assessment: Assessment, findings: Sequence[Finding], *, search: bool, keep: Collection[SettingPath] = ()
) -> Remedy:
    """The ways out of these findings, which have been through triage.

    No fix changes a value in `keep` unless it puts something in its place.
    """
    if not findings:
        return Remedy()
    if search and not all(finding.ignored for finding in findings):
        from helmidem.fixes.remedies import find_remedy

        return find_remedy(assessment, findings, keep)
    from helmidem.fixes.argo import suggest_rules

    advice = suggest_rules(assessment, findings)
    return Remedy(ignore_differences=advice.rules, notes=advice.notes)


def with_flag_to_pass(reason: str, chart: Chart, release: Release) -> str:
    """Helm's reason for not rendering a chart, and the flag that gives the value which the chart asks for."""
    from helmidem.fixes import missing

    return missing.with_flag_to_pass(reason, TemplateSet(chart, release))
