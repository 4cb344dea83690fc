"""Markdown for a pull request or a job summary. Text from a chart stands only in code spans and code blocks."""

import re
from collections.abc import Iterable

from helmidem.model import Report
from helmidem.reports import phrases, tally
from helmidem.reports.explored_page import CUT_NOTICE, gitops_parts, is_about_one_explored_chart
from helmidem.reports.templating import environment, overview

COMMENT_BYTES = 65_000  # GitHub refuses a comment of more than 65,536 characters
_ROOM_FOR_THE_REST = 1000
_LISTED = ("unchecked", "unstable", "partial")


def render(report: Report, *, most_bytes: int = COMMENT_BYTES) -> str:
    templates = environment()
    templates.filters.update(code=_code, cell=_cell, block=_block)
    room = most_bytes - _ROOM_FOR_THE_REST
    if is_about_one_explored_chart(report):
        pieces = gitops_parts(report, templates)
        fitting = _fitting(pieces, room)
        return "".join(fitting) + (CUT_NOTICE if len(fitting) < len(pieces) else "")
    parts = vars(templates.get_template("report.md.j2").make_module(overview(report)))
    listed = [release for release in tally.worst_first(report) if tally.state(release) in _LISTED]
    remarks = [
        *(f"passed over {entry.file}:{entry.line}: {entry.reason}" for entry in report.passed_over),
        *report.notes,
    ]
    notes = _fitting(map(parts["note"], remarks), room // 8)
    rows = _fitting(map(parts["row"], listed), room // 4)
    sections = _fitting(map(parts["section"], listed), room - _size("".join([*notes, *rows])))
    is_cut = (len(notes), len(rows), len(sections)) != (len(remarks), len(listed), len(listed))
    return str(parts["page"](rows, sections, notes, is_cut))


def _fitting(pieces: Iterable[str], room: int) -> list[str]:
    """Whole pieces only, so that no block is left open."""
    fitting = []
    for piece in pieces:
        if _size(piece) <= room:
            fitting.append(piece)
            room -= _size(piece)
    return fitting


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def _code(text: str) -> str:
    line = phrases.for_log(" ".join(text.split()))
    padding = " " if "`" in line or not line else ""
    return f"{_fence(line, 1)}{padding}{line}{padding}{_fence(line, 1)}"


def _cell(text: str) -> str:
    """A bar ends a table's cell even inside a code span, and renderers disagree on how to escape one."""
    return _code(text.replace("|", "\u00a6"))


def _block(text: str, language: str = "text") -> str:
    body = phrases.for_log(text).strip("\n")
    return f"{_fence(body, 3)}{language}\n{body}\n{_fence(body, 3)}"
