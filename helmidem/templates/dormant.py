"""Objects that are switched off. They are often half of a chart's text, and Helm parses them for each render."""

import re
from bisect import bisect
from collections.abc import Iterator

from helmidem.templates import syntax
from helmidem.templates.sources import edited

WOKE = "helmidem: a dormant object was rendered"
_KIND = re.compile(r"\nkind:")


def without_dormant_objects(text: str, before: int) -> str:
    """For a template that printed nothing: the branches that hold its objects fail if they run. Lines stay in place.

    Only branches that open `before` that offset are taken.
    """
    edits: list[tuple[int, int, str]] = []
    for start, end in sorted(set(_branches_with_objects(text))):
        if start <= before and not (edits and start < edits[-1][1]):
            edits.append((start, end, f"{{{{ fail `{WOKE}` }}}}" + "\n" * text.count("\n", start, end)))
    return edited(text, edits)


def _branches_with_objects(text: str) -> Iterator[tuple[int, int]]:
    """The inside of the innermost branch around each `kind:`."""
    steps = syntax.steps(text)
    for kind in _KIND.finditer(text):
        after = bisect(steps, kind.start(), key=lambda step: step.start)
        if not after:
            continue
        last = steps[after - 1]
        branch = last.parent if last.keyword in ("", "end") else last
        if branch and not branch.define and branch.keyword != "block":
            closing = next((step for step in steps[after:] if step.parent is branch.parent), None)
            if closing:
                yield branch.end, closing.start
