"""Works back from a condition to changes of the values that meet it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from helmidem.explore.candidates import candidates, guessed_values
from helmidem.explore.symbolic import functions
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.scenario import Scenario, non_empty_parts
from helmidem.explore.symbolic.terms import (
    Apply,
    CallResult,
    Conditional,
    Constant,
    Deferred,
    Term,
    ValueAt,
    all_of,
    any_of,
    choice,
    negation,
)

_MOST_STEPS = 800  # for one condition
_COMPARED = 6  # solutions, of which the smallest is taken
_MOST_COMPANIONS = 8


class Solver:
    """Finds scenarios in which a condition holds, and none of the chart's known refusals does."""

    def __init__(self, chart_index: ChartIndex) -> None:
        self.refusals: list[Term] = []
        self._chart_index = chart_index
        self._branched: dict[Term, Term] = {}
        self._steps_left = 0

    def smallest(self, condition: Term, start: Scenario) -> Scenario | None:
        for circumstances in (start.at_install, start.at_upgrade):
            self._steps_left = _MOST_STEPS
            if circumstances.truth(condition) is not False and not self.refusal_in(circumstances):
                return circumstances
            solutions = list(islice(self._allowed(condition, circumstances, _MOST_COMPANIONS), _COMPARED))
            if solutions:
                return min((self._shrunk(solution, condition) for solution in solutions), key=_cost)
        return None

    def is_possible(self, condition: Term) -> bool:
        """Whether values meet it, whatever the chart would then refuse."""
        self._steps_left = _MOST_STEPS
        start = self._chart_index.start
        try:
            return any(any(self._ways(condition, True, scenario)) for scenario in (start, start.at_upgrade))
        except RecursionError:
            return False

    def guesses(self, condition: Term, scenario: Scenario) -> Iterator[Scenario]:
        """Scenarios that each change one value of a condition, for where only Helm can tell whether it holds."""
        for setting, constants in _undecided_reads(condition, scenario):
            for value in guessed_values(setting.path, constants, self._chart_index):
                if value != scenario.read(setting.path):
                    yield scenario.with_value(setting.path, value)

    def refusal_in(self, scenario: Scenario) -> Term | None:
        return next((refusal for refusal in self.refusals if scenario.at_install.truth(refusal)), None)

    def _allowed(self, condition: Term, start: Scenario, companions: int) -> Iterator[Scenario]:
        for scenario in self._ways(condition, True, start):
            if not (refusal := self.refusal_in(scenario)):
                yield scenario
            elif companions:
                yield from self._allowed(all_of(condition, negation(refusal)), scenario, companions - 1)

    def _shrunk(self, scenario: Scenario, condition: Term) -> Scenario:
        is_certain = scenario.truth(condition)
        for path in list(scenario.changes):
            smaller = scenario.without(path)
            if smaller.truth(condition) in (True, is_certain) and not self.refusal_in(smaller):
                scenario = smaller
        return scenario

    def _ways(self, term: Term, wanted: bool, scenario: Scenario) -> Iterator[Scenario]:
        """Scenarios in which the term's truth is as wanted, or is for Helm to tell."""
        self._steps_left -= 1
        if scenario.truth(term) in (wanted, None):
            yield scenario
        elif self._steps_left > 0 and not isinstance(term, Constant):
            changed = self._changed(self._as_choice(term), wanted, scenario)
            yield from (other for other in changed if other.truth(term) in (wanted, None))

    def _changed(self, term: Term, wanted: bool, scenario: Scenario) -> Iterator[Scenario]:
        if not isinstance(term, Conditional):
            yield from self._tried(term, scenario)
            return
        now = scenario.truth(term.test) is not False
        for outcome in (now, not now):
            branch = term.then if outcome else term.otherwise
            if isinstance(branch, Constant) and bool(branch.value) != wanted:
                continue
            if branch is term.test and outcome != wanted:
                continue
            for passing in self._ways(term.test, outcome, scenario):
                yield from self._ways(branch, wanted, passing)

    def _tried(self, term: Term, scenario: Scenario) -> Iterator[Scenario]:
        """Scenarios that turn a test with no branch in it round, by one of the values that it reads."""
        leaves = list(_leaves(term))
        constants = _constants(leaves)
        before = scenario.truth(term)
        for leaf in leaves:
            if isinstance(leaf, ValueAt) and leaf.path != leaf.scope:
                tries = candidates(leaf.path, constants, self._chart_index)
                changed = (scenario.with_value(leaf.path, value) for value in tries)
                yield from islice(
                    (other for other in changed if other.truth(term) == (not before)), 2 if constants else 1
                )
            elif isinstance(leaf, Apply) and leaf.function == "Has":
                names = (scenario.result(argument) for argument in leaf.arguments)
                yield scenario.with_api_versions(
                    [*scenario.api_versions, *(name for name in names if isinstance(name, str))]
                )

    def _as_choice(self, term: Term) -> Term:
        """A term that is as true as this one, with a choice that is inside it brought to the top."""
        if isinstance(term, Deferred):
            return self._as_choice(term.output)
        if isinstance(term, CallResult):
            return self._as_choice(term.result)
        if parts := non_empty_parts(term):
            return self._as_choice(any_of(parts))
        return self._lifted(term)

    def _lifted(self, term: Term) -> Term:
        if term not in self._branched:
            self._branched[term] = self._lift(term)
        return self._branched[term]

    def _lift(self, term: Term) -> Term:
        if isinstance(term, Deferred):
            return self._lifted(term.output)
        if isinstance(term, CallResult):
            return self._lifted(term.result)
        if not (isinstance(term, Apply) and (functions.is_known(term.function) or term.function == "Has")):
            return term
        arguments = tuple(map(self._lifted, term.arguments))
        for index, argument in enumerate(arguments):
            if isinstance(argument, Conditional):
                then, otherwise = (
                    Apply(term.function, (*arguments[:index], branch, *arguments[index + 1 :]))
                    for branch in (argument.then, argument.otherwise)
                )
                return choice(argument.test, then, otherwise)
        return Apply(term.function, arguments)


def _cost(scenario: Scenario) -> tuple[int, int, int, int]:
    """The key that sorts the plainest scenario first.

    No null if it can be helped, then few changes: on before off, and a switch before a made-up value.
    """
    changes = scenario.changes.values()
    return (
        sum(value is None for value in changes),
        scenario.size,
        sum(not value for value in changes),
        sum(not isinstance(value, bool) for value in changes),
    )


def _leaves(term: Term) -> Iterator[Term]:
    if isinstance(term, Apply) and term.function != "Has":
        for argument in term.arguments:
            yield from _leaves(argument)
    else:
        yield term


def _constants(leaves: Sequence[Term]) -> list[Any]:
    """The constants among these terms, with the items of a list, as in `has .mode (list "a" "b")`."""
    found = [leaf.value for leaf in leaves if isinstance(leaf, Constant)]
    return [item for constant in found for item in (constant if isinstance(constant, list | dict) else [constant])]


def _undecided_reads(condition: Term, scenario: Scenario) -> Iterator[tuple[ValueAt, list[Any]]]:
    waiting = [condition]
    for term in waiting:
        if scenario.truth(term) is not None:
            continue
        inner = [term.output] if isinstance(term, Deferred) else term.parts
        waiting += [part for part in inner if part not in waiting]
        if isinstance(term, Apply):
            leaves = [leaf.test if isinstance(leaf, Conditional) else leaf for leaf in _leaves(term)]
            settings = (leaf for leaf in leaves if isinstance(leaf, ValueAt) and leaf.path != leaf.scope)
            yield from ((setting, _constants(leaves)) for setting in settings)
