"""The proof of patches: the whole assessment of a patched copy, held against that of the chart as it is."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from helmidem import values
from helmidem.analysis.assess import Assessment, assess
from helmidem.analysis.judging.immutable import changes_data
from helmidem.analysis.tracing.blame import Moves, Spots
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.errors import ProgramError
from helmidem.fixes.templates.edits import Patch, patched
from helmidem.fixes.templates.guards import is_read_back
from helmidem.fixes.templates.helpers import STORE_FILE
from helmidem.manifests import workloads
from helmidem.manifests.compare import Spot, compare
from helmidem.manifests.describe import is_checksum
from helmidem.manifests.render import Render
from helmidem.model import Release, ValueInput
from helmidem.redact import redact

log = logging.getLogger(__name__)

_MOST_ATTEMPTS = 4
_BROUGHT = "brought-by-the-user"


class Proven(NamedTuple):
    """The patches that work, by the id of their finding, and the assessment of the chart with them."""

    patches: dict[str, Patch]
    assessment: Assessment


def prove(original: Assessment, candidates: Mapping[str, list[Patch]]) -> Proven:
    """All are tried in one copy. Where a finding's best patch fails, its next takes that place."""
    waiting = {finding: [patch for patch in patches if patch.edits] for finding, patches in candidates.items()}
    for _ in range(_MOST_ATTEMPTS):
        chosen = _that_fit_together(waiting)
        if not chosen:
            break
        proof, faults = _attempt(original, chosen)
        if proof and not faults:
            return Proven(chosen, proof)
        for finding, fault in faults.items():
            log.debug("rejected a patch for %s: %s", finding, redact(fault, original.subject.release))
            failed = waiting[finding].pop(0)
            # Findings that share an edit, such as a certificate and its CA, have it or lack it together.
            for patches in waiting.values():
                patches[:] = [patch for patch in patches if patch.edits != failed.edits]
    return Proven({}, original)


def _that_fit_together(waiting: Mapping[str, list[Patch]]) -> dict[str, Patch]:
    chosen: dict[str, Patch] = {}
    for finding, patches in waiting.items():
        if patches and not any(patches[0].clashes_with(other) for other in chosen.values()):
            chosen[finding] = patches[0]
    return chosen


def _attempt(original: Assessment, chosen: Mapping[str, Patch]) -> tuple[Assessment | None, dict[str, str]]:
    """The proof, and for each patch that fails in it, why."""
    subject = original.subject
    chart = patched(subject.chart, chosen.values())
    try:
        proof = assess(subject.helm, chart, subject.release, as_proof=True)
        harm = _harm(original, proof, chosen)
        with_new_values = _with_new_values(original, chart, chosen.values())
    except ProgramError as error:
        proof, harm = None, f"the chart does not render: {error}"
    if harm or not proof:
        harmful = {finding: harm or "" for finding, patch in chosen.items() if _harms_alone(original, finding, patch)}
        return None, harmful or dict.fromkeys(chosen, harm or "")
    faults = {
        finding: _still_wrong(finding, patch, original, proof, with_new_values) for finding, patch in chosen.items()
    }
    return proof, {finding: fault for finding, fault in faults.items() if fault}


def _with_new_values(original: Assessment, chart: Chart, patches: Iterable[Patch]) -> Assessment | None:
    settings = [
        values.nest((*mount.values_at, value.name), _BROUGHT)
        for patch in patches
        for value in patch.new_values
        for mount in original.templates.mounts
        if mount.chart.shown == value.folder
    ]
    if not settings:
        return None
    return assess(
        original.subject.helm, chart, with_values(original.subject.release, values.merge(*settings)), as_proof=True
    )


def with_values(release: Release, tree: Mapping[str, object]) -> Release:
    added = ValueInput("--values", "the suggested values", json.dumps(tree).encode())
    return replace(release, values=(*release.values, added))


def _harm(original: Assessment, proof: Assessment, chosen: Mapping[str, Patch]) -> str | None:
    if len(proof.unchecked) > len(original.unchecked):
        return proof.unchecked[-1]
    if other := _other_change(original, proof.render, chosen):
        return f"it also changes {other.label} {other.pointer}"
    known = {finding.id for finding in original.findings}
    if any(finding.category == "cluster" and finding.id not in known for finding in proof.findings):
        return "it brings a fault of the applied objects"
    if _refuses_upgrades(proof) and not _refuses_upgrades(original):
        return "the chart then refuses upgrades"
    return None


def _harms_alone(original: Assessment, finding: str, patch: Patch) -> bool:
    subject = original.subject
    try:
        output = subject.helm.template(subject.release, pack(patched(subject.chart, [patch])))
    except ProgramError:
        return True
    return bool(_other_change(original, Render(subject.release.post_rendered(output)), {finding: patch}))


def _other_change(original: Assessment, render: Render, chosen: Mapping[str, Patch]) -> Spot | None:
    """A field that the patches change although it did not move, and no finding of theirs is about its object."""
    moving = Spots(spot for culprit in original.culprits.values() for spot in culprit.differences)
    renamed = {
        spot.kind for culprit in original.culprits.values() for spot in culprit.differences if spot.change == "identity"
    }
    applied = [finding for finding in original.findings if finding.category == "cluster" and finding.id in chosen]
    mended = {(field.kind, field.name) for finding in applied for field in finding.fields}
    offline = Spots(original.investigation.observed.offline if original.investigation else ())
    for spot, difference in compare(original.render, render).items():
        is_expected = spot.change == "text" or spot.kind in renamed or (spot.kind, spot.name) in mended
        is_store = difference.resource.source.endswith(STORE_FILE)
        if not (
            is_expected or is_store or moving.covering(spot) or offline.covering(spot) or "checksum" in spot.pointer
        ):
            return spot
    return None


def _still_wrong(
    finding: str, patch: Patch, original: Assessment, proof: Assessment, with_new_values: Assessment | None
) -> str | None:
    culprit = original.culprits.get(finding)
    if culprit is None:
        return "the fault stays" if any(other.id == finding for other in proof.findings) else None
    if culprit.refusal:
        return "the upgrade is still refused" if _refuses_upgrades(proof) else None
    # A checksum, or another field with several causes, says nothing about this one.
    causes = Counter(spot for other in original.culprits.values() for spot in other.differences)
    telling = [spot for spot, found in culprit.differences.items() if causes[spot] == 1 and not is_checksum(found)]
    own = telling or list(culprit.differences)
    if patch.new_values and with_new_values:
        if any(map(_moving(with_new_values).covering, own)):
            return "it moves although the new value is set"
        if lacking := _secrets_lacking(with_new_values.render) - _secrets_lacking(original.render) - {_BROUGHT}:
            return f"with the new value, nothing makes the Secret {min(lacking)}"
        if not patch.new_files:
            return None
    if not culprit.shows_on_upgrade:
        return "it still moves" if any(map(_moving(proof).covering, own)) else None
    if is_read_back(culprit, original):
        own = list(culprit.differences)
    return "it still moves on an upgrade" if any(map(Spots(moved_by_upgrades(proof)).covering, own)) else None


def moved_by_upgrades(assessment: Assessment) -> Moves:
    observed = assessment.investigation and assessment.investigation.observed
    return observed.first | observed.steady if observed else {}


def rotates_a_secret(assessment: Assessment) -> bool:
    moves = moved_by_upgrades(assessment).values()
    return any(move.difference.spot.kind == "Secret" and changes_data(move.difference) for move in moves)


def _moving(assessment: Assessment) -> Spots:
    return Spots(spot for culprit in assessment.culprits.values() for spot in culprit.differences)


def _refuses_upgrades(assessment: Assessment) -> bool:
    return bool(assessment.investigation and assessment.investigation.observed.refused_by_helm)


def _secrets_lacking(render: Render) -> set[str]:
    resources = render.resources()
    used = {use.name for resource in resources for use in workloads.uses(resource) if use.kind == "Secret"}
    return used - {resource.name for resource in resources if resource.kind == "Secret"}
