"""A preview as a pull request's comment. Text from a chart stands only in code spans and code blocks."""

from collections.abc import Iterator

from helmidem.model.report import ReleaseReport, Report
from helmidem.reports.formats import preview
from helmidem.reports.formats.markdown import COMMENT_BYTES
from helmidem.reports.formats.markdown_text import block, code, fitting, size

_ROOM_FOR_THE_REST = 1000
_OPEN_UP_TO = 30  # lines of a diff; a longer one is folded
_CUT = "\nSome of the preview does not fit here. The `text` and `json` formats hold all of it.\n"


def render(report: Report, *, most_bytes: int = COMMENT_BYTES) -> str:
    """If it is too long, diffs are left out before any consequence is."""
    releases = preview.worst_first(report)
    head = f"## helmidem preview\n\n{preview.totals(report)}\n"
    remarks = [line.text for line in preview.remarks(report)]
    leads = [_lead(release) for release in releases]
    diffs = [_diff(release) for release in releases]
    foot = "".join(f"\n{code(remark)}\n" for remark in remarks)
    room = most_bytes - _ROOM_FOR_THE_REST - size(head)
    shown = set(fitting([*leads, foot, *sorted(diffs, key=len)], room))
    pieces = [
        *(piece for lead, diff in zip(leads, diffs, strict=True) if lead in shown for piece in (lead, diff)),
        foot,
    ]
    kept = fitting((piece for piece in pieces if piece in shown), room)
    return "".join([head, *kept, _CUT if len(kept) < 2 * len(releases) + 1 else ""])


def _lead(release: ReleaseReport) -> str:
    verdict = preview.verdict(release)
    is_bad = release.status == "error" or preview.harms(release, "error")
    errors = f", with {preview.harms(release, 'error')} failing" if preview.harms(release, "error") else ""
    lines = [line.text for line in preview.consequences(release)]
    return "".join(
        [
            f"\n### {code(preview.title(release))}\n\n",
            f"**{verdict.capitalize()}{errors}.**\n" if is_bad else f"{verdict.capitalize()}.\n",
            f"\n{block(chr(10).join(lines))}\n" if lines else "",
        ]
    )


def _diff(release: ReleaseReport) -> str:
    lines = list(_diff_lines(release))
    shown = f"\n{block(chr(10).join(lines), 'diff')}\n" if lines else ""
    if len(lines) > _OPEN_UP_TO:
        shown = f"\n<details><summary>The diff, {len(lines)} lines</summary>\n{shown}\n</details>\n"
    return shown + "".join(f"\nNote: {code(note)}\n" for note in preview.notes_on(release))


def _diff_lines(release: ReleaseReport) -> Iterator[str]:
    """GitHub colours a line that starts with "!"."""
    return (f"{line.mark.replace('~', '!')} {line.text}" for line in preview.diff(preview.preview_of(release)))
