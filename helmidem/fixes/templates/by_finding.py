"""For `check`: what a chart's author can do about each finding that no value stops."""

from collections.abc import Mapping

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.culprit import Culprit
from helmidem.analysis.subject import Subject
from helmidem.diffs import diff_of
from helmidem.fixes.templates.edits import Patch, changed_files, patched
from helmidem.fixes.templates.planning import Planner
from helmidem.fixes.templates.proof import prove
from helmidem.model import Release
from helmidem.model.edits import FileEdit
from helmidem.model.remedy import TemplateAdvice
from helmidem.redact import redact

_NEAR_THE_END = 8  # lines of values.yaml that a diff may show, since new values go at its end
_LONGEST_LINE = 2000  # a diff holds each changed line twice


def advice_for_the_author(assessment: Assessment, culprits: Mapping[str, Culprit]) -> dict[str, TemplateAdvice]:
    planner = Planner(assessment)
    # Lifting a refusal is safe only beside the guards that it uncovers, and those take `fix --templates`.
    candidates = {
        finding: planner.patches_for(culprit, needs_a_value=True)
        for finding, culprit in culprits.items()
        if not culprit.refusal
    }
    proven = prove(assessment, candidates).patches
    diffs = _diffs(assessment.subject, proven)
    found = {}
    for finding, patches in candidates.items():
        if patch := proven.get(finding):
            found[finding] = TemplateAdvice((*patch.advice, *patch.cautions), diffs.get(finding))
        elif patches:
            found[finding] = TemplateAdvice(patches[-1].advice)
    return found


def _diffs(subject: Subject, patches: Mapping[str, Patch]) -> dict[str, str]:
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
    """A report quotes templates, but none of the values that a diff would have beside a new one."""
    values_files = [file for file in files if file.file.endswith("values.yaml")]
    last_lines = {line for file in values_files for line in (file.old or b"").splitlines()[-_NEAR_THE_END:]}
    texts = {line: line.decode(errors="replace") for line in last_lines}
    secret = {line for line, text in texts.items() if redact(text, release) != text}
    diff = diff_of(files, lambda line: line.rstrip(b"\r\n") in secret)
    lines = diff.splitlines()
    return diff if max(map(len, lines)) <= _LONGEST_LINE and secret.isdisjoint(line[1:] for line in lines) else None
