"""What `helmidem fix` says about each release, beside its diff."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from textwrap import indent
from typing import Any, NamedTuple

from helmidem.model.edits import (
    NoPatch,
    Overridden,
    Plan,
    Refused,
    ReleaseEdit,
    SharedPlace,
    Unnamed,
    Unsupplied,
    open_findings,
)
from helmidem.model.fix import Fix
from helmidem.model.remedy import Remedy
from helmidem.reports.build import release_report_of
from helmidem.reports.build_fix import fix_of
from helmidem.reports.declarations import declaration_lines
from helmidem.reports.fix_words import fix_in_brief, fix_yaml
from helmidem.reports.formats import json, summary
from helmidem.reports.obstacles import findings_in_brief, reason_for
from helmidem.reports.phrases import title, verdict_rows
from helmidem.reports.rehearsal import rehearsal_lines
from helmidem.support.wording import counted, joined, some_of

HIDING_COMMENT = "helmidem: this hides what changes on every render; it does not cure it"
_AWAITS_SECRETS = "deploying the edit would delete or replace the credentials of an installed release"


class Done(NamedTuple):
    """What a run has done about its plan."""

    written: bool
    scripts: Mapping[str, Sequence[ReleaseEdit]]  # the releases that each script is for
    awaits_secrets: bool  # the edits would have been made with --secrets-ready

    def script_for(self, edit: ReleaseEdit) -> str | None:
        return next((file for file, edits in self.scripts.items() if any(one is edit for one in edits)), None)


def as_text(plan: Plan, done: Done) -> str:
    """Say, for stderr, what became of each release and what to do next."""
    failed = [release for release in plan.report.releases if release.status == "error" and not release.error_accepted]
    blocks = [
        f"error: {title(report.release)} could not be checked\n{indent(report.error or '', '  ')}" for report in failed
    ]
    blocks += [_edit_text(edit, done) for edit in plan.releases]
    without_notes = tuple(replace(release, notes=()) for release in plan.report.releases)  # they are for `check`
    run = replace(plan.report, releases=without_notes, notes=(*plan.report.notes, *plan.notes))
    remarks = summary.remarks(run, details=False)
    blocks += [line.text.replace("--details", "`helmidem check --details`") for line in remarks]
    return "\n".join([*blocks, _closing(plan, done)])


def as_json(plan: Plan, done: Done) -> str:
    """The report of the check before the edits, with an `edit` for each release that has findings."""
    edits = [plan.edit_of(outcome) for outcome in plan.outcomes]
    releases = [
        replace(report, fix=_shown_fix(edit)) if edit else report
        for report, edit in zip(plan.report.releases, edits, strict=True)
    ]
    data = json.as_data(replace(plan.report, releases=tuple(releases), notes=(*plan.report.notes, *plan.notes)))
    for release, edit in zip(data["releases"], edits, strict=True):
        if edit:
            release["edit"] = _edit_data(edit, done)
    return json.dump(data)


def _closing(plan: Plan, done: Done) -> str:
    count = counted(len(plan.files), "file")
    if plan.has_failed_rehearsal:
        return "a rehearsal failed, so nothing was written"
    if done.awaits_secrets:
        commands = [f"       bash {shlex.quote(file)}" for file in done.scripts]
        first = "  1. Unless nothing is installed yet, copy them, with kubectl aimed at the release's cluster:"
        second = "  2. Run this command again with --secrets-ready."
        return "\n".join([f"nothing was edited: {_AWAITS_SECRETS}", first, *commands, second])
    if done.written and plan.files:
        return f"edited {count}"
    if plan.files:
        step = "writes the script to run first, and with --secrets-ready " if plan.hands_over else ""
        return f"{count} to edit; --write {step}makes the edits"
    return "nothing was edited" if plan.releases or plan.report.exit_status() else "nothing to fix"


def _edit_text(edit: ReleaseEdit, done: Done) -> str:
    written = done.written
    lines = list(_patch_lines(edit, written) if edit.patches_chart else _what_happened(edit, written))
    if edit.rehearsal:
        lines += rehearsal_lines(edit.rehearsal)
    has_advice = edit.is_sound and not (edit.patches_chart or isinstance(edit.obstacle, Unnamed))
    if has_advice and (fix := _shown_fix(edit)):
        script = done.script_for(edit)
        is_copied = written and edit.hands_over and not script  # the user has said so, with --secrets-ready
        lines += _before_deploying(replace(fix, keep=()) if is_copied else fix, script)
        lines += (line for declaration in edit.declarations for line in declaration_lines(declaration))
    return f"{title(edit.release)}\n" + indent("\n".join(lines), "  ")


def _edit_data(edit: ReleaseEdit, done: Done) -> dict[str, Any]:
    made = not edit.obstacle
    waiting = f"{_AWAITS_SECRETS}; run the script, then pass --secrets-ready" if done.awaits_secrets else None
    return {
        "files": list(edit.files) if made else [],
        "written": done.written and made,
        "hides": edit.hides and made,
        "reason": waiting if made else reason_for(edit),
        "script": done.script_for(edit),
        "to_do": ["\n".join(declaration_lines(declaration)) for declaration in edit.declarations],
    }


def _what_happened(edit: ReleaseEdit, written: bool) -> Iterator[str]:
    fix = _shown_fix(edit)
    if edit.obstacle:
        yield f"not edited: {reason_for(edit)}"
        if fix and edit.is_sound and isinstance(edit.obstacle, Refused | SharedPlace | Overridden):
            yield f"these values {'fix it' if fix.complete else 'fix part of it'}:"
            yield indent(fix_yaml(fix), "  ").rstrip()
        if fix and isinstance(edit.obstacle, Unsupplied):
            yield from (
                f"also proven, and taken if you --supply it: {fix_in_brief(other)}" for other in fix.alternatives
            )
        return
    assert edit.proof
    left = open_findings(edit.proof)
    result = "in part" if left else "for Argo CD" if edit.hides else "in full"
    yield f"{'edited' if written else 'to edit'}: {joined(edit.files)} (fixes it {result}; proven by rendering)"
    if edit.hides:
        yield "no value stops what the ignoreDifferences rules name: they hide it, and do not cure it"
    if left:
        yield f"not fixed: {findings_in_brief(left)}"


def _patch_lines(edit: ReleaseEdit, written: bool) -> Iterator[str]:
    if edit.obstacle:
        yield f"not edited: {reason_for(edit)}"
    else:
        yield f"{'edited' if written else 'to edit'}: {some_of(edit.files)} (proven by rendering)"
    if edit.proof is None or not (edit.obstacle is None or isinstance(edit.obstacle, NoPatch)):
        return
    verdicts = release_report_of(edit.proof).verdicts
    yield "as it is:" if edit.obstacle else "with this edit, and the same values:"
    yield from (f"  {row}" for row in verdict_rows(verdicts))
    others = [name for name, verdict in verdicts.items() if verdict != "stable"]
    if others and (fix := fix_of(replace(edit.proof, remedy=Remedy(edit.fix)))):
        yield f"under {joined(others)}, these values {'fix it' if fix.complete else 'fix part of it'}:"
        yield indent(fix_yaml(fix), "  ").rstrip()
        yield from _before_deploying(fix, script=None)
        yield from (f"still changes: {left}" for left in fix.leaves)
    elif left := open_findings(edit.proof):
        yield f"not fixed: {findings_in_brief(left)}"
    yield from (f"note: {caution}" for caution in edit.cautions)


def _before_deploying(fix: Fix, script: str | None) -> Iterator[str]:
    yield from (f"needs {need}" for need in fix.needs)
    if fix.keep and script:
        yield f"if it is installed, run `bash {shlex.quote(script)}` before you deploy this"
    elif fix.keep:
        yield "if it is installed, copy the installed passwords and keys before you deploy this:"
        yield from (indent(command, "  ") for command in fix.keep)
    yield from (f"caution: {caution}" for caution in fix.cautions)


def _shown_fix(edit: ReleaseEdit) -> Fix | None:
    """Give the fix that was chosen and rehearsed, which may be an alternative to the check's first choice."""
    fix = edit.outcome.remedy.fix if edit.patches_chart else edit.fix
    return fix_of(replace(edit.outcome, remedy=Remedy(fix and replace(fix, rehearsal=edit.rehearsal))))
