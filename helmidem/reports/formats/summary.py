"""One line for each release, the worst first, then what was not checked and the totals."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from helmidem.checks.deployers import worst
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports import passed_over, phrases
from helmidem.reports.formats import tally
from helmidem.reports.formats.terminal import Style, StyledLine, as_text, prose
from helmidem.support.wording import counted, some_of

Column = tuple[str, Callable[[ReleaseReport], str]]  # its heading, and its cell for a release

_STYLES: dict[str, Style] = {"unchecked": "error", "unstable": "warning"}
_REMARKS = 5  # of one sort, in the default report


def render(report: Report, *, color: bool = False, width: int | None = None) -> str:
    lines = [*(prose(f"note: {note}") for note in report.notes), *_not_checked(report, details=True)]
    return as_text([*lines, *grid(report, width), totals(report)], color=color, width=width)


def grid(report: Report, width: int | None) -> list[StyledLine]:
    """The table of releases, with a column for each deployer or, where that is too wide, one for the worst verdict."""
    releases = tally.worst_first(report)
    if not releases:
        return []
    name = phrases.telling_apart(report)
    first: list[Column] = [("RELEASE", name), ("VERSION", lambda release: release.chart_version or "-")]
    by_deployer = [_verdicts_of(deployer) for deployer in tally.deployers_in(report)]
    rows = _rows(releases, [*first, *by_deployer, ("FINDINGS", _findings)])
    if width and rows[0].index("FINDINGS") + len("FINDINGS") > width:
        rows = _rows(releases, [*first, ("AT WORST", _worst_verdict), ("FINDINGS", _findings)])
    heading, *rest = (row if not width or len(row) <= width else row[: width - 1] + "…" for row in rows)
    styles = (_STYLES.get(tally.state(release), "plain") for release in releases)
    return [StyledLine(heading, "strong"), *map(StyledLine, rest, styles)]


def _rows(releases: Sequence[ReleaseReport], columns: Sequence[Column]) -> list[str]:
    rows = ([" ".join(cell(release).split()) for _, cell in columns] for release in releases)
    return phrases.table([[heading for heading, _ in columns], *rows])


def _verdicts_of(deployer: str) -> Column:
    return deployer, lambda report: report.verdicts.get(deployer, "?" if report.status == "error" else "-")


def _worst_verdict(report: ReleaseReport) -> str:
    return worst(report.verdicts.values()) if report.verdicts else "-"


def _findings(report: ReleaseReport) -> str:
    rules = list(dict.fromkeys(finding.rule for finding in tally.open_findings(report)))
    state = tally.state(report)
    if state == "unchecked":
        rules.insert(0, tally.STATES[state])
    return ", ".join(rules) or ("" if state == "stable" else tally.STATES[state].removeprefix("with "))


def remarks(report: Report, *, details: bool) -> list[StyledLine]:
    """The notes on the releases and on the run, and what was not checked."""
    lines = []
    for notes in (notes_on_releases(report, details=details), report.notes):
        noted = [prose("note: " + note.replace("\n", "\n      ")) for note in notes]
        lines += noted if details else at_most(noted, _REMARKS, "note")
    return [*lines, *_not_checked(report, details=details)]


def notes_on_releases(report: Report, *, details: bool) -> list[str]:
    """Each note once, after the names of the releases that have it."""
    name = phrases.telling_apart(report)
    having = defaultdict(list)
    for release in report.releases:
        for note in phrases.to_show(release.notes if release.status != "skipped" else (), details=details):
            having[note].append(name(release))
    return [note if len(report.releases) == 1 else f"{some_of(names, 3)}: {note}" for note, names in having.items()]


def at_most(lines: list[StyledLine], count: int, noun: str) -> list[StyledLine]:
    """The first lines, and one that counts the rest."""
    if len(lines) <= count + 1:
        return lines
    return [*lines[:count], prose(f"and {counted(len(lines) - count, f'more {noun}')}; --details lists them")]


def _not_checked(report: Report, *, details: bool) -> Iterator[StyledLine]:
    """A line for each reason for which something was not checked, and one on how to go on."""
    places = defaultdict(list)
    for remark in passed_over.remarks(report):
        style: Style = "error" if remark.fails else "plain" if remark.is_accepted else "warning"
        if details or not remark.is_accepted:
            places[remark.label, remark.reason, style].append(f"{remark.place.file}:{remark.place.line}")
    lines = [
        prose(f"{label}: {some_of(named, len(named) if details else _REMARKS)}: {reason}", style)
        for (label, reason, style), named in places.items()
    ]
    failing = sum(line.style == "error" for line in lines)
    yield from lines if details else at_most(lines, max(failing, _REMARKS), "reason")
    if way_on := passed_over.way_on(report):
        yield prose(way_on)


def totals(report: Report) -> StyledLine:
    return prose(tally.in_words(report), "strong")
