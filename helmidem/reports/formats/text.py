"""The terminal report: the verdict, the causes, the best fix and the next command. `--details` adds the rest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from textwrap import indent

from helmidem.checks.deployers import VERDICTS, worst
from helmidem.checks.render.idle_calls import TRY_EXPLORING
from helmidem.model.options import FailOn
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports import explored, fix_words, phrases
from helmidem.reports.formats import summary, tally
from helmidem.reports.formats.terminal import Style, StyledLine, as_text, prose
from helmidem.reports.formats.text_findings import CauseWriter, Found, by_kind, in_one_line
from helmidem.reports.next_command import next_command
from helmidem.support.wording import counted, some_of

Block = list[StyledLine]

# The most that the default report shows.
CHARTS_IN_FULL = 3
_FIXES_OF_A_CHART = 2
_HEADLINES = 5
_WARNINGS = 5


def render(report: Report, *, color: bool = False, width: int | None = None, fail_on: FailOn = "error") -> str:
    details = report.invocation.details
    writer = ChartWriter(report, details=details)
    closing = summary.remarks(report, details=details)
    blocks: list[Block] = []
    if len(report.releases) == 1:
        blocks += writer.in_full(report.releases)
        closing += [summary.totals(report)] if report.passed_over else []
    elif details:
        eventful = (release for release in tally.worst_first(report) if tally.state(release) != "stable")
        blocks += [block for chart in tally.by_chart(eventful) for block in writer.in_full(chart)]
        closing += [*summary.grid(report, width), summary.totals(report)]
    else:
        failing = [release for release in tally.worst_first(report) if tally.fails(release, fail_on)]
        charts = tally.by_chart(failing)
        in_full = [chart for chart in charts if any(map(tally.open_findings, chart))][:CHARTS_IN_FULL]
        blocks += [block for chart in in_full for block in writer.in_full(chart)]
        blocks.append([line for chart in charts if chart not in in_full for line in writer.in_brief(chart)])
        passing = [release for release in report.releases if not tally.fails(release, fail_on)]
        ranking = summary.grid(report, width) if report.invocation.command == "live" else []
        closing = [*writer.warnings(passing), *closing, *ranking, summary.totals(report)]
    closing += _what_details_add(report)
    if command := next_command(report):
        closing.append(StyledLine(f"Next: {command}", "strong"))
    return as_text(_spaced([block for block in (*blocks, closing) if block]), color=color, width=width)


def _spaced(blocks: Sequence[Block]) -> Iterator[StyledLine]:
    """The blocks' lines, with an empty one after each block of several lines."""
    for block in blocks[:-1]:
        yield from block
        if len(block) > 1 or len(blocks) > 2:
            yield StyledLine()
    yield from blocks[-1]


def _what_details_add(report: Report) -> Iterator[StyledLine]:
    releases = report.releases
    kept_back = {
        "a patch for the chart": any(finding.patch for release in releases for finding in release.findings),
        "ignoreDifferences rules for Argo CD": any(release.ignore_differences for release in releases),
    }
    if not report.invocation.details and any(kept_back.values()):
        yield prose(f"--details also shows {' and '.join(what for what, is_there in kept_back.items() if is_there)}")


class ChartWriter:
    """Writes out the releases of one chart after another. What they share is said once."""

    def __init__(self, report: Report, *, details: bool) -> None:
        self._details = details
        self._is_alone = len(report.releases) == 1 and not report.passed_over
        self._causes = CauseWriter(details=details)
        self._name = phrases.telling_apart(report)
        self._title = phrases.telling_apart(report, lambda one: phrases.title(one.release, one.chart_version))

    def in_full(self, releases: Sequence[ReleaseReport]) -> list[Block]:
        return [list(self._verdicts(releases, self._under_headline)), *self.causes(releases), *self._fixes(releases)]

    def in_brief(self, releases: Sequence[ReleaseReport]) -> Iterator[StyledLine]:
        yield from self._verdicts(releases, _why_unchecked, with_worst=True)
        for kind in by_kind(self._found(releases)):
            line = in_one_line(kind)
            yield line._replace(text=f"  {line.text}")

    def warnings(self, passing: Sequence[ReleaseReport]) -> list[StyledLine]:
        """A line for each kind of finding in the releases that fail nothing."""
        lines = []
        for kind in by_kind(self._found(passing)):
            names = some_of(list(dict.fromkeys(one.name for one in kind)), 2)
            lines.append(prose(f"{in_one_line(kind).text}, in {names}", "warning"))
        return summary.at_most(lines, _WARNINGS, "warning")

    def causes(self, releases: Sequence[ReleaseReport]) -> list[Block]:
        return [self._causes.block(kind, len(releases)) for kind in by_kind(self._found(releases))]

    def patches(self, releases: Sequence[ReleaseReport]) -> Block:
        return list(self._causes.patches(self._found(releases)))

    def distinct_fixes(self, releases: Sequence[ReleaseReport]) -> list[tuple[ReleaseReport, str]]:
        """One release for each distinct fix, and the names of those that it is for, unless it is for all."""
        sharing = defaultdict(list)
        for release in releases:
            if lines := tuple(self._fix(release)):
                sharing[lines].append(release)
        return [
            (same[0], some_of(list(map(self._name, same))) if len(same) < len(releases) else "")
            for same in sharing.values()
        ]

    def _found(self, releases: Sequence[ReleaseReport]) -> list[Found]:
        return [
            Found(finding, checked.release, self._name(checked))
            for checked in releases
            for finding in tally.open_findings(checked)
        ]

    def _verdicts(
        self,
        releases: Sequence[ReleaseReport],
        under: Callable[[ReleaseReport], Iterator[StyledLine]],
        *,
        with_worst: bool = False,
    ) -> Iterator[StyledLine]:
        """Each release's headline. Those with the same lines under it stand together."""
        headlines = defaultdict(list)
        for report in releases:
            words, style = self._outcome(report)
            verdict = worst(report.verdicts.values())
            effect = f": {VERDICTS[verdict]}" if with_worst and verdict != "stable" else ""
            headlines[tuple(under(report))].append(prose(words.format(self._title(report)) + effect, style))
        for lines, above in headlines.items():
            yield from above if self._details else summary.at_most(above, _HEADLINES, "release")
            yield from lines

    def _outcome(self, report: ReleaseReport) -> tuple[str, Style]:
        """The headline, with a place for the release's title."""
        if report.status == "error":
            how = "could not be checked in full" if report.findings or report.verdicts else "could not be checked"
            level: Style = "warning" if report.error_accepted else "error"
            return f"{level}: {{}} {how}", level
        if report.status == "skipped":
            return "{} is skipped: a library chart renders nothing by itself", "plain"
        if report.findings:
            return ("{} is not idempotent" if tally.open_findings(report) else "{} has only ignored findings"), "strong"
        if not report.verdicts:  # objects were looked at, but no chart was judged
            return "{} has no finding", "strong"
        words = "{} is idempotent" + (f" under {', '.join(report.verdicts)}" if report.release.deployers else "")
        if TRY_EXPLORING in report.notes and not (self._details or report.release.kubectl):
            words += " with these values (--explore tries others)"
        if self._is_alone and not report.release.kubectl:
            words += "; if it still does not settle in a cluster, run `helmidem live`"
        return words, "good"

    def _under_headline(self, report: ReleaseReport) -> Iterator[StyledLine]:
        yield from _why_unchecked(report)
        stable = [name for name, verdict in report.verdicts.items() if verdict == "stable"]
        if tally.open_findings(report) and len(stable) < len(report.verdicts):
            rows = phrases.verdict_rows(report.verdicts)
            if stable and not (report.release.deployers or report.release.kubectl):
                rows[-1] += " (--deployer NAME judges for one alone)"
            yield from (prose(f"  {row}") for row in rows)
        yield from (prose(f"  {line}") for line in explored.coverage_lines(report))
        for reason, count in Counter(finding.ignored for finding in report.findings if finding.ignored).items():
            yield prose(f"  ignored ({count}): {reason}")

    def _fixes(self, releases: Sequence[ReleaseReport]) -> Iterator[Block]:
        fixes = self.distinct_fixes(releases)
        shown = fixes if self._details else fixes[:_FIXES_OF_A_CHART]
        for release, names in shown:
            yield [*([prose(f"For {names}:", "strong")] if names else []), *self._fix(release)]
        if more := len(fixes) - len(shown):
            yield [prose(f"--details has {counted(more, 'more set')} of values, for this chart's other releases")]

    def _fix(self, report: ReleaseReport) -> Iterator[StyledLine]:
        lines = []
        for part in fix_words.parts_with_a_fix(report):
            assert part.fix
            lines += [StyledLine(), prose(f"{fix_words.fix_heading(part)}:", "good"), StyledLine()]
            lines.append(StyledLine(indent(fix_words.values_to_paste(part).rstrip("\n"), "  ")))
            if about := list(fix_words.about_fix(part.fix, details=self._details)):
                # What stands further in is a command.
                lines += [StyledLine(), *(StyledLine(f"  {line}", is_prose=not line.startswith(" ")) for line in about)]
        if misses := list(fix_words.about_misses(report, details=self._details)):
            lines += [StyledLine(), *map(prose, misses)]
        if report.ignore_differences and self._details:
            lines += [StyledLine(), prose(f"{fix_words.rules_heading(report)}:", "strong"), StyledLine()]
            lines.append(StyledLine(indent(phrases.ignore_differences_yaml(report).rstrip("\n"), "  ")))
        yield from lines[1:]


def _why_unchecked(report: ReleaseReport) -> Iterator[StyledLine]:
    yield from (prose(f"  {line}") for line in (report.error or "").splitlines())
    if report.error_accepted:
        yield prose(f"  accepted: {report.error_accepted}")
