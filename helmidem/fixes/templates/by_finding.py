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
    diffs = _diffs(assessment.subject.chart, proven)
    found = {}
    for finding, patches in candidates.items():
        if patch := proven.get(finding):
            found[finding] = TemplateAdvice((*patch.advice, *patch.cautions), diffs.get(finding))
        elif patches:
            found[finding] = TemplateAdvice(patches[-1].advice)
    return found


def _diffs(chart: Chart, patches: Mapping[str, Patch]) -> dict[str, str]:
    """Findings whose patches change the same file get one diff, so that the diffs apply in any order."""
    groups: list[set[str]] = []
    for finding, patch in patches.items():
        sharing = [group for group in groups if any(patch.files & patches[other].files for other in group)]
        groups = [*(group for group in groups if group not in sharing), {finding}.union(*sharing)]
    diffs: dict[str, str] = {}
    for group in groups:
        together = [patch for finding, patch in patches.items() if finding in group]
        diff = diff_of(changed_files(chart, patched(chart, together)))
        if max(map(len, diff.splitlines())) <= _LONGEST_LINE:
            diffs |= dict.fromkeys(group, diff.decode(errors="surrogateescape"))
    return diffs
