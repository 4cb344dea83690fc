"""The proof of edits: they are made in a copy, which is read and checked as the user's files were."""

from collections.abc import Sequence
from dataclasses import replace

from helmidem import values
from helmidem.editing.changes import contents_after
from helmidem.editing.proposal import Proposal
from helmidem.editing.rereading import Rereading
from helmidem.model import Finding, Release
from helmidem.model.edits import NotProven, Obstacle, Overridden, open_findings
from helmidem.model.outcome import Outcome
from helmidem.reports.build import status_of


def proven(proposals: Sequence[Proposal], rereading: Rereading) -> list[Proposal]:
    """Each with its proof, or with an obstacle. When one fails, the rest are proven again without it."""
    changes = [change for proposal in proposals for change in proposal.changes]
    if not changes:
        return list(proposals)
    rereading.put(contents_after(changes))
    outcomes = rereading.outcomes()
    judged = [_judged(proposal, outcomes) if proposal.changes else proposal for proposal in proposals]
    if sum(len(proposal.changes) for proposal in judged) < len(changes):
        return proven(judged, rereading)
    return judged


def is_checked(outcome: Outcome) -> bool:
    """In full, or as far as the user has accepted."""
    return status_of(outcome) != "error" or bool(outcome.unchecked_accepted and not outcome.failure)


def _judged(proposal: Proposal, outcomes: Sequence[Outcome]) -> Proposal:
    after = same_release(proposal.edit.release, outcomes)
    return proposal._replace(edit=replace(proposal.edit, proof=after)).stopped_by(_fault(proposal, after))


def same_release(release: Release, outcomes: Sequence[Outcome]) -> Outcome | None:
    """Its outcome in another reading of the files."""
    return next((outcome for outcome in outcomes if _identity(outcome.release) == _identity(release)), None)


def _identity(release: Release) -> tuple[object, ...]:
    """An edit moves lines, so it holds none."""
    file = release.origin and release.origin.file
    return release.name, release.namespace, release.cluster, release.chart, release.variant, file


def _fault(proposal: Proposal, after: Outcome | None) -> Obstacle | None:
    if after is None or not is_checked(after):
        return NotProven(after)
    if proposal.values:
        given = values.given(after.release.values)
        lost = [path for path, value in values.leaves(proposal.values.tree) if not _has(given, path, value)]
        if lost:
            return Overridden(proposal.values.target.file, tuple(lost))
    fix, before = proposal.edit.fix, open_findings(proposal.edit.outcome)
    expected = {finding.id for finding in before}
    if fix:
        expected = (expected - fix.stops) | {finding.id for finding in fix.leaves}
    # What exploring reaches with other values is no fault of this edit.
    left = [finding for finding in open_findings(after) if not finding.reached_with]
    helps = fix or _field_count(left) < _field_count(before)
    return None if helps and all(finding.id in expected for finding in left) else NotProven(after)


def _has(given: object, path: tuple[str, ...], value: object) -> bool:
    found = values.dig(given, *path)
    return bool(found == value) or (value == {} and isinstance(found, dict))


def _field_count(findings: Sequence[Finding]) -> int:
    return sum(len(finding.fields) or 1 for finding in findings)
