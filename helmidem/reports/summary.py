"""One line for each release, the worst first, then what was passed over and the totals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from helmidem.deployers import worst
from helmidem.model import ReleaseReport, Report
from helmidem.reports import phrases, tally
from helmidem.reports.terminal import Line, Style, as_text, prose
from helmidem.wording import some_of

Column = tuple[str, Callable[[ReleaseReport], str]]  # its heading, and its cell for a release

_STYLES: dict[str, Style] = {"unchecked": "error", "unstable": "warning"}
_GAP = "  "


def render(report: Report, *, color: bool = False, width: int | None = None) -> str:
    notes = [prose(f"note: {note}") for note in report.notes]
    return as_text([*notes, *passed_over(report), *grid(report, width), totals(report)], color=color, width=width)


def grid(report: Report, width: int | None) -> list[Line]:
    """A column for each deployer or, where that is too wide, one for the worst verdict."""
    releases = tally.worst_first(report)
    if not releases:
        return []
    first: list[Column] = [("RELEASE", _name), ("VERSION", lambda release: release.chart_version or "-")]
    by_deployer = [_verdicts_of(name) for name in tally.deployers_in(report)]
    rows = _rows(releases, [*first, *by_deployer, ("FINDINGS", _findings)])
    if width and rows[0].index("FINDINGS") + len("FINDINGS") > width:
        rows = _rows(releases, [*first, ("AT WORST", _worst_verdict), ("FINDINGS", _findings)])
    heading, *rest = (row if not width or len(row) <= width else row[: width - 1] + "…" for row in rows)
    styles = (_STYLES.get(tally.state(release), "plain") for release in releases)
    return [Line(heading, "strong"), *map(Line, rest, styles)]


def _rows(releases: Sequence[ReleaseReport], columns: Sequence[Column]) -> list[str]:
    rows = [[heading for heading, _ in columns]]
    rows += [[" ".join(cell(release).split()) for _, cell in columns] for release in releases]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [_GAP.join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _name(report: ReleaseReport) -> str:
    return phrases.short_title(report.release)


def _verdicts_of(deployer: str) -> Column:
    return deployer, lambda report: report.verdicts.get(deployer, "?" if report.status == "error" else "-")


def _worst_verdict(report: ReleaseReport) -> str:
    return worst(report.verdicts.values()) if report.verdicts else "-"


def _findings(report: ReleaseReport) -> str:
    rules = list(dict.fromkeys(finding.rule for finding in report.findings if not finding.ignored))
    state = tally.state(report)
    if state == "unchecked":
        rules.insert(0, tally.STATES[state])
    return ", ".join(rules) or ("" if state == "stable" else tally.STATES[state])


def passed_over(report: Report) -> Iterator[Line]:
    places = defaultdict(list)
    for entry in report.passed_over:
        places[entry.reason].append(f"{entry.file}:{entry.line}")
    for reason, named in places.items():
        yield prose(f"passed over: {some_of(named)}: {reason}", "error" if report.strict else "warning")


def totals(report: Report) -> Line:
    counts: Counter[str] = Counter(release.status for release in report.releases)
    statuses = (status for status in ("stable", "unstable", "error", "skipped") if counts[status])
    words = ", ".join(f"{counts[status]} {status}" for status in statuses)
    if ignored := sum(tally.state(release) == "ignored" for release in report.releases):
        words += f" ({ignored} with only ignored findings)"
    noun = "release" if len(report.releases) == 1 else "releases"
    checked = f"{len(report.releases)} {noun}: {words}" if words else "nothing to check"
    return prose("; ".join(filter(None, [checked, phrases.passed_over_in_brief(report)])), "strong")
