"""Lines for a terminal or a log: their colours, and how they fit its width."""

import re
import textwrap
from collections.abc import Iterable
from typing import Literal, NamedTuple

from helmidem.reports.phrases import for_log

Style = Literal["error", "warning", "good", "frame", "strong", "added", "removed", "plain"]

_CODES: dict[Style, str] = {
    "error": "1;31",
    "warning": "1;33",
    "good": "1;32",
    "frame": "34",
    "strong": "1",
    "added": "32",
    "removed": "31",
}
_LEAD = re.compile(r" *(= (help: )?|note: |- )?")
_NARROWEST = 40


class StyledLine(NamedTuple):
    """Text that may come from a chart."""

    text: str = ""
    style: Style = "plain"
    is_prose: bool = False  # it may be broken between words; what people copy must not be


def prose(text: str, style: Style = "plain") -> StyledLine:
    """A line that may be broken between words. A text of several lines ends in something to copy, and is not."""
    return StyledLine(text, style, is_prose="\n" not in text)


def as_text(lines: Iterable[StyledLine], *, color: bool = False, width: int | None = None) -> str:
    return "".join(_shown(line, color, width) + "\n" for line in lines)


def _shown(line: StyledLine, color: bool, width: int | None) -> str:
    text = line.text
    if width and line.is_prose and len(text) > width:
        lead = _LEAD.match(text)
        hanging = " " * max(lead.end() if lead else 0, 2)
        text = textwrap.fill(
            text, max(width, _NARROWEST), subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False
        )
    text = for_log(text)
    return f"\x1b[{_CODES[line.style]}m{text}\x1b[0m" if color and line.style in _CODES else text
