"""For each fault of an applied object: a proven value, else a proven patch for the chart's author."""

import difflib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from helmidem import values
from helmidem.analysis.applied.fault import MakeHook
from helmidem.analysis.applied.objects import is_from_crds_folder, with_source
from helmidem.analysis.applied.settling import Unsettled, unsettled_in
from helmidem.analysis.assess import Assessment
from helmidem.charts.tree import Chart
from helmidem.deployers import DEPLOYERS
from helmidem.fixes.applied.by_edits import Edit, edits_for
from helmidem.fixes.applied.by_values import attempts
from helmidem.fixes.applied.proof import Prover
from helmidem.manifests.render import Render
from helmidem.model import Finding, ValueInput
from helmidem.model.remedy import TemplateAdvice
from helmidem.templates.sources import File, edited


class WaysOut(NamedTuple):
    """What helps against a release's `cluster` findings."""

    values: Mapping[str, Any] = {}
    for_the_author: Mapping[str, TemplateAdvice] = {}  # by the id of a finding


class FileEdit(NamedTuple):
    """A proven change to one file of the chart."""

    file: File
    edit: Edit


def ways_out(assessment: Assessment, findings: Sequence[Finding], *, search: bool) -> WaysOut:
    prover = Prover(assessment)
    chosen: dict[str, Any] = {}
    left = []
    for found in _open(assessment, findings) if search else ():
        if more := _proven_values(found, assessment, prover):
            chosen = values.merge(chosen, more)
        else:
            left.append(found.finding)
    edits = author_edits(assessment, left)
    return WaysOut(chosen, {finding: TemplateAdvice((), _diff(change)) for finding, change in edits.items()})


def author_edits(assessment: Assessment, findings: Iterable[Finding]) -> dict[str, FileEdit]:
    """By the id of a finding. Each was proven by itself, and none overlaps another."""
    prover = Prover(assessment)
    proven: dict[str, FileEdit] = {}
    for found in _open(assessment, findings):
        file = found.origin.written.source.file if found.origin and found.origin.written else None
        if not found.origin or not file or ".tgz/" in file.shown:
            continue
        is_for_helm_alone = all(DEPLOYERS[name].upgrades for name in found.finding.verdicts)
        if isinstance(mend := found.faults[0].mend, MakeHook) and not mend.for_helm and is_for_helm_alone:
            continue
        taken = [change.edit for change in proven.values() if change.file.shown == file.shown]
        for edit in edits_for(found.faults[0], found.origin, assessment.templates):
            change = FileEdit(file, _with_line_ends_of(file, edit))
            is_free = all(edit.end <= other.start or other.end <= edit.start for other in taken)
            if is_free and _edit_holds(change, found, assessment, prover):
                proven[found.finding.id] = change
                break
    return proven


def template_edits(assessment: Assessment, finding: Finding) -> list[tuple[str, int, int, str]]:
    """The proven edit, if there is one, as the file, the span and the new text."""
    return [(change.file.shown, *change.edit) for change in author_edits(assessment, [finding]).values()]


def _open(assessment: Assessment, findings: Iterable[Finding]) -> list[Unsettled]:
    wanted = {finding.id for finding in findings if not finding.ignored}
    return [found for found in unsettled_in(assessment.subject)[0] if found.finding.id in wanted]


def _proven_values(found: Unsettled, assessment: Assessment, prover: Prover) -> dict[str, Any] | None:
    release = assessment.subject.release
    for attempt in attempts(found, assessment.templates):
        added = ValueInput("--values", "the suggested values", json.dumps(attempt.values).encode())
        after = prover.render(replace(release, values=(*release.values, added)))
        if after and prover.mends(assessment.render, after, found.faults, attempt.mend):
            return attempt.values
    return None


def _edit_holds(change: FileEdit, found: Unsettled, assessment: Assessment, prover: Prover) -> bool:
    file, faulty = change.file, found.faults[0].resource
    text = edited(file.text, [change.edit])
    if is_from_crds_folder(faulty):  # Helm passes it on as it is
        old, new = ("---\n".join(doc.text for doc in with_source(one, faulty.source)) for one in (file.text, text))
        return prover.mends(Render(old), Render(new), found.faults)

    def contents(chart: Chart) -> dict[str, bytes]:
        if chart is not file.chart:
            return chart.files
        return {**chart.files, str(file.path): text.encode(errors="surrogateescape")}

    after = prover.render(assessment.subject.release, contents)
    return after is not None and prover.mends(assessment.render, after, found.faults)


def _with_line_ends_of(file: File, edit: Edit) -> Edit:
    return edit._replace(text=re.sub(r"\r?\n", "\r\n", edit.text)) if "\r\n" in file.text else edit


def _diff(change: FileEdit) -> str:
    file = change.file
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (file.text, edited(file.text, [change.edit])))
    lines = difflib.unified_diff(old, new, f"a/{file.shown}", f"b/{file.shown}", n=1)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
