"""Edits for the one who deploys: to values, and to an Application's rules."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from helmidem.apply import declarations
from helmidem.apply.proof import is_checked, proven
from helmidem.apply.proposal import Proposal, proposal_for
from helmidem.apply.rehearsal.rehearse import rehearse
from helmidem.apply.rereading import Rereading
from helmidem.apply.sharing import Sharing
from helmidem.apply.supply import harmful_name, require_usable, unplanned_secret, unwritable_value
from helmidem.apply.targets import file_edits
from helmidem.chart.session import Session
from helmidem.ci.request import Request
from helmidem.ci.run import GateResult
from helmidem.fixes.values.supplied import Supply, names_a_secret_itself, with_supply
from helmidem.inputs.repository_secrets import RepositorySecrets, repository_of
from helmidem.model.edits import (
    FixRequest,
    Plan,
    Refused,
    RehearsalFailed,
    ReleaseEdit,
    SharedPlace,
    Unnamed,
    open_findings,
)
from helmidem.model.setting_path import setting_name


def plan_for(checked: GateResult, session: Session, request: Request, asked: FixRequest) -> Plan:
    """Work out and prove the edit of each release that has findings. Nothing is written."""
    outcomes, supply = checked.outcomes, asked.supply
    unstable = [outcome for outcome in outcomes if open_findings(outcome) and is_checked(outcome)]
    proposals = [proposal_for(outcome, supply) for outcome in unstable]
    require_usable(supply, proposals)
    proposals = [proposal.stopped_by(harmful_name(proposal.edit, supply)) for proposal in proposals]
    if any(proposal.changes for proposal in proposals):
        rereading = Rereading(session, request, [outcome.release for outcome in outcomes])
        editable = [proposal for proposal in proposals if proposal.changes]
        sharing = Sharing(
            rereading,
            [proposal.values.target for proposal in editable if proposal.values],
            [proposal.rules.target for proposal in editable if proposal.rules],
        )
        proposals = [proposal.stopped_by(_shared(proposal, sharing)) for proposal in proposals]
        proposals = [proposal.stopped_by(unwritable_value(proposal, supply)) for proposal in proposals]
        proposals = [proposal.stopped_by(_unnamed(proposal.edit, asked)) for proposal in proposals]
        proposals = proven(proposals, rereading, session)
        proposals = [proposal.stopped_by(unplanned_secret(proposal.edit, supply)) for proposal in proposals]
    if asked.rehearse:
        proposals = [_rehearsed(proposal, session, supply) for proposal in proposals]
    repository = cache(partial(RepositorySecrets, session=session))
    edits = [_with_declarations(proposal, repository) for proposal in proposals]
    declared = [declaration for edit in edits for declaration in edit.declarations]
    changes = [*(change for proposal in proposals for change in proposal.changes), *declarations.listings(declared)]
    files = [*file_edits(changes), *declarations.new_files(declared)]
    return Plan(report=checked.report, outcomes=outcomes, releases=edits, files=files)


def _shared(proposal: Proposal, sharing: Sharing) -> SharedPlace | Refused | None:
    if not proposal.changes:
        return None
    against_values = proposal.values and sharing.against_values(proposal.values.target, proposal.edit.release)
    return against_values or (sharing.against_rules(proposal.rules.target) if proposal.rules else None)


def _unnamed(edit: ReleaseEdit, asked: FixRequest) -> Unnamed | None:
    """The script needs the release's real name, and so does a Secret that is named after the release."""
    if not (edit.fix and edit.release.has_made_up_name):
        return None
    needs_script = asked.script or (asked.write and edit.hands_over and not asked.secrets_ready)
    needs_secret_name = asked.write and edit.hands_over and names_a_secret_itself(edit.fix, asked.supply)
    return Unnamed() if needs_script or needs_secret_name else None


def _rehearsed(proposal: Proposal, session: Session, supply: Supply) -> Proposal:
    """The rehearsal's install generates passwords of its own, so those that the user supplied are left out."""
    edit = proposal.edit
    if not edit.fix:
        return proposal
    carried = {setting_name(current.setting) for current in edit.fix.carry_over.values}
    not_carried = {name: text for name, text in supply.items() if name not in carried}
    rehearsal = rehearse(session, edit.release, with_supply(edit.fix, not_carried))
    proposal = proposal._replace(edit=replace(edit, rehearsal=rehearsal))
    return proposal if rehearsal.passed else proposal.stopped_by(RehearsalFailed())


def _with_declarations(proposal: Proposal, repository: Callable[[Path], RepositorySecrets]) -> ReleaseEdit:
    edit = proposal.edit
    if edit.obstacle or not (edit.fix and edit.fix.carry_over.secrets and proposal.values):
        return edit
    file = proposal.values.target.file
    found = declarations.declarations_of(
        edit.fix.carry_over.secrets, edit.release, file, repository(repository_of(file))
    )
    added = (name for one in found if one.external_secret for name in (one.file, one.kustomization) if name)
    return replace(edit, declarations=found, files=tuple(dict.fromkeys([*edit.files, *added])))
