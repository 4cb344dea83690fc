"""For `fix --templates`: one change to a chart for all of its findings."""

from collections.abc import Mapping
from typing import NamedTuple

from helmidem.analysis.assess import Assessment, assess
from helmidem.charts.tree import Chart
from helmidem.deployers import deployers_of, worst
from helmidem.fixes.handover import as_fix
from helmidem.fixes.search import Search
from helmidem.fixes.templates.edits import Patch, changed_files
from helmidem.fixes.templates.planning import Planner
from helmidem.fixes.templates.proof import prove, rotates_a_secret
from helmidem.helm.program import Helm
from helmidem.model import Finding, Release, Verdict
from helmidem.model.edits import FileEdit
from helmidem.model.remedy import ValuesFix

_MOST_ROUNDS = 3  # a patch can uncover more, as a lifted refusal does


class ChartPatch(NamedTuple):
    """A chart's changed files, and what the assessment of the changed chart found."""

    files: tuple[FileEdit, ...]  # with paths from the chart's folder
    verdicts: Mapping[str, Verdict]
    left: tuple[Finding, ...]
    fix: ValuesFix | None  # the values that stop what is left
    cautions: tuple[str, ...]


def patch_chart(helm: Helm, chart: Chart, release: Release) -> ChartPatch:
    """Raises ProgramError if the chart does not render."""
    original = assess(helm, chart, release, as_proof=True)
    current, made = original, Patch()
    lifted_a_refusal = False
    for _ in range(_MOST_ROUNDS):
        proven = prove(current, _candidates(current))
        if not proven.patches:
            break
        lifted_a_refusal |= any(current.culprits[name].refusal for name in proven.patches if name in current.culprits)
        current, made = proven.assessment, sum(proven.patches.values(), made)
    if lifted_a_refusal and rotates_a_secret(current):  # the refusal was all that kept that password
        current, made = original, Patch()
    verdicts = {
        deployer.name: worst(finding.verdicts.get(deployer.name, "stable") for finding in current.findings)
        for deployer in deployers_of(release)
    }
    if current.unchecked:
        verdicts = {name: verdict for name, verdict in verdicts.items() if verdict != "stable"}
    files = changed_files(chart, current.subject.chart)
    return ChartPatch(
        tuple(files), verdicts, current.findings, _values_for(current), tuple(dict.fromkeys(made.cautions))
    )


def _candidates(assessment: Assessment) -> dict[str, list[Patch]]:
    if not assessment.investigation:
        return {}
    planner, culprits = Planner(assessment), assessment.culprits
    if assessment.investigation.observed.refused_by_helm:  # what upgrades do cannot be seen before that is lifted
        return {
            name: planner.patches_for(culprit, needs_a_value=False)
            for name, culprit in culprits.items()
            if culprit.refusal
        }
    unstopped = Search(assessment, set(), ()).best().proof.culprits
    return {
        name: planner.patches_for(culprit, needs_a_value=name in unstopped)
        for name, culprit in culprits.items()
        if not culprit.refusal
    }


def _values_for(assessment: Assessment) -> ValuesFix | None:
    solution = Search(assessment, set(), ()).best() if assessment.culprits else None
    return as_fix(assessment, solution) if solution and solution.settings else None
