"""Edits for a chart's author: to its templates, its values.yaml and its schema."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.apply.proof import is_checked, same_release
from helmidem.apply.rehearsal.rehearse import rehearse_patch
from helmidem.apply.rereading import Rereading
from helmidem.chart.session import Session
from helmidem.checks.assess import assess
from helmidem.checks.deployers import worst
from helmidem.ci.request import Request
from helmidem.ci.run import GateResult
from helmidem.fixes.proof import Rejection, ReleaseChange, prove
from helmidem.fixes.templates.whole_chart import patch_chart
from helmidem.fixes.values.supplied import with_last_values
from helmidem.model.edits import (
    FileEdit,
    NoPatch,
    NotProven,
    Plan,
    Refused,
    RehearsalFailed,
    ReleaseEdit,
    open_findings,
)
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.pipeline.one_release import load_chart, with_chart_files
from helmidem.reports.build import release_report_of
from helmidem.support import files
from helmidem.support.errors import HelmidemError
from helmidem.support.failures import failure_of
from helmidem.support.redact import redact


def plan_for_charts(checked: GateResult, session: Session, request: Request, *, rehearse: bool = False) -> Plan:
    """Work out what `fix --templates` would change, in a copy of the user's files."""
    outcomes = checked.outcomes
    unstable = [outcome for outcome in outcomes if open_findings(outcome) and is_checked(outcome)]
    if not unstable:
        return Plan(report=checked.report, outcomes=outcomes)
    editor = _ChartEditor(session, Rereading(session, request, [outcome.release for outcome in outcomes]))
    edits = editor.proven([editor.patch(outcome) for outcome in unstable], outcomes)
    if rehearse:
        edits = [edit if edit.obstacle else editor.rehearsed(edit) for edit in edits]
    # Releases may share a chart's files, so a patch that fails for one of them is made for none.
    if any(isinstance(edit.obstacle, NotProven | RehearsalFailed) for edit in edits):
        held_back = Refused("a patch failed for another release; run this on one chart at a time")
        edits = [replace(edit, obstacle=edit.obstacle or held_back) for edit in edits]
        return Plan(report=checked.report, outcomes=outcomes, releases=edits)
    return Plan(report=checked.report, outcomes=outcomes, releases=edits, files=editor.file_edits())


class _ChartEditor:
    """Patches the charts in the copy. Each release sees its chart as those before it left it."""

    def __init__(self, session: Session, rereading: Rereading) -> None:
        self._session, self._rereading = session, rereading
        self._contents: dict[str, bytes] = {}

    def patch(self, outcome: Outcome) -> ReleaseEdit:
        release = outcome.release
        edit = ReleaseEdit(outcome=outcome, patches_chart=True)
        if not (release.path and Path(release.path).is_dir()):
            return replace(edit, obstacle=Refused("its chart is not a folder on disk; run this on the chart's source"))
        if release.is_pinned(release.path):
            reason = "its chart is deployed at a git tag or commit; run this on the chart's folder, and pin the result"
            return replace(edit, obstacle=Refused(reason))
        for variant in _variants(outcome):
            try:
                chart = self._rereading.chart_of(variant)
                patch = patch_chart(self._session.helm, chart, with_chart_files(variant, chart))
                for file in patch.files:  # a file:// dependency is read wherever it lies, but not edited there
                    self._session.boundary.follow(Path(release.path, file.file))
            except HelmidemError as error:
                return replace(edit, obstacle=Refused(failure_of(variant, error)))
            self._contents |= {_real(Path(release.path, file.file)): file.new for file in patch.files}
            self._rereading.put(self._contents)
            edit = replace(edit, fix=patch.fix, cautions=tuple(dict.fromkeys([*edit.cautions, *patch.cautions])))
        return edit

    def proven(self, edits: Sequence[ReleaseEdit], outcomes: Sequence[Outcome]) -> list[ReleaseEdit]:
        """Give each edit its proof, and add a refused one for each other release that the patches would harm."""
        after = self._rereading.outcomes() if self._contents else outcomes
        judged = []
        for outcome in filter(is_checked, outcomes):
            edit = next((edit for edit in edits if edit.outcome is outcome), None)
            proof = same_release(outcome.release, after)
            if obstacle := self._rejection(outcome, proof):
                judged.append(ReleaseEdit(outcome=outcome, patches_chart=True, obstacle=obstacle))
            elif edit and edit.obstacle:
                judged.append(edit)
            elif edit:
                own = self._files_of(outcome.release)
                judged.append(replace(edit, proof=proof, files=own, obstacle=None if own else NoPatch()))
        return judged

    def _rejection(self, outcome: Outcome, after: Outcome | None) -> NotProven | None:
        """Prove all the patches of its chart for this release, also those that were made for another."""
        if after is None or _is_worse(outcome, after):
            return NotProven(after)
        if not self._files_of(outcome.release):
            return None
        chart, _ = load_chart(outcome.release, self._session)
        release = with_chart_files(outcome.release, chart)
        before = assess(self._session.helm, chart, release, as_proof=True)
        proof = prove(before, ReleaseChange(chart=self._rereading.chart_of(outcome.release)))
        return NotProven(after, redact(proof.reason, release)) if isinstance(proof, Rejection) else None

    def rehearsed(self, edit: ReleaseEdit) -> ReleaseEdit:
        """Try the upgrade to the patched chart on a throwaway API server."""
        rehearsal = rehearse_patch(self._session, edit.outcome, self._rereading.chart_of(edit.release))
        return replace(edit, rehearsal=rehearsal, obstacle=None if rehearsal.passed else RehearsalFailed())

    def file_edits(self) -> list[FileEdit]:
        return [
            FileEdit(file, files.read(file) if Path(file).exists() else None, content)
            for file, content in sorted(self._contents.items())
        ]

    def _files_of(self, release: Release) -> tuple[str, ...]:
        """List the patched files of the release's chart, whichever release they were patched for."""
        chart = self._rereading.chart_of(release)
        own = {_real(Path(release.path or "", part.shown, name)) for part in chart.walk() for name in part.files}
        return tuple(sorted(own & self._contents.keys()))


def _variants(outcome: Outcome) -> Iterator[Release]:
    """Give the release with each set of values under which exploring found more, and last as it is."""
    release, seen = outcome.release, []
    for finding in open_findings(outcome):
        if (reached := finding.reached_with) and reached not in seen:
            seen.append(reached)
            apis = (*release.api_versions, *reached.api_versions)
            yield replace(with_last_values(release, reached.values), api_versions=apis)
    yield release


def _is_worse(before: Outcome, after: Outcome) -> bool:
    old, new = (release_report_of(outcome).verdicts for outcome in (before, after))
    return not is_checked(after) or any(worst([old[name], new.get(name, "stable")]) != old[name] for name in old)


def _real(path: Path) -> str:
    return os.path.relpath(path.resolve())
