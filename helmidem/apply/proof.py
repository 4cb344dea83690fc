"""The proof of edits: they are made in a copy, which is read and checked as the user's files were."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.apply.proposal import Proposal
from helmidem.apply.rereading import Rereading
from helmidem.apply.targets import contents_after
from helmidem.chart.session import Session
from helmidem.checks.assess import assess
from helmidem.fixes.proof import Rejection, ReleaseChange, prove
from helmidem.fixes.settings import value_in
from helmidem.model.edits import NotProven, Obstacle, Overridden, open_findings
from helmidem.model.findings import Finding
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release, ValueInput
from helmidem.pipeline.one_release import load_chart, with_chart_files
from helmidem.reports.build import status_of
from helmidem.support import values, yamlio
from helmidem.support.redact import redact


def proven(proposals: Sequence[Proposal], rereading: Rereading, session: Session) -> list[Proposal]:
    """Give each proposal its proof or an obstacle. When one fails, the rest are proven again without it."""
    changes = [change for proposal in proposals for change in proposal.changes]
    if not changes:
        return list(proposals)
    rereading.put(contents_after(changes))
    after = {_identity(outcome.release): outcome for outcome in reversed(rereading.outcomes())}
    judged = [
        _judged(proposal, after.get(_identity(proposal.edit.release)), session) if proposal.changes else proposal
        for proposal in proposals
    ]
    if sum(len(proposal.changes) for proposal in judged) < len(changes):
        return proven(judged, rereading, session)
    return judged


def is_checked(outcome: Outcome) -> bool:
    """Whether the release was checked in full, or as far as the user has accepted."""
    return status_of(outcome) != "error" or bool(outcome.unchecked_accepted and not outcome.failure)


def _judged(proposal: Proposal, after: Outcome | None, session: Session) -> Proposal:
    obstacle = _fault(proposal, after) or _rejection(proposal, after, session)
    return proposal._replace(edit=replace(proposal.edit, proof=after)).stopped_by(obstacle)


def same_release(release: Release, outcomes: Sequence[Outcome]) -> Outcome | None:
    """Find the release's outcome in another reading of the files."""
    return next((outcome for outcome in outcomes if _identity(outcome.release) == _identity(release)), None)


def _identity(release: Release) -> tuple[object, ...]:
    """What tells a release from the others. It holds no line number, since an edit moves lines."""
    file = release.origin and release.origin.file
    return release.name, release.namespace, release.cluster, release.chart, release.variant, file


def _fault(proposal: Proposal, after: Outcome | None) -> Obstacle | None:
    if after is None or not is_checked(after):
        return NotProven(after)
    if proposal.values:
        given = values.given(_with_edited_defaults(after.release, proposal).values)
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


def _rejection(proposal: Proposal, after: Outcome | None, session: Session) -> NotProven | None:
    """Prove the release as it was read again, which holds the user's own values in place of the placeholders."""
    fix = proposal.edit.fix
    if not (fix and proposal.values and after):
        return None
    chart, _ = load_chart(proposal.edit.release, session)
    release = with_chart_files(proposal.edit.release, chart)
    edited = with_chart_files(_with_edited_defaults(after.release, proposal), chart)
    written = [
        setting._replace(value=value_in(proposal.values.tree, setting.path), is_from_the_user=True)
        for setting in fix.settings
    ]
    before = assess(session.helm, chart, release, as_proof=True)
    proof = prove(before, ReleaseChange(release=edited, settings=written))
    return NotProven(after, redact(proof.reason, edited)) if isinstance(proof, Rejection) else None


def _with_edited_defaults(release: Release, proposal: Proposal) -> Release:
    """Give an edit of the chart's own values.yaml as the first values file, which is where it ranks."""
    change = proposal.values
    if not (change and release.path and Path(change.target.file) == Path(release.path, "values.yaml")):
        return release
    first = ValueInput("--values", change.target.file, yamlio.dump(change.tree).encode())
    return replace(release, values=(first, *release.values))


def _has(given: object, path: tuple[str, ...], value: object) -> bool:
    found = values.dig(given, *path)
    return bool(found == value) or (value == {} and isinstance(found, dict))


def _field_count(findings: Sequence[Finding]) -> int:
    return sum(len(finding.fields) or 1 for finding in findings)
