"""What stopped the search for a call, in words."""

import re

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Step
from helmidem.explore.goals import Goal, Goals
from helmidem.explore.runner import ScenarioRunner
from helmidem.explore.search import Exploration
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.scope import Precondition, Word
from helmidem.support import limits
from helmidem.support.redact import redact

_LONGEST_QUOTE = 160


class Reasons:
    """Says why a call did not run."""

    def __init__(self, chart_index: ChartIndex, goals: Goals, search: Exploration, runner: ScenarioRunner) -> None:
        self._chart_index, self._fixed_tests = chart_index, goals.fixed_tests
        self._search, self._runner = search, runner

    def of(self, site: Site, tried_with: Scenario | None) -> str:
        goals = [goal for goal in self._search.goals_of[site] if not goal.is_use]
        refusals = [self._search.refused[goal] for goal in self._search.goals_of[site] if goal in self._search.refused]
        if not goals:
            return self._never_read(site)
        if refusals:
            complaint = redact(refusals[0], self._chart_index.templates.release)
            return f"Helm refuses the values that lead to it: {_shortened(complaint)}"
        if not self._search.best_goal(site):
            return self._unsolved(goals[0])
        if self._runner.is_spent or not tried_with:
            return f"the budget of {limits.EXPLORE_RENDERS} renders ran out"
        return self._not_seen(goals[0], tried_with)

    def _never_read(self, site: Site) -> str:
        for mention in filter(None, [site.call, site.via]):
            for test, _ in mention.step.conditions():
                if Word(mention.source, test.start) in self._fixed_tests:
                    return f"no value changes {_named(mention.source, test)}"
        return "no way to it was found from any template"

    def _unsolved(self, goal: Goal) -> str:
        for precondition in goal.precondition.from_outermost():
            if not self._search.planner.solver.is_possible(precondition.condition):
                return f"no values were found that get past {_test_of(precondition)}"
        return "the chart refuses all the values that were found to lead to it"

    def _not_seen(self, goal: Goal, scenario: Scenario) -> str:
        for precondition in goal.precondition.from_outermost():
            if scenario.truth(precondition.passes) is None:
                return f"the values that were tried did not get past {_test_of(precondition)}"
        return "it did not run with the values that seemed to lead to it"


def _test_of(precondition: Precondition) -> str:
    return (
        _named(precondition.source, precondition.step)
        if precondition.source and precondition.step
        else "the condition that brings it in"
    )


def _named(source: Source, test: Step) -> str:
    file, line = source.location(test.start)
    if source.file.kind != "template":  # its text may hold a secret
        return f"the `{test.keyword}` at {file}:{line}"
    return f"`{_shortened(f'{test.keyword} {test.body}')}` ({file}:{line})"


def _shortened(text: str) -> str:
    line = re.sub(r"\s+", " ", text).strip()
    return line if len(line) <= _LONGEST_QUOTE else line[:_LONGEST_QUOTE] + " …"
