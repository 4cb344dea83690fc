"""The one loop for patches: propose the best for each finding, prove them together, and drop those that fail."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from helmidem.checks.assess import Assessment
from helmidem.fixes.proof import Proof, Rejection, ReleaseChange, prove, trial_render
from helmidem.fixes.search_loop import TryNext, first_that_works
from helmidem.fixes.settings import tree_of
from helmidem.fixes.templates import acceptance
from helmidem.fixes.templates.chart_patch import ChartPatch, patched
from helmidem.model.findings import Finding
from helmidem.model.values_fix import Setting
from helmidem.support.redact import redact

log = logging.getLogger(__name__)

_MOST_ATTEMPTS = 4
_USERS_OWN = "brought-by-the-user"  # how the texts start that a proof sets the new values to

Chosen = dict[str, ChartPatch]  # by the id of a finding


class ProvenPatches(NamedTuple):
    """The patches that work, and the assessment of the chart with all of them."""

    patches: Chosen
    assessment: Assessment


def proven_patches(before: Assessment, candidates: Mapping[str, Sequence[ChartPatch]]) -> ProvenPatches:
    """Prove a patch for as many findings as possible. Where a finding's best patch fails, its next takes that place."""
    failed: list[ChartPatch] = []

    def next_choice() -> list[Chosen]:
        chosen = _best_that_fit_together(candidates, failed)
        return [chosen] if chosen else []

    def attempt(chosen: Chosen) -> ProvenPatches | TryNext:
        faults = (found.finding for found in before.unsettled if found.finding.id in chosen)
        meant = [label for finding in faults for label in _objects_of(finding)]
        proof = prove(before, ReleaseChange(chart=patched(before.subject.chart, chosen.values()), meant=meant))
        reasons = _reasons_to_drop(before, proof, chosen)
        if isinstance(proof, Proof) and not reasons:
            return ProvenPatches(chosen, proof.after)
        for finding, reason in reasons.items():
            log.debug("rejected a patch for %s: %s", finding, redact(reason, before.subject.release))
            failed.append(chosen[finding])
        return TryNext(next_choice())

    return first_that_works(next_choice(), attempt, _MOST_ATTEMPTS) or ProvenPatches({}, before)


def _best_that_fit_together(candidates: Mapping[str, Sequence[ChartPatch]], failed: Sequence[ChartPatch]) -> Chosen:
    """Findings that share their edits, such as a certificate and its CA, have them or lack them together."""
    failed_edits = [patch.edits for patch in failed]
    chosen: Chosen = {}
    for finding, patches in candidates.items():
        best = next((patch for patch in patches if patch.edits and patch.edits not in failed_edits), None)
        if best and not any(map(best.clashes_with, chosen.values())):
            chosen[finding] = best
    return chosen


def _reasons_to_drop(before: Assessment, proof: Proof | Rejection, chosen: Chosen) -> dict[str, str]:
    """Say for each patch that fails in this proof why it does."""
    if isinstance(proof, Rejection):
        return dict.fromkeys(_blamed(before, chosen, proof) or chosen, proof.reason)
    if side_effect := acceptance.side_effect(proof):
        return dict.fromkeys(chosen, side_effect)
    with_new_values = _proof_with_new_values(proof, chosen)
    reasons = {
        finding: acceptance.what_is_left(finding, patch, proof, with_new_values) for finding, patch in chosen.items()
    }
    return {finding: reason for finding, reason in reasons.items() if reason}


def _blamed(before: Assessment, chosen: Chosen, rejection: Rejection) -> list[str]:
    """Find the patches that Helm refuses by themselves, or that are for the object which comes to harm."""
    if rejection.after is None and len(chosen) > 1:
        charts = {finding: patched(before.subject.chart, [patch]) for finding, patch in chosen.items()}
        return [finding for finding, chart in charts.items() if not trial_render(before, ReleaseChange(chart=chart))]
    harmed = rejection.harm and f"{rejection.harm.object_kind}/{rejection.harm.name}"
    return [finding.id for finding in before.findings if finding.id in chosen and harmed in _objects_of(finding)]


def _objects_of(finding: Finding) -> list[str]:
    return [f"{field.kind}/{field.name}" for field in finding.fields]


def _proof_with_new_values(proof: Proof, chosen: Chosen) -> Proof | Rejection:
    """Prove the patched chart for a user who sets each value that the patches add."""
    new_values = dict.fromkeys(value for patch in chosen.values() for value in patch.new_values)
    paths = [
        ((*mount.values_at, *value.path), value.role)
        for value in new_values
        for mount in proof.before.templates.mounts
        if mount.chart.shown == value.folder
    ]
    settings = [Setting(path, f"{_USERS_OWN}-{index:03}", role) for index, (path, role) in enumerate(paths)]
    return prove(proof.after, ReleaseChange(tree_of(settings, {}), settings=settings)) if settings else proof
