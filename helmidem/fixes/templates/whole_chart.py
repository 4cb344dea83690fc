"""For `fix --templates`: one change to a chart for all of its findings."""

from collections.abc import Mapping
from typing import NamedTuple

from helmidem.analysis.assess import Assessment, assess
from helmidem.charts.tree import Chart
from helmidem.deployers import deployers_of, worst
from helmidem.fixes.applied.ways_out import template_edits
from helmidem.fixes.handover import as_fix
from helmidem.fixes.search import Search
from helmidem.fixes.templates.edits import Patch, TemplateEdit, changed_files
from helmidem.fixes.templates.helpers import STORE_FILE
from helmidem.fixes.templates.planning import Planner
from helmidem.fixes.templates.proof import Proven, prove, rotates_a_secret, with_values
from helmidem.helm.program import Helm
from helmidem.model import Finding, Release, Verdict
from helmidem.model.edits import FileEdit
from helmidem.model.values_fix import ValuesFix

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
        proven = _patch_once(current)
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


def _patch_once(assessment: Assessment) -> Proven:
    for_applied = {
        finding.id: [Patch(edits=tuple(TemplateEdit(*edit) for edit in template_edits(assessment, finding)))]
        for finding in assessment.findings
        if finding.category == "cluster"
    }
    if not (assessment.investigation and assessment.culprits):
        return prove(assessment, for_applied)
    planner, culprits = Planner(assessment), assessment.culprits
    refusals = {name: culprit for name, culprit in culprits.items() if culprit.refusal}
    if assessment.investigation.observed.refused_by_helm:  # what upgrades do cannot be seen before that is lifted
        return prove(assessment, {name: planner.patches_for(refusals[name], needs_a_value=False) for name in refusals})
    solution = Search(assessment, set(), ()).best()
    candidates = for_applied | {
        name: planner.patches_for(culprit, needs_a_value=name in solution.proof.culprits)
        for name, culprit in culprits.items()
        if name not in refusals
    }
    proven = prove(assessment, candidates)
    storing = {
        name for name, patch in proven.patches.items() if _uses_the_store(patch)
    } - solution.proof.culprits.keys()
    if storing and _store_moves(proven.assessment, as_fix(assessment, solution)):
        return prove(assessment, {name: patches for name, patches in candidates.items() if name not in storing})
    return proven


def _uses_the_store(patch: Patch) -> bool:
    return any(new.file.endswith(STORE_FILE) for new in patch.new_files)


def _store_moves(patched: Assessment, fix: ValuesFix) -> bool:
    """Those who hold the release still with values must not get a new Secret that moves."""
    subject = patched.subject
    fixed = assess(subject.helm, subject.chart, with_values(subject.release, fix.values), as_proof=True)
    moves = fixed.investigation.observed.offline.values() if fixed.investigation else ()
    return any(move.difference.resource.source.endswith(STORE_FILE) for move in moves)


def _values_for(assessment: Assessment) -> ValuesFix | None:
    solution = Search(assessment, set(), ()).best() if assessment.culprits else None
    return as_fix(assessment, solution) if solution and solution.settings else None
