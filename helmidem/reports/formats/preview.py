"""A preview for a terminal or a pull request: the consequences first, then the changes object by object."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from helmidem.model.preview import DiffLine, ObjectChange, ReleasePreview
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports import phrases
from helmidem.reports.formats import summary
from helmidem.reports.formats.terminal import Style, StyledLine, as_text, prose
from helmidem.reports.formats.text_findings import CauseWriter, Found, by_kind
from helmidem.support.wording import counted, joined

_STYLES: dict[str, Style] = {"+": "added", "-": "removed", "~": "plain"}


def render(report: Report, *, color: bool = False, width: int | None = None) -> str:
    blocks = [list(_release(release)) for release in worst_first(report)]
    closing = remarks(report)
    if len(report.releases) != 1:
        closing.append(prose(totals(report), "strong"))
    lines = [line for block in [*blocks, closing] if block for line in (StyledLine(), *block)]
    return as_text(lines[1:], color=color, width=width)


def remarks(report: Report) -> list[StyledLine]:
    """The notes on the run, and what it did not check. A release's own notes stand with its diff."""
    return summary.remarks(replace(report, releases=()), details=True)


def notes_on(release: ReleaseReport) -> list[str]:
    return phrases.to_show(release.notes, details=False)


def worst_first(report: Report) -> list[ReleaseReport]:
    def mildness(release: ReleaseReport) -> tuple[bool, bool, bool]:
        return release.status != "error", not harms(release, "error"), not preview_of(release).objects

    return sorted(report.releases, key=mildness)


def preview_of(release: ReleaseReport) -> ReleasePreview:
    return release.preview or ReleasePreview()


def harms(release: ReleaseReport, severity: str) -> int:
    return sum(finding.severity == severity and not finding.ignored for finding in release.findings)


def totals(report: Report) -> str:
    if not report.releases:
        return "The change affects no release."
    counts = {
        "object change": sum(len(preview_of(release).objects) for release in report.releases),
        "restart": sum(change.restarts for release in report.releases for change in preview_of(release).objects),
        "error": sum(harms(release, "error") for release in report.releases),
        "warning": sum(harms(release, "warning") for release in report.releases),
    }
    parts = [counted(count, noun) for noun, count in counts.items() if count] or ["nothing changes"]
    if failed := sum(release.status == "error" for release in report.releases):
        parts = [*(parts if any(counts.values()) else []), f"{failed} not compared in full"]
    return f"{counted(len(report.releases), 'release')}: {', '.join(parts)}."


def title(release: ReleaseReport) -> str:
    """The release, with the versions of its chart and its deployers."""
    preview = preview_of(release)
    versions = " → ".join(dict.fromkeys(filter(None, [preview.old_chart_version, release.chart_version])))
    under = f"under {joined(preview.deployers)}" if preview.deployers else ""
    return " ".join(filter(None, [phrases.title(release.release), versions, under]))


def verdict(release: ReleaseReport) -> str:
    """What happens to it, in words that hold nothing of the user's."""
    preview = preview_of(release)
    if release.status == "error" and not release.is_partial:
        return "could not be compared"
    counts = Counter(change.change for change in preview.objects)
    parts = [f"{counts[change]} {change}" for change in ("changed", "added", "removed") if counts[change]]
    words = f"{counted(len(preview.objects), 'object')} {next(iter(counts))}" if len(parts) == 1 else ""
    words = words or (f"{len(preview.objects)} objects: {', '.join(parts)}" if parts else "nothing changes")
    if any(finding.rule == "upgrade-refused" for finding in release.findings):
        words = f"refused; {words}" if parts else "refused"
    if preview.change != "changed":
        words = f"the release is {preview.change}; {words}"
    return f"compared only in part; {words}" if release.is_partial else words


def consequences(release: ReleaseReport) -> Iterator[StyledLine]:
    preview = preview_of(release)
    if preview.old_name:
        yield prose(f"it was {preview.old_name}, and is now {release.release.namespace}/{release.release.name}")
    yield from map(prose, (release.error or "").splitlines())
    if release.error_accepted:
        yield prose(f"accepted: {release.error_accepted}")
    failing = [finding for finding in release.findings if not finding.ignored]
    failing.sort(key=lambda finding: (finding.severity != "error", finding.category != "change"))
    writer = CauseWriter(details=True)
    for kind in by_kind(Found(finding, release.release) for finding in failing):
        heading, *rest = writer.block(kind)
        yield heading if kind[0].finding.category == "change" else heading._replace(text=f"{heading.text} (new)")
        yield from rest
    yield from map(prose, preview.consequences)
    for finding in release.findings:
        if finding.ignored and finding.category == "change":
            yield prose(f"ignored: {finding.message}: {finding.ignored}")


def diff(preview: ReleasePreview) -> Iterator[DiffLine]:
    """A line for each object, and under it one for each field. An object with one short change is one line."""
    for change in preview.objects:
        label = f"{change.kind}/{change.name}{' (hook)' if change.hook else ''}"
        if change.change != "changed":
            yield DiffLine("+" if change.change == "added" else "-", label)
        elif len(change.lines) == 1:
            yield DiffLine("~", f"{label}  {_in_one_line(change.lines[0])}")
        elif change.lines:
            yield DiffLine("~", label)
            yield from (line._replace(text=f"    {line.text}") for line in change.lines)
    if following := [change for change in preview.objects if change.follows_version]:
        yield DiffLine("~", f"the labels with the chart's version, on {_named(following)}")


def _in_one_line(line: DiffLine) -> str:
    return line.text if line.mark == "~" else f"{line.mark} {line.text}"


def _named(changes: list[ObjectChange]) -> str:
    return f"{changes[0].kind}/{changes[0].name}" if len(changes) == 1 else counted(len(changes), "object")


def _release(release: ReleaseReport) -> Iterator[StyledLine]:
    is_bad = release.status == "error" or harms(release, "error")
    yield prose(f"{title(release)}: {verdict(release)}", "error" if is_bad else "strong")
    leading = [line._replace(text=f"  {line.text}") for line in consequences(release)]
    changes = [StyledLine(f"  {line.mark} {line.text}", _STYLES[line.mark]) for line in diff(preview_of(release))]
    yield from [*leading, StyledLine(), *changes] if leading and changes else leading or changes
    yield from (prose(f"  note: {note}") for note in notes_on(release))
