"""For `fix --templates`: one change to a chart for all of its findings."""

from typing import NamedTuple

from helmidem.chart.tree import Chart
from helmidem.checks.assess import Assessment, assess
from helmidem.fixes.proof import ReleaseChange, prove
from helmidem.fixes.templates.acceptance import refuses_upgrades, rotates_a_secret
from helmidem.fixes.templates.candidates import PatchCandidates
from helmidem.fixes.templates.chart_patch import STORE_FILE, ChartPatch, changed_files
from helmidem.fixes.templates.kept_texts import changed_by
from helmidem.fixes.templates.patcher import ProvenPatches, proven_patches
from helmidem.fixes.values.search import ValuesSearch
from helmidem.fixes.values.to_fix import as_fix
from helmidem.model.edits import FileEdit
from helmidem.model.release import Release
from helmidem.model.values_fix import ValuesFix
from helmidem.tools.helm import Helm

_MOST_ROUNDS = 3  # a patch can uncover more, as a lifted refusal does


class PatchedChart(NamedTuple):
    """A chart's changed files, and what its users must still do."""

    files: tuple[FileEdit, ...]  # with paths from the chart's folder
    fix: ValuesFix | None  # the values that stop what is left
    cautions: tuple[str, ...]


def patch_chart(helm: Helm, chart: Chart, release: Release) -> PatchedChart:
    """Patch all that can be proven, in a copy. Raises ProgramError if the chart does not render."""
    original = assess(helm, chart, release, as_proof=True)
    current, made = original, ChartPatch()
    lifted_a_refusal = False
    for _ in range(_MOST_ROUNDS):
        proven = _patch_once(current)
        if not proven.patches:
            break
        lifted_a_refusal |= any(current.culprits[name].refusal for name in proven.patches if name in current.culprits)
        current, made = proven.assessment, sum(proven.patches.values(), made)
    if lifted_a_refusal and rotates_a_secret(current):  # the refusal was all that kept that password
        current, made = original, ChartPatch()
    files = changed_files(chart, current.subject.chart)
    return PatchedChart(tuple(files), _values_for(current), tuple(dict.fromkeys(made.cautions)))


def _patch_once(assessment: Assessment) -> ProvenPatches:
    source, culprits = PatchCandidates(assessment), assessment.culprits
    refusals = [finding for finding, culprit in culprits.items() if culprit.refusal]
    if refuses_upgrades(assessment):  # what upgrades do cannot be seen before that is lifted
        return proven_patches(assessment, {name: source.for_finding(name, needs_a_value=False) for name in refusals})
    fix = _values_for(assessment)
    has_values = fix.stops if fix else frozenset()
    findings = [*(found.finding.id for found in assessment.unsettled), *culprits]
    candidates = {
        name: source.for_finding(name, needs_a_value=name not in has_values)
        for name in findings
        if name not in refusals
    }
    proven = proven_patches(assessment, candidates)
    storing = {name for name, patch in proven.patches.items() if patch.uses_the_store and name in has_values}
    if fix and storing and _store_changes(proven.assessment, fix):
        return proven_patches(
            assessment, {name: patches for name, patches in candidates.items() if name not in storing}
        )
    return proven


def _store_changes(patched: Assessment, fix: ValuesFix) -> bool:
    """Whether users whose values make the release stable would get a new Secret that changes on every render."""
    fixed = prove(patched, ReleaseChange(fix.values, settings=fix.settings)).after
    return not fixed or any(found.resource.source.endswith(STORE_FILE) for found in changed_by(None, fixed))


def _values_for(assessment: Assessment) -> ValuesFix | None:
    solution = ValuesSearch(assessment, set(), ()).best() if assessment.culprits else None
    return as_fix(assessment, solution) if solution and solution.settings else None
