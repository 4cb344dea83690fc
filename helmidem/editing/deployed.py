"""Edits for the one who deploys: to values, and to an Application's rules."""

from collections.abc import Sequence
from dataclasses import replace

from helmidem.editing.changes import file_edits
from helmidem.editing.proof import is_checked, proven
from helmidem.editing.proposal import Proposal, lack_of_supply, proposal_for
from helmidem.editing.rereading import Rereading
from helmidem.editing.sharing import Sharing
from helmidem.errors import HelmidemError
from helmidem.fixes.supplied import Supply, names_in, with_supply
from helmidem.gate.request import Request
from helmidem.gate.run import GateResult
from helmidem.model.edits import Plan, RehearsalFailed, Shared, open_findings
from helmidem.model.remedy import setting_name
from helmidem.session import Session
from helmidem.wording import joined


def plan_for(
    checked: GateResult, session: Session, request: Request, supply: Supply, *, rehearse: bool = False
) -> Plan:
    outcomes = checked.outcomes
    unstable = [outcome for outcome in outcomes if open_findings(outcome) and is_checked(outcome)]
    proposals = [proposal_for(outcome, supply) for outcome in unstable]
    _require_taken(supply, proposals)
    notes = []
    if any(proposal.changes for proposal in proposals):
        rereading = Rereading(session, request, [outcome.release for outcome in outcomes])
        editable = [proposal for proposal in proposals if proposal.changes]
        sharing = Sharing(
            rereading,
            [proposal.values.target for proposal in editable if proposal.values],
            [proposal.rules.target for proposal in editable if proposal.rules],
        )
        notes = sharing.notes
        proposals = [proposal.stopped_by(_shared(proposal, sharing)) for proposal in proposals]
        proposals = proven([proposal.stopped_by(lack_of_supply(proposal, supply)) for proposal in proposals], rereading)
    if rehearse:
        proposals = [_rehearsed(proposal, session, supply) for proposal in proposals]
    files = file_edits(change for proposal in proposals for change in proposal.changes)
    edits = [proposal.edit for proposal in proposals]
    return Plan(report=checked.report, outcomes=outcomes, releases=edits, files=files, notes=notes)


def _require_taken(supply: Supply, proposals: Sequence[Proposal]) -> None:
    """With no fix left there is nothing to take it: a second run of the same command must pass."""
    taken = {name for proposal in proposals if proposal.edit.fix for name in names_in(proposal.edit.fix)}
    if taken and (unknown := sorted(supply.keys() - taken)):
        raise HelmidemError(f"--supply names {joined(unknown)}, but the fixes set only {joined(sorted(taken))}")


def _shared(proposal: Proposal, sharing: Sharing) -> Shared | None:
    for change, readers_of in ((proposal.values, sharing.of_values), (proposal.rules, sharing.of_rules)):
        if change and change in proposal.changes and len(readers := readers_of(change.target)) > 1:
            return Shared(change.target.file, tuple(readers))
    return None


def _rehearsed(proposal: Proposal, session: Session, supply: Supply) -> Proposal:
    edit = proposal.edit
    if not edit.fix:
        return proposal
    from helmidem.rehearsal.rehearse import rehearse  # it loads cryptography and TLS

    carried = {setting_name(current.setting) for current in edit.fix.carry_over.values}
    not_carried = {name: text for name, text in supply.items() if name not in carried}
    rehearsal = rehearse(session, edit.release, with_supply(edit.fix, not_carried))
    proposal = proposal._replace(edit=replace(edit, rehearsal=rehearsal))
    return proposal if rehearsal.passed else proposal.stopped_by(RehearsalFailed())
