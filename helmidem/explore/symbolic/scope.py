"""Where the reading of a template stands: its dot, its variables, and the tests on the way there."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Step
from helmidem.explore.symbolic.terms import Term, all_of


class Word(NamedTuple):
    """The place of a word in a template."""

    source: Source
    start: int


@dataclass(eq=False)
class Precondition:
    """One test on the way to a place, with those before it."""

    passes: Term
    outer: "Precondition | None" = None
    source: Source | None = None  # None: it is a subchart's `condition`, or part of a pipeline
    step: Step | None = None

    @cached_property
    def condition(self) -> Term:
        """This test and all before it."""
        return all_of(self.outer.condition, self.passes) if self.outer else self.passes

    def from_outermost(self) -> Iterator["Precondition"]:
        if self.outer:
            yield from self.outer.from_outermost()
        yield self


@dataclass
class BlockScope:
    """What the steps of one block share."""

    source: Source
    dot: Term
    variables: dict[str, Term]
    precondition: Precondition
    via: Word | None = None  # the outermost include on the way
    entered: tuple[str, ...] = ()  # the helpers and templates on the way

    def __post_init__(self) -> None:
        self.declared: set[str] = set()

    def inner(self, step: Step, passes: Term) -> "BlockScope":
        return replace(
            self,
            variables=dict(self.variables),
            precondition=Precondition(passes, self.precondition, self.source, step),
        )

    def declare(self, name: str, value: Term) -> None:
        self.variables[name] = value
        self.declared.add(name)
