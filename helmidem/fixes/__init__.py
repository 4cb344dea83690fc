"""Ways out: values that are proven to hold a release still, template changes, and rules for Argo CD.

The search is a third of the package, so it is imported only for a release that needs it.
"""

from collections.abc import Sequence

from helmidem.analysis.assess import Assessment
from helmidem.charts.tree import Chart
from helmidem.model import Finding, Release
from helmidem.model.remedy import Remedy
from helmidem.templates.template_set import TemplateSet


def remedy(assessment: Assessment, findings: Sequence[Finding], *, search: bool) -> Remedy:
    """The ways out of these findings, which have been through triage."""
    ignored = {finding.id for finding in findings if finding.ignored}
    if assessment.culprits.keys() <= ignored:
        return Remedy()
    from helmidem.fixes.remedies import find_remedy

    return find_remedy(assessment, ignored, search=search)


def with_flag_to_pass(reason: str, chart: Chart, release: Release) -> str:
    """Helm's reason for not rendering a chart, and the flag that gives the value which the chart asks for."""
    from helmidem.fixes import missing

    return missing.with_flag_to_pass(reason, TemplateSet(chart, release))
