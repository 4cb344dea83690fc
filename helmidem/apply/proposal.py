"""The edit that a release's remedy calls for, before it is proven."""

from dataclasses import replace
from typing import NamedTuple

from helmidem.apply import targets
from helmidem.apply.targets import Change, file_edits
from helmidem.apply.yaml_edit import NotEditableError
from helmidem.apply.yaml_splices import Append
from helmidem.fixes.values.supplied import Supply, best_for, with_supplied_names, with_supply
from helmidem.model.edits import NothingHelps, Obstacle, Refused, ReleaseEdit
from helmidem.model.outcome import Outcome
from helmidem.reports.edits import HIDING_COMMENT

_NO_VALUES_FILE = "it has no values file. Name one with -f FILE (it may be empty), or edit the chart with --templates"


class Proposal(NamedTuple):
    """A release's edit, with the changes that it is made of."""

    edit: ReleaseEdit
    values: Change | None = None
    rules: Change | None = None

    @property
    def changes(self) -> list[Change]:
        return [] if self.edit.obstacle else [change for change in (self.values, self.rules) if change]

    def stopped_by(self, obstacle: Obstacle | None) -> "Proposal":
        """Record the obstacle, unless there is one already: the user is told of the first."""
        return self._replace(edit=replace(self.edit, obstacle=self.edit.obstacle or obstacle))


def proposal_for(outcome: Outcome, supply: Supply) -> Proposal:
    fix = outcome.remedy.fix and with_supplied_names(best_for(outcome.remedy.fix, supply), supply)
    target, rules = targets.values_target(outcome.release), _rules(outcome)
    values = Change(target, with_supply(fix, supply).values) if fix and target else None
    if values and rules and rules.target.refusal:  # the values can be edited without them
        rules = None
    proposal = Proposal(ReleaseEdit(outcome=outcome, fix=fix, hides=rules is not None), values, rules)
    if not proposal.changes:
        return proposal.stopped_by(Refused(_NO_VALUES_FILE) if fix else NothingHelps())
    for change in proposal.changes:
        if change.target.refusal:
            return proposal.stopped_by(Refused(change.target.refusal))
    try:
        files = tuple(edit.file for edit in file_edits(proposal.changes))
    except NotEditableError as error:
        return proposal.stopped_by(Refused(f"{error}; make the edit by hand"))
    return proposal._replace(edit=replace(proposal.edit, files=files))


def _rules(outcome: Outcome) -> Change | None:
    """Propose `ignoreDifferences` rules. They only hide a change, so they are for what no value stops."""
    fix, rules = outcome.remedy.fix, outcome.remedy.ignore_differences
    ignored = {finding.id for finding in outcome.findings if finding.ignored}
    is_cured = fix is not None and all(finding.id in ignored for finding in fix.leaves)
    target = targets.rules_target(outcome.release)
    if is_cured or not (rules and target):
        return None
    return Change(
        target,
        {
            "ignoreDifferences": Append([dict(rule) for rule in rules], HIDING_COMMENT),
            "syncPolicy": {"syncOptions": Append(["RespectIgnoreDifferences=true"])},
        },
    )
