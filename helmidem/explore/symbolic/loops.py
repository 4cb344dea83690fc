"""The turns of a `range`."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from helmidem.explore.symbolic.algebra import entries_of, items_of, resolved
from helmidem.explore.symbolic.library import Library
from helmidem.explore.symbolic.terms import OPAQUE, TRUE, Apply, Choice, Constant, Setting, Term, all_of, negation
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
    return list(islice(_turns(resolved(over), TRUE, step, library), _MOST_TURNS))


def _turns(over: Term, happens: Term, step: Step, library: Library) -> Iterator[Turn]:
    if isinstance(over, Choice):
        yield from _turns(over.then, all_of(happens, over.test), step, library)
        yield from _turns(over.otherwise, all_of(happens, negation(over.test)), step, library)
    elif (items := items_of(over)) is not None:
        yield from (Turn(happens, Constant(index), item) for index, item in enumerate(items))
    elif (entries := entries_of(over)) is not None:
        yield from (Turn(happens, Constant(key), item) for key, item in entries.items())
    elif isinstance(over, Setting):
        for key in _keys(over, step, library):
            yield Turn(all_of(happens, over), Constant(key), library.algebra.field(over, key))
    else:  # it counts as a turn even where there is none, so that what the loop holds is seen
        yield Turn(all_of(happens, over), OPAQUE, Apply("first", (over,)))


def _keys(over: Setting, step: Step, library: Library) -> list[str | int]:
    """Those that it has now; if it is empty, the one that a placeholder would have."""
    present = library.start.read(over.path)
    if isinstance(present, dict):
        return list(present) or [PLACEHOLDER]
    if isinstance(present, list):
        return list(range(len(present))) or [0]
    variables = step.pipeline.variables
    return [PLACEHOLDER] if len(variables) == 2 and variables[0] not in _COUNTERS else [0]
