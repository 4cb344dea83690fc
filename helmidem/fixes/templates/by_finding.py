"""For `check`: what a chart's author can do about each finding that no value stops."""

from collections.abc import Mapping

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.culprit import Culprit
from helmidem.charts.tree import Chart
from helmidem.diffs import diff_of
from helmidem.fixes.templates.edits import Patch, changed_files, patched
from helmidem.fixes.templates.planning import Planner
from helmidem.fixes.templates.proof import prove
from helmidem.model.remedy import TemplateAdvice

_LONGEST_LINE = 2000  # a diff holds each changed line twice


def advice_for_the_author(assessment: Assessment, culprits: Mapping[str, Culprit]) -> dict[str, TemplateAdvice]:
    planner = Planner(assessment)
    # Lifting a refusal is safe only beside the guards that it uncovers, and those take `fix --templates`.
    candidates = {
        finding: planner.patches_for(culprit, needs_a_value=True)
        for finding, culprit in culprits.items()
        if not culprit.refusal
    }
    proven = prove(assessment, candidates).patches
    found = {}
    for finding, patches in candidates.items():
        if patch := proven.get(finding):
            found[finding] = TemplateAdvice((*patch.advice, *patch.cautions), _diff(assessment.subject.chart, patch))
        elif patches:
            found[finding] = TemplateAdvice(patches[-1].advice)
    return found


def _diff(chart: Chart, patch: Patch) -> str | None:
    diff = diff_of(changed_files(chart, patched(chart, [patch])))
    return diff.decode(errors="surrogateescape") if max(map(len, diff.splitlines())) <= _LONGEST_LINE else None
