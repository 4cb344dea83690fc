"""What a patch must do beyond passing the proof: stop its own finding, and bring no other."""

from collections import Counter

from helmidem.checks.assess import Assessment
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.judging.immutable import changes_data
from helmidem.checks.render.tracing.blame import Spots, TracedChanges
from helmidem.fixes.judge.sharing import split_certificates
from helmidem.fixes.judge.upgrades import moving_fields
from helmidem.fixes.proof import Proof, Rejection
from helmidem.fixes.templates.chart_patch import ChartPatch
from helmidem.fixes.templates.kept_texts import is_read_back
from helmidem.manifests.compare import Spot
from helmidem.manifests.describe import is_checksum


def side_effect(proof: Proof) -> str | None:
    """Say what the patches do, beyond what the judge looks for, that none of them was meant to."""
    if any(finding.category == "cluster" for finding in proof.brought):
        return "it brings a fault of the applied objects"
    if refuses_upgrades(proof.after) and not refuses_upgrades(proof.before):
        return "the chart then refuses upgrades"
    return None


def what_is_left(finding: str, patch: ChartPatch, proof: Proof, with_new_values: Proof | Rejection) -> str | None:
    """Say what remains of the finding that the patch is for. `with_new_values` has each new value set."""
    before, after = proof
    culprit = before.culprits.get(finding)
    if culprit is None:
        was, now = _deployers_with(finding, before), _deployers_with(finding, after)
        return None if now is None or now < (was or set()) else "the fault stays"
    if culprit.refusal:
        return "the upgrade is still refused" if refuses_upgrades(after) else None
    own = _own_fields(culprit, before)
    if patch.new_values:
        if left := _left_with_new_values(own, with_new_values):
            return left
        if not patch.reads_back:
            return None
    if not culprit.shows_on_upgrade:
        return "it still changes" if any(map(moving_fields(after).covering, own)) else None
    if is_read_back(culprit, before):
        own = list(culprit.differences)
    return "it still changes on an upgrade" if any(map(Spots(_changed_by_upgrades(after)).covering, own)) else None


def rotates_a_secret(assessment: Assessment) -> bool:
    """Whether an upgrade changes the data of a Secret."""
    moves = _changed_by_upgrades(assessment).values()
    return any(move.difference.spot.kind == "Secret" and changes_data(move.difference) for move in moves)


def refuses_upgrades(assessment: Assessment) -> bool:
    """Whether the chart fails the render of a real upgrade."""
    return bool(assessment.investigation and assessment.investigation.observed.refused_by_helm)


def _own_fields(culprit: Culprit, before: Assessment) -> list[Spot]:
    """A checksum, or another field with several causes, says nothing about this cause."""
    causes = Counter(spot for other in before.culprits.values() for spot in other.differences)
    telling = [spot for spot, found in culprit.differences.items() if causes[spot] == 1 and not is_checksum(found)]
    return telling or list(culprit.differences)


def _left_with_new_values(fields: list[Spot], proof: Proof | Rejection) -> str | None:
    if isinstance(proof, Rejection):
        return f"with the new value, {proof.reason}"
    if any(map(moving_fields(proof.after).covering, fields)):
        return "it changes although the new value is set"
    return "with the new value, the certificate and its CA no longer match" if split_certificates(*proof) else None


def _deployers_with(finding: str, assessment: Assessment) -> set[str] | None:
    """The deployers under which the finding stands; None if it is gone."""
    return next((set(found.verdicts) for found in assessment.findings if found.id == finding), None)


def _changed_by_upgrades(assessment: Assessment) -> TracedChanges:
    observed = assessment.investigation and assessment.investigation.observed
    return observed.first | observed.steady if observed else {}
