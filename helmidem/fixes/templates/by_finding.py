"""For `check`: what a chart's author can do about each finding that no value stops."""

from collections.abc import Iterable, Mapping

from helmidem.checks.assess import Assessment
from helmidem.checks.subject import Subject
from helmidem.fixes.templates.candidates import PatchCandidates
from helmidem.fixes.templates.chart_patch import ChartPatch, changed_files, patched
from helmidem.fixes.templates.patcher import proven_patches
from helmidem.model.edits import FileEdit
from helmidem.model.release import Release
from helmidem.model.remedy import TemplateAdvice
from helmidem.support.diffs import diff_of
from helmidem.support.redact import redact

_LONGEST_LINE = 2000  # a diff holds each changed line twice


def advice_for_the_author(assessment: Assessment, findings: Iterable[str]) -> dict[str, TemplateAdvice]:
    """Give advice for each of these findings, by its id, with a diff where a patch is proven."""
    source = PatchCandidates(assessment)
    # Lifting a refusal is safe only beside the guards that it uncovers, and those take `fix --templates`.
    refusals = {finding for finding, culprit in assessment.culprits.items() if culprit.refusal}
    candidates = {
        finding: source.for_finding(finding, needs_a_value=True) for finding in findings if finding not in refusals
    }
    proven = proven_patches(assessment, candidates).patches
    diffs = _diffs(assessment.subject, proven)
    found = {}
    for finding, patches in candidates.items():
        if patch := proven.get(finding):
            found[finding] = TemplateAdvice((*patch.advice, *patch.cautions), diffs.get(finding))
        elif patches:
            found[finding] = TemplateAdvice(patches[-1].advice)
    return found


def _diffs(subject: Subject, patches: Mapping[str, ChartPatch]) -> dict[str, str]:
    """Findings whose patches change the same file get one diff, so that the diffs apply in any order."""
    groups: list[set[str]] = []
    for finding, patch in patches.items():
        sharing = [group for group in groups if any(patch.files & patches[other].files for other in group)]
        groups = [*(group for group in groups if group not in sharing), {finding}.union(*sharing)]
    diffs: dict[str, str] = {}
    for group in groups:
        together = [patch for finding, patch in patches.items() if finding in group]
        if diff := _fit_to_show(changed_files(subject.chart, patched(subject.chart, together)), subject.release):
            diffs |= dict.fromkeys(group, diff.decode(errors="surrogateescape"))
    return diffs


def _fit_to_show(files: list[FileEdit], release: Release) -> bytes | None:
    """Make the diff, unless it would show a credential in values.yaml or a line too long for a report."""
    values_files = [file for file in files if file.file.endswith("values.yaml")]
    shown = (line[1:] for line in diff_of(values_files).splitlines() if line.startswith((b" ", b"-")))
    texts = {line: line.decode(errors="replace") for line in shown}
    secret = {line for line, text in texts.items() if redact(text, release) != text}
    diff = diff_of(files, lambda line: line.rstrip(b"\r\n") in secret)
    lines = diff.splitlines()
    return diff if max(map(len, lines)) <= _LONGEST_LINE and secret.isdisjoint(line[1:] for line in lines) else None
