"""The turns of a `range`."""

from typing import NamedTuple

from helmidem.explore.symbolic.algebra import entries_of, items_of
from helmidem.explore.symbolic.library import Library
from helmidem.explore.symbolic.terms import OPAQUE, TRUE, Apply, Constant, Setting, Term
from helmidem.templates.syntax import Step

PLACEHOLDER = "example"
_MOST_TURNS = 12
_COUNTERS = ("$i", "$idx", "$index", "$_")


class Turn(NamedTuple):
    """One turn, and the condition under which it happens."""

    happens: Term
    key: Term
    item: Term


def turns(over: Term, step: Step, library: Library) -> list[Turn]:
    if (items := items_of(over)) is not None:
        return [Turn(TRUE, Constant(index), item) for index, item in enumerate(items[:_MOST_TURNS])]
    if (entries := entries_of(over)) is not None:
        return [Turn(TRUE, Constant(key), entries[key]) for key in list(entries)[:_MOST_TURNS]]
    if isinstance(over, Setting):
        keys = _keys(over, step, library)[:_MOST_TURNS]
        return [Turn(over, Constant(key), library.algebra.field(over, key)) for key in keys]
    return [Turn(over, OPAQUE, Apply("first", (over,)))]  # one turn stands for them all


def _keys(over: Setting, step: Step, library: Library) -> list[str | int]:
    """Those that it has now; if it is empty, the one that a placeholder would have."""
    present = library.start.read(over.path)
    if isinstance(present, dict):
        return list(present) or [PLACEHOLDER]
    if isinstance(present, list):
        return list(range(len(present))) or [0]
    variables = step.pipeline.variables
    return [PLACEHOLDER] if len(variables) == 2 and variables[0] not in _COUNTERS else [0]
