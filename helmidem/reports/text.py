"""The terminal report: the cause, the effect and the fix, grouped by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from textwrap import indent

from helmidem.model import Cause, Field, Finding, Release, ReleaseReport, Report
from helmidem.reports import fix_words, phrases
from helmidem.reports.tally import state

_STYLES = {"error": "1;31", "warning": "1;33", "good": "1;32", "frame": "34", "strong": "1", "": ""}
_FIELDS_SHOWN = 24
Line = tuple[str, str]  # a style, and text that may come from a chart


def render(report: Report, *, color: bool = False) -> str:
    lines: list[Line] = []
    for release in report.releases:
        block = list(_release(release))
        spaced = len(block) > 1 and len(report.releases) > 1
        lines += [("", "")] * (spaced and bool(lines) and lines[-1][1] != "") + block + [("", "")] * spaced
    lines += [("", f"note: {note}") for note in report.notes]
    if len(report.releases) != 1:
        counts = Counter(release.status for release in report.releases)
        tally = ", ".join(f"{counts[s]} {s}" for s in ("stable", "unstable", "error", "skipped") if counts[s])
        if excused := sum(state(release) == "ignored" for release in report.releases):
            tally += f" ({excused} with only ignored findings)"
        lines.append(("strong", f"{len(report.releases)} releases: {tally}" if tally else "nothing to check"))
    return "".join(_styled(style if color else "", text) for style, text in lines)


def of_finding(finding: Finding, release: Release) -> str:
    return "\n".join(text for _, text in _findings([finding], release))


def _styled(style: str, text: str) -> str:
    text = phrases.for_log(text)
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m\n" if style else f"{text}\n"


def _release(report: ReleaseReport) -> Iterator[Line]:
    title = phrases.title(report.release)
    active = [finding for finding in report.findings if not finding.ignored]
    by_call = defaultdict(list)
    for finding in active:
        call = finding.cause and finding.cause[:4]
        by_call[finding.rule, finding.severity, finding.message, call or finding.id].append(finding)
    for findings in by_call.values():
        yield from _findings(findings, report.release)
        yield "", ""
    if report.status == "error":
        yield "error", f"error: {title} could not be checked{' in full' * bool(report.findings or report.verdicts)}"
        yield "", indent(report.error or "", "  ")
    elif report.status == "skipped":
        yield "", f"{title} is skipped: {'; '.join(report.notes)}"
        return
    elif not (report.findings or report.verdicts):  # objects were looked at, but no chart was judged
        yield "strong", f"{title} has no finding"
    elif not report.findings:
        judged = f" under {', '.join(report.verdicts)}" if report.release.deployers else ""
        yield "good", f"{title} is idempotent{judged}"
    elif not active:
        yield "strong", f"{title} has only ignored findings"
    if active:
        yield from _outcome(report, title)
    yield from _ways_out(report)
    for reason, count in Counter(finding.ignored for finding in report.findings if finding.ignored).items():
        yield "", f"  ignored ({count}): {reason}"
    for note in report.notes:
        yield "", "  note: " + note.replace("\n", "\n        ")


def _findings(findings: list[Finding], release: Release) -> Iterator[Line]:
    """Findings with one cause, each reached another way."""
    first = findings[0]
    yield first.severity, f"{first.severity}[{first.rule}]: {first.message}"
    margin = " " * (len(str(first.cause.line)) + 2 if first.cause else 3)
    if first.cause:
        yield from _source(first.cause, release, margin)
    elif first.anchor:
        yield "frame", f"{margin[1:]}--> {first.anchor.file}:{first.anchor.line}"
    for finding in findings:
        if finding.cause and (via := finding.cause.via):
            yield "frame", f"{margin}via {phrases.path_of(release, via.file)}:{via.line}"
        yield from (("", margin + line) for line in field_lines(finding.fields))
        if finding.value:
            yield "", f"{margin}= from the value {finding.value}"
        yield from (("", f"{margin}= {consequence}") for consequence in finding.consequences)
    for advice in dict.fromkeys(advice for finding in findings for advice in finding.advice):
        yield "", f"{margin}= help: " + advice.replace("\n", f"\n{margin}        ")
    for patch in dict.fromkeys(finding.patch for finding in findings if finding.patch):
        yield "", "\n" + indent(patch.rstrip("\n"), margin + "    ", lambda _: True)


def _source(cause: Cause, release: Release, margin: str) -> Iterator[Line]:
    yield "frame", f"{margin[1:]}--> {phrases.path_of(release, cause.file)}:{cause.line}:{cause.column}"
    if cause.excerpt:
        at = cause.column - 1 - cause.excerpt_start
        width = len(cause.function) if cause.excerpt.startswith(cause.function, at) else 1
        yield "frame", f"{margin}|"
        yield "", f" {cause.line} | " + cause.excerpt.replace("\t", " ")
        yield "error", f"{margin}| " + " " * at + "^" * width


def field_lines(fields: Iterable[Field]) -> Iterator[str]:
    listed = list(fields)
    by_object = defaultdict(list)
    for field in listed[:_FIELDS_SHOWN]:
        by_object[f"{field.kind}/{field.name}"].append(field)
    for label, own in by_object.items():
        width = max(len(phrases.field_name(field)) for field in own)
        for index, field in enumerate(own):
            lead = f"= {label}" if index == 0 else " " * (len(label) + 2)
            yield f"{lead}  {phrases.field_name(field):{width}}  {field.detail}".rstrip()
    if len(listed) > _FIELDS_SHOWN:
        yield f"= and {len(listed) - _FIELDS_SHOWN} more fields; --format json lists them all"


def _outcome(report: ReleaseReport, title: str) -> Iterator[Line]:
    if report.status != "error":
        yield "strong", f"{title} is not idempotent"
    groups = phrases.grouped_verdicts(report.verdicts)
    for names, words in groups if set(report.verdicts.values()) != {"stable"} else ():
        yield "", f"  {names:{max(len(names) for names, _ in groups)}}   {words}"


def _ways_out(report: ReleaseReport) -> Iterator[Line]:
    if report.fix:
        yield "good", f"\n{fix_words.fix_heading(report)}:\n"
        yield "", indent(fix_words.values_to_paste(report), "  ")
        yield from (("", f"  {line}") for line in fix_words.about_fix(report.fix))
    if report.ignore_differences:
        yield "strong", f"\n{phrases.rules_heading(report)}:\n"
        yield "", indent(phrases.ignore_differences_yaml(report), "  ")
