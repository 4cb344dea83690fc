"""Markdown in which a chart's text stays text, and that fits in a comment."""

import re
from collections.abc import Iterable

from helmidem.reports import phrases


def fitting(pieces: Iterable[str], room: int) -> list[str]:
    """The pieces that fit in the room. None is cut, so that no block is left open."""
    kept = []
    for piece in pieces:
        if size(piece) <= room:
            kept.append(piece)
            room -= size(piece)
    return kept


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _fence(text: str, shortest: int) -> str:
    return "`" * max(shortest, 1 + max(map(len, re.findall("`+", text)), default=0))


def code(text: str) -> str:
    line = phrases.for_log(" ".join(text.split()))
    padding = " " if "`" in line or not line else ""
    return f"{_fence(line, 1)}{padding}{line}{padding}{_fence(line, 1)}"


def cell(text: str) -> str:
    """The text as a table's cell. A bar is replaced: it ends a cell even in a code span, and has no sure escape."""
    return code(text.replace("|", "\u00a6"))


def block(text: str, language: str = "text") -> str:
    body = phrases.for_log(text).strip("\n")
    return f"{_fence(body, 3)}{language}\n{body}\n{_fence(body, 3)}"
