"""For each fault of an applied object: a proven value, else a proven patch for the chart's author."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from helmidem import values
from helmidem.analysis.applied.fault import MakeHook
from helmidem.analysis.applied.objects import is_from_crds_folder, with_source
from helmidem.analysis.applied.settling import Unsettled
from helmidem.analysis.assess import Assessment
from helmidem.deployers import DEPLOYERS
from helmidem.diffs import diff_of
from helmidem.fixes.applied.by_edits import edits_for
from helmidem.fixes.applied.by_values import attempts
from helmidem.fixes.applied.proof import Prover
from helmidem.fixes.templates.edits import Patch, TemplateEdit, changed_files, is_editable, patched
from helmidem.manifests.render import Render
from helmidem.model import Finding, ValueInput
from helmidem.model.remedy import TemplateAdvice

_LONGEST_LINE = 2000  # a diff holds each changed line twice


class WaysOut(NamedTuple):
    """What helps against a release's `cluster` findings."""

    values: Mapping[str, Any] = {}
    for_the_author: Mapping[str, TemplateAdvice] = {}  # by the id of a finding


def ways_out(assessment: Assessment, findings: Sequence[Finding], *, search: bool) -> WaysOut:
    prover = Prover(assessment)
    chosen: dict[str, Any] = {}
    left = []
    for found in _open(assessment, findings) if search else ():
        if more := _proven_values(found, assessment, prover):
            chosen = values.merge(chosen, more)
        else:
            left.append(found.finding)
    edits = _proven_edits(assessment, left)
    chart = assessment.subject.chart
    diffs = {}  # one for each file, so that they apply in any order
    for file in {edit.file for edit in edits.values()}:
        patch = Patch(edits=tuple(edit for edit in edits.values() if edit.file == file))
        diff = diff_of(changed_files(chart, patched(chart, [patch]))).decode(errors="surrogateescape")
        diffs[file] = diff if max(map(len, diff.splitlines())) <= _LONGEST_LINE else None
    return WaysOut(chosen, {finding: TemplateAdvice((), diffs[edit.file]) for finding, edit in edits.items()})


def template_edits(assessment: Assessment, finding: Finding) -> list[TemplateEdit]:
    """The proven edit, if there is one."""
    return list(_proven_edits(assessment, [finding]).values())


def _proven_edits(assessment: Assessment, findings: Iterable[Finding]) -> dict[str, TemplateEdit]:
    """By the id of a finding. Each was proven by itself, and none overlaps another."""
    prover = Prover(assessment)
    proven: dict[str, TemplateEdit] = {}
    for found in _open(assessment, findings):
        for edit in _edits_to_try(found, assessment):
            if not any(map(edit.overlaps, proven.values())) and _edit_holds(edit, found, assessment, prover):
                proven[found.finding.id] = edit
                break
    return proven


def _edits_to_try(found: Unsettled, assessment: Assessment) -> Iterator[TemplateEdit]:
    origin, fault = found.origin, found.faults[0]
    if not (origin and origin.written and is_editable(origin.written.source.file)):
        return
    is_for_helm_alone = all(DEPLOYERS[name].upgrades for name in found.finding.verdicts)
    if isinstance(fault.mend, MakeHook) and not fault.mend.for_helm and is_for_helm_alone:
        return
    for edit in edits_for(fault, origin, assessment.templates):
        yield TemplateEdit(origin.written.source.file.shown, *edit)


def _open(assessment: Assessment, findings: Iterable[Finding]) -> list[Unsettled]:
    wanted = {finding.id for finding in findings if not finding.ignored}
    return [found for found in assessment.unsettled if found.finding.id in wanted]


def _proven_values(found: Unsettled, assessment: Assessment, prover: Prover) -> dict[str, Any] | None:
    release = assessment.subject.release
    for attempt in attempts(found, assessment.templates):
        added = ValueInput("--values", "the suggested values", json.dumps(attempt.values).encode())
        after = prover.render(replace(release, values=(*release.values, added)), assessment.subject.chart)
        if after and prover.mends(assessment.render, after, found.faults, attempt.mend):
            return attempt.values
    return None


def _edit_holds(edit: TemplateEdit, found: Unsettled, assessment: Assessment, prover: Prover) -> bool:
    subject, faulty = assessment.subject, found.faults[0].resource
    chart = patched(subject.chart, [Patch(edits=(edit,))])
    if is_from_crds_folder(faulty):  # Helm passes it on as it is
        (change,) = changed_files(subject.chart, chart)
        old, new = (_as_render(content or b"", faulty.source) for content in (change.old, change.new))
        return prover.mends(old, new, found.faults)
    after = prover.render(subject.release, chart)
    return after is not None and prover.mends(assessment.render, after, found.faults)


def _as_render(content: bytes, source: str) -> Render:
    documents = with_source(content.decode("utf-8-sig", errors="surrogateescape"), source)
    return Render("---\n".join(document.text for document in documents))
