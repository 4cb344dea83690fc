"""What `check` finds on the new side and did not on the old."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from helmidem.checks.deployers import Deployer, worst
from helmidem.checks.notes.unread import never_named, said_to_be_unread
from helmidem.checks.subject import Subject
from helmidem.model.findings import Finding, Location, finding_id
from helmidem.model.release import ValueInput, ValuePath
from helmidem.support import values
from helmidem.support.wording import counted, some_of


def with_old_ones_ignored(findings: Sequence[Finding], old: Sequence[Finding], since: str) -> list[Finding]:
    """The findings, with those marked as ignored that the change neither brings nor makes worse."""
    earlier = _earlier_selves(findings, [finding for finding in old if not finding.ignored])
    return [
        replace(finding, ignored=f"it is there at {since} too")
        if not finding.ignored and number in earlier and not _is_worse(finding, earlier[number])
        else finding
        for number, finding in enumerate(findings)
    ]


def _earlier_selves(findings: Sequence[Finding], old: list[Finding]) -> dict[int, Finding]:
    """An id changes with the text of its call, and a field with its key, so ever looser likenesses are tried."""
    likenesses: list[Callable[[Finding, Finding], bool]] = [
        lambda one, other: one.id == other.id and _fields_of(one) == _fields_of(other),
        lambda one, other: bool(one.fields) and _fields_of(one) == _fields_of(other),
        lambda one, other: one.id == other.id,
        lambda one, other: not _fields_of(one).isdisjoint(_fields_of(other)),
        lambda one, other: not {field[:2] for field in one.fields}.isdisjoint(field[:2] for field in other.fields),
    ]
    earlier: dict[int, Finding] = {}
    for are_alike in likenesses:
        for number, finding in enumerate(findings):
            alike = (other for other in old if other.rule == finding.rule and are_alike(finding, other))
            if number not in earlier and (same := next(alike, None)):
                earlier[number] = same
                old.remove(same)
    return earlier


def _is_worse(finding: Finding, earlier: Finding) -> bool:
    before = {name: earlier.verdicts.get(name, "stable") for name in finding.verdicts}
    has_worse_verdict = any(worst([before[name], now]) != before[name] for name, now in finding.verdicts.items())
    return has_worse_verdict or (finding.severity, earlier.severity) == ("error", "warning")


def _fields_of(finding: Finding) -> set[tuple[str, ...]]:
    return {
        (field.kind, field.name, *(key for key in field.pointer.split("/") if not key.isdecimal()))
        for field in finding.fields
    }


def note_on_what_changes_anyway(findings: Sequence[Finding], deployer: Deployer) -> Iterator[str]:
    """One line for all that the preview has held still."""
    moving = [
        finding
        for finding in findings
        if finding.category == "render" and finding.verdicts.get(deployer.name, "stable") not in ("stable", "once")
    ]
    if fields := {field[:4] for finding in moving for field in finding.fields}:
        restarting = sorted({name for finding in moving for name in finding.restarts})
        restarts = f", which can restart {some_of(restarting, 3)}" if restarting else ""
        yield (
            f"not shown: {counted(len(fields), 'field')} that the chart changes on any deployment{restarts}; "
            "see `helmidem check`"
        )


def unread_values(subject: Subject, unread_before: set[ValuePath]) -> Iterator[Finding]:
    """A warning for each of the user's values that the change leaves without effect."""
    templates, origin = subject.templates, subject.release.origin
    given = [path for path, _ in values.leaves(templates.given) if path not in unread_before]
    for path, sentence in said_to_be_unread(subject, {path: path for path in never_named(templates, given)}):
        files = (one.argument for one in reversed(subject.release.values) if _is_file_with(one, path))
        file = next(files, None)
        yield Finding(
            id=finding_id("value-not-read", *path),
            rule="value-not-read",
            category="change",
            severity="warning",
            message=sentence,
            anchor=Location(file, 1) if file else origin and Location(origin.file, origin.line),
        )


def _is_file_with(given: ValueInput, path: ValuePath) -> bool:
    is_file = given.flag == "--values" and os.path.isfile(given.argument)  # noqa: PTH113 (never raises)
    return is_file and any(path == other for other, _ in values.leaves(values.given([given])))
