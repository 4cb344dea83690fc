"""What stopped the search for a call, in words."""

import re

from helmidem import limits
from helmidem.explore.goals import Goal, Goals
from helmidem.explore.search import Search
from helmidem.explore.symbolic.library import Library
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.scope import Guard, Word
from helmidem.explore.trials import Trials
from helmidem.redact import redact
from helmidem.templates.sites import Site
from helmidem.templates.sources import Source
from helmidem.templates.syntax import Step

_LONGEST_QUOTE = 160


class Reasons:
    """Says why a call did not run."""

    def __init__(self, library: Library, goals: Goals, search: Search, trials: Trials) -> None:
        self._library, self._fixed_tests, self._search, self._trials = library, goals.fixed_tests, search, trials

    def of(self, site: Site, tried_with: Scenario | None) -> str:
        goals = [goal for goal in self._search.goals_of[site] if not goal.is_use]
        refusals = [self._search.refused[goal] for goal in self._search.goals_of[site] if goal in self._search.refused]
        if not goals:
            return self._never_read(site)
        if refusals:
            complaint = redact(refusals[0], self._library.templates.release)
            return f"Helm refuses the values that lead to it: {_shortened(complaint)}"
        if not self._search.best_goal(site):
            return self._unsolved(goals[0])
        if self._trials.is_spent or not tried_with:
            return f"the budget of {limits.EXPLORE_RENDERS} renders ran out"
        return self._not_seen(goals[0], tried_with)

    def _never_read(self, site: Site) -> str:
        for mention in filter(None, [site.call, site.via]):
            for test, _ in mention.step.conditions():
                if Word(mention.source, test.start) in self._fixed_tests:
                    return f"no value changes {_named(mention.source, test)}"
        return "no way to it was found from any template"

    def _unsolved(self, goal: Goal) -> str:
        for guard in goal.guard.from_outermost():
            if not self._search.planner.solver.is_possible(guard.condition):
                return f"no values were found that get past {_test_of(guard)}"
        return "the chart refuses all the values that were found to lead to it"

    def _not_seen(self, goal: Goal, scenario: Scenario) -> str:
        for guard in goal.guard.from_outermost():
            if scenario.truth(guard.passes) is None:
                return f"the values that were tried did not get past {_test_of(guard)}"
        return "it did not run with the values that seemed to lead to it"


def _test_of(guard: Guard) -> str:
    return _named(guard.source, guard.step) if guard.source and guard.step else "the condition that brings it in"


def _named(source: Source, test: Step) -> str:
    file, line = source.location(test.start)
    if source.file.kind != "template":  # its text may hold a secret
        return f"the `{test.keyword}` at {file}:{line}"
    return f"`{_shortened(f'{test.keyword} {test.body}')}` ({file}:{line})"


def _shortened(text: str) -> str:
    line = re.sub(r"\s+", " ", text).strip()
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + " …"
