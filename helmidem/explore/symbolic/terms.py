"""Expressions over a chart's values: what a template would compute, with the values left open."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from helmidem.chart.templates.sites import Site
from helmidem.model.release import ValuePath

Path = tuple[str | int, ...]  # into the values; a number is a place in a list
PLACEHOLDER = "example"  # the text, and the key of a map, that exploring makes up
_NO_SITES: frozenset[Site] = frozenset()


@dataclass(eq=False)
class Term:
    """An expression. Terms are shared, and are equal only if they are the same."""

    @property
    def parts(self) -> tuple["Term", ...]:
        return ()

    def __post_init__(self) -> None:
        # The volatile calls that it is computed from.
        self.sites: frozenset[Site] = _NO_SITES.union(*(part.sites for part in self.parts if part.sites))


@dataclass(eq=False)
class Constant(Term):
    """What no value changes."""

    value: Any


@dataclass(eq=False)
class ValueAt(Term):
    """One of the values."""

    path: Path
    scope: ValuePath = ()  # where the values of the chart that reads it begin


@dataclass(eq=False)
class Apply(Term):
    """A template function with its arguments. The result of one that `functions.py` lacks is unknown."""

    function: str
    arguments: tuple[Term, ...] = ()

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.arguments


@dataclass(eq=False)
class Conditional(Term):
    """One of two terms, as a test decides. `if`, `and`, `or`, `not` and `default` all come down to this."""

    test: Term
    then: Term
    otherwise: Term

    @property
    def parts(self) -> tuple[Term, ...]:
        return self.test, self.then, self.otherwise


@dataclass(eq=False)
class CallResult(Term):
    """The result of a volatile call."""

    site: Site
    result: Term
    can_move: Term  # the order of a map needs two keys

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.result,)

    def __post_init__(self) -> None:
        self.sites = self.result.sites | {self.site}


@dataclass(eq=False)
class Deferred(Term):
    """A helper's output. Most are never asked for, so the helper is read only when this is."""

    argument: Term
    read: Callable[[], Term]

    @property
    def parts(self) -> tuple[Term, ...]:
        return (self.argument,)

    @cached_property
    def output(self) -> Term:
        return self.read()


TRUE, FALSE, NOTHING, NO_TEXT = Constant(True), Constant(False), Constant(None), Constant("")
OPAQUE = Apply("")


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    if isinstance(test, Constant):
        return then if test.value else otherwise
    if isinstance(then, Constant) and isinstance(otherwise, Constant) and repr(then.value) == repr(otherwise.value):
        return then
    return then if then is otherwise else Conditional(test, then, otherwise)


def carrying(term: Term, other: Term) -> Term:
    """The same result as `term`, on which the volatile calls in `other` also bear."""
    return Apply("carrying", (term, Apply("", (other,)))) if other.sites else term


def negation(term: Term) -> Term:
    return choice(term, FALSE, TRUE)


def all_of(*terms: Term) -> Term:
    result: Term = TRUE
    for term in reversed(terms):
        result = term if result is TRUE else choice(term, result, FALSE)
    return result


def any_of(terms: Iterable[Term]) -> Term:
    distinct = list(dict.fromkeys(terms))
    if TRUE in distinct:
        return TRUE
    result: Term = FALSE
    for term in reversed(distinct):
        result = term if result is FALSE else choice(term, TRUE, result)
    return result


def shows_in(term: Term, site: Site) -> Term:
    """The condition under which the site bears on the term."""
    conditions: dict[Term, Term] = {}

    def visit(part: Term) -> Term:
        if site not in part.sites:
            return FALSE
        if part not in conditions:
            if isinstance(part, CallResult) and part.site is site:
                conditions[part] = part.can_move
            elif isinstance(part, Conditional):
                chosen = choice(part.test, visit(part.then), visit(part.otherwise))
                conditions[part] = any_of([chosen, visit(part.test)])
            else:
                conditions[part] = any_of(map(visit, part.parts))
        return conditions[part]

    return visit(term)
