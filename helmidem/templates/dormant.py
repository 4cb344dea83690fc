"""Objects that are switched off, and helpers that nothing includes. Helm would parse them for each render."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from helmidem.templates import syntax
from helmidem.templates.sources import edited

WOKE = "helmidem: a dormant part of the chart was rendered"
_KIND = re.compile(r"\nkind:")
_INCLUDED = re.compile(r"""(?:include|template)\s+\\?["`]([^"`\\]+)""")  # a quoted value escapes its quotes


def without_dormant_objects(text: str, before: int) -> str:
    """For a template that printed nothing: the branches that hold its objects fail if they run. Lines stay in place.

    Only branches that open `before` that offset are taken.
    """
    edits: list[tuple[int, int, str]] = []
    for start, end in sorted(set(_branches_with_objects(text))):
        if start <= before and not (edits and start < edits[-1][1]):
            edits.append(_failing(text, start, end))
    return edited(text, edits)


def helpers_in_use(texts: Iterable[str]) -> set[str]:
    """The helpers that these texts seem to include, directly or through others."""
    unread: list[str] = []
    bodies = defaultdict(list)
    for text in texts:
        helpers = list(_helpers(text))
        unread.append(edited(text, [(start, end, "") for _, start, end in helpers]))
        for name, start, end in helpers:
            bodies[name].append(text[start:end])
    names: set[str] = set()
    while unread:
        for name in _INCLUDED.findall(unread.pop()):
            names.add(name)
            unread += bodies.pop(name, [])
    return names


def without_dormant_helpers(text: str, in_use: set[str]) -> str:
    """The other helpers fail if they run. Lines stay in place."""
    return edited(text, [_failing(text, start, end) for name, start, end in _helpers(text) if name not in in_use])


def _failing(text: str, start: int, end: int) -> tuple[int, int, str]:
    return start, end, f"{{{{ fail `{WOKE}` }}}}" + "\n" * text.count("\n", start, end)


def _helpers(text: str) -> Iterator[tuple[str, int, int]]:
    """Each definition's name and inside. None where a `block` defines one helper within another."""
    steps = syntax.steps(text) if "define" in text else ()
    if any(step.keyword == "block" for step in steps):
        return
    for opening, closing in pairwise(step for step in steps if not step.parent):
        if opening.keyword == "define":
            yield str(opening.define), opening.end, closing.start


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
