"""The terminal report: the cause, the effect and the fix, grouped by cause."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from textwrap import indent

from helmidem.model import Finding, Release, ReleaseReport, Report
from helmidem.reports import explored, fix_words, phrases, summary
from helmidem.reports.terminal import Line, as_text, prose
from helmidem.reports.text_findings import Diagnostics


def render(report: Report, *, color: bool = False, width: int | None = None) -> str:
    by_chart = defaultdict(list)
    for release in report.releases:
        by_chart[release.release.chart, release.chart_version].append(release)
    is_fleet = len(report.releases) > 1
    diagnostics = Diagnostics()
    blocks: list[list[Line]] = []
    for releases in by_chart.values():
        blocks += _findings(releases, diagnostics, with_names=is_fleet)
        blocks += _outcomes(releases)
    closing = [*(prose(f"note: {note}") for note in report.notes), *summary.passed_over(report)]
    if is_fleet:
        blocks += [closing, [*summary.grid(report, width), summary.totals(report)]]
    elif report.passed_over or not report.releases:
        blocks.append([*closing, summary.totals(report)])
    else:
        blocks[-1] += closing
    return as_text(_spaced([block for block in blocks if block]), color=color, width=width)


def of_finding(finding: Finding, release: Release) -> str:
    return "\n".join(line.text for line in Diagnostics().of([finding], release))


def _spaced(blocks: Sequence[list[Line]]) -> Iterator[Line]:
    """An empty line stands between blocks, unless both are one line long."""
    for index, block in enumerate(blocks):
        if index and max(len(blocks[index - 1]), len(block)) > 1:
            yield Line()
        yield from block


def _findings(releases: Sequence[ReleaseReport], diagnostics: Diagnostics, *, with_names: bool) -> Iterator[list[Line]]:
    """A block for each cause, however many of a chart's releases have it."""
    by_cause: dict[object, list[tuple[Release, Finding]]] = defaultdict(list)
    for report in releases:
        for finding in report.findings:
            if not finding.ignored:
                cause = finding.cause
                place = (
                    (cause.file, cause.line, cause.column, cause.function) if cause else (finding.id, finding.anchor)
                )
                by_cause[finding.rule, finding.severity, finding.message, place].append((report.release, finding))
    for found in by_cause.values():
        owners = [release for release, _ in found]
        names = list(dict.fromkeys(map(phrases.short_title, owners))) if with_names else []
        yield list(diagnostics.of([finding for _, finding in found], owners[0], names))


def _outcomes(releases: Sequence[ReleaseReport]) -> Iterator[list[Line]]:
    """A block for each outcome. Releases that differ only in their name share one."""
    headlines: dict[tuple[Line, ...], list[Line]] = defaultdict(list)
    for report in releases:
        headlines[tuple(_details(report))].append(_headline(report))
    for details, above in headlines.items():
        yield [*above, *details]


def _headline(report: ReleaseReport) -> Line:
    title = phrases.title(report.release)
    version = f" (version {report.chart_version})" if report.chart_version else ""
    if report.status == "error":
        how = "could not be checked in full" if report.findings or report.verdicts else "could not be checked"
        level = "warning" if report.error_accepted else "error"
        return prose(f"{level}: {title} {how}{version}", "warning" if report.error_accepted else "error")
    if report.status == "skipped":
        return prose(f"{title} is skipped: {'; '.join(report.notes)}{version}")
    if not (report.findings or report.verdicts):  # objects were looked at, but no chart was judged
        return prose(f"{title} has no finding{version}", "strong")
    if not report.findings:
        judged = f" under {', '.join(report.verdicts)}" if report.release.deployers else ""
        return prose(f"{title} is idempotent{judged}{version}", "good")
    if all(finding.ignored for finding in report.findings):
        return prose(f"{title} has only ignored findings{version}", "strong")
    return prose(f"{title} is not idempotent{version}", "strong")


def _details(report: ReleaseReport) -> Iterator[Line]:
    if report.status == "skipped":
        return
    if report.error:
        yield from (prose(f"  {line}") for line in report.error.splitlines())
    if report.error_accepted:
        yield prose(f"  accepted: {report.error_accepted}")
    is_active = not all(finding.ignored for finding in report.findings)
    if is_active and set(report.verdicts.values()) != {"stable"}:
        groups = phrases.grouped_verdicts(report.verdicts)
        width = max((len(names) for names, _ in groups), default=0)
        yield from (Line(f"  {names:{width}}   {words}") for names, words in groups)
    yield from _ways_out(report)
    yield from (prose(f"  {line}") for line in explored.coverage_lines(report))
    for reason, count in Counter(finding.ignored for finding in report.findings if finding.ignored).items():
        yield prose(f"  ignored ({count}): {reason}")
    for note in report.notes:
        yield prose("  note: " + note.replace("\n", "\n        "))


def _ways_out(report: ReleaseReport) -> Iterator[Line]:
    if report.features:
        yield from map(Line, explored.fix_lines(report))
    elif report.fix:
        yield from (Line(), prose(f"{fix_words.fix_heading(report)}:", "good"), Line())
        yield Line(indent(fix_words.values_to_paste(report), "  "))
        # What stands further in is a command.
        yield from (Line(f"  {line}", is_prose=not line.startswith(" ")) for line in fix_words.about_fix(report.fix))
    if report.ignore_differences:
        yield from (Line(), prose(f"{fix_words.rules_heading(report)}:", "strong"), Line())
        yield Line(indent(phrases.ignore_differences_yaml(report).rstrip("\n"), "  "))
