"""What `helmidem fix` says about each release, beside its diff."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import indent
from typing import Any

from helmidem.model import Fix
from helmidem.model.edits import (
    NoPatch,
    NotProven,
    NoValuesFile,
    Overridden,
    Plan,
    Refused,
    RehearsalFailed,
    ReleaseEdit,
    Shared,
    Unsupplied,
    open_findings,
)
from helmidem.model.remedy import Remedy
from helmidem.reports import json
from helmidem.reports.build import release_report_of
from helmidem.reports.build_fix import fix_of
from helmidem.reports.fix_words import fix_in_brief, fix_yaml
from helmidem.reports.obstacles import findings_in_brief, reason_for
from helmidem.reports.phrases import grouped_verdicts, title
from helmidem.reports.rehearsal import rehearsal_lines
from helmidem.wording import counted, joined, some_of

HIDING_COMMENT = "helmidem: this hides what changes on every render; it does not cure it"


def as_text(plan: Plan, *, written: bool, script: str | None) -> str:
    """For stderr. `script` is the file that the carry-over was written to."""
    failed = [release for release in plan.report.releases if release.status == "error" and not release.error_accepted]
    blocks = [
        f"error: {title(report.release)} could not be checked\n{indent(report.error or '', '  ')}" for report in failed
    ]
    blocks += [_edit_text(edit, written, script) for edit in plan.releases]
    blocks += [f"note: {note}" for note in (*plan.report.notes, *plan.notes)]
    if plan.report.passed_over:
        blocks.append(f"note: {len(plan.report.passed_over)} passed over; `helmidem list` says why")
    return "\n".join([*blocks, _closing(plan, written)])


def as_json(plan: Plan, *, written: bool) -> str:
    """The report of the check before the edits, with an `edit` for each release that has findings."""
    edits = [plan.edit_of(outcome) for outcome in plan.outcomes]
    releases = [
        replace(report, fix=_shown_fix(edit)) if edit else report
        for report, edit in zip(plan.report.releases, edits, strict=True)
    ]
    data = json.as_data(replace(plan.report, releases=tuple(releases), notes=(*plan.report.notes, *plan.notes)))
    for release, edit in zip(data["releases"], edits, strict=True):
        if edit:
            release["edit"] = _edit_data(edit, written)
    return json.dump(data)


def _closing(plan: Plan, written: bool) -> str:
    count = counted(len(plan.files), "file")
    if plan.has_failed_rehearsal:
        return "a rehearsal failed, so nothing was written"
    if plan.files:
        return f"edited {count}" if written else f"{count} to edit; --write makes the edits"
    return "nothing was edited" if plan.releases or plan.report.exit_status() else "nothing to fix"


def _edit_text(edit: ReleaseEdit, written: bool, script: str | None) -> str:
    lines = list(_patch_lines(edit, written) if edit.patches_chart else _what_happened(edit, written))
    if edit.rehearsal:
        lines += rehearsal_lines(edit.rehearsal)
    is_sound = not isinstance(edit.obstacle, NotProven | RehearsalFailed)
    if is_sound and not edit.patches_chart and (fix := _shown_fix(edit)):
        lines += _before_deploying(fix, script)
    return f"{title(edit.release)}\n" + indent("\n".join(lines), "  ")


def _edit_data(edit: ReleaseEdit, written: bool) -> dict[str, Any]:
    made = not edit.obstacle
    return {
        "files": list(edit.files) if made else [],
        "written": written and made,
        "hides": edit.hides and made,
        "reason": None if made else reason_for(edit),
    }


def _what_happened(edit: ReleaseEdit, written: bool) -> Iterator[str]:
    fix = _shown_fix(edit)
    if edit.obstacle:
        yield f"not edited: {reason_for(edit)}"
        if fix and isinstance(edit.obstacle, NoValuesFile | Refused | Shared | Overridden):
            yield f"these values {'make it idempotent' if fix.complete else 'stop part of it'}:"
            yield indent(fix_yaml(fix), "  ").rstrip()
        if fix and isinstance(edit.obstacle, Unsupplied):
            yield from (
                f"also proven, and taken if you --supply it: {fix_in_brief(other)}" for other in fix.alternatives
            )
        return
    assert edit.proof
    left = open_findings(edit.proof)
    result = "in part" if left else "for Argo CD" if edit.hides else "in full"
    yield f"{'edited' if written else 'to edit'}: {joined(edit.files)} (settles it {result}; proven on a copy)"
    if edit.hides:
        yield "no value stops what the ignoreDifferences rules name: they hide it, and do not cure it"
    if left:
        yield f"left: {findings_in_brief(left)}"


def _patch_lines(edit: ReleaseEdit, written: bool) -> Iterator[str]:
    if edit.obstacle:
        yield f"not edited: {reason_for(edit)}"
    else:
        yield f"{'edited' if written else 'to edit'}: {some_of(edit.files)} (proven on a copy)"
    if edit.proof is None or not (edit.obstacle is None or isinstance(edit.obstacle, NoPatch)):
        return
    verdicts = release_report_of(edit.proof).verdicts
    yield "as it is:" if edit.obstacle else "with this edit, and the same values:"
    groups = grouped_verdicts(verdicts)
    yield from (f"  {names:{max(len(names) for names, _ in groups)}}   {words}" for names, words in groups)
    others = [name for name, verdict in verdicts.items() if verdict != "stable"]
    if others and (fix := fix_of(replace(edit.proof, remedy=Remedy(edit.fix)))):
        yield f"under {joined(others)}, these values {'make it idempotent' if fix.complete else 'stop part of it'}:"
        yield indent(fix_yaml(fix), "  ").rstrip()
        yield from (f"needs {need}" for need in fix.needs)
        yield from (f"still moves: {left}" for left in fix.leaves)
    elif left := open_findings(edit.proof):
        yield f"left: {findings_in_brief(left)}"
    yield from (f"note: {caution}" for caution in edit.cautions)


def _before_deploying(fix: Fix, script: str | None) -> Iterator[str]:
    yield from (f"needs {need}" for need in fix.needs)
    if fix.keep and script:
        yield f"if it is installed, run {script} before you deploy this"
    elif fix.keep:
        yield "if it is installed, keep its current values before you deploy this (--script FILE writes the steps):"
        yield from (indent(command, "  ") for command in fix.keep)
    yield from (f"caution: {caution}" for caution in fix.cautions)


def _shown_fix(edit: ReleaseEdit) -> Fix | None:
    """The one that was chosen and rehearsed, which may be an alternative of the check's."""
    fix = edit.outcome.remedy.fix if edit.patches_chart else edit.fix
    return fix_of(replace(edit.outcome, remedy=Remedy(fix and replace(fix, rehearsal=edit.rehearsal))))
