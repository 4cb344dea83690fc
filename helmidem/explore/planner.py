"""The values for each goal, mended as Helm refuses them, and the goals that can share a render."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from helmidem.checks.causes import FAILED_AT
from helmidem.explore.candidates import placeholder
from helmidem.explore.goals import Goal
from helmidem.explore.solver import Solver
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.reader import SymbolicReader
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.terms import Path, Term
from helmidem.fixes.values.influences import named_by

_REFUSES = re.compile(r"\b(fail|required)\b")
_SCHEMA_COMPLAINT = re.compile(r"(?m)^\s*- (?:at ')?([\w./()-]*)'?: (?:missing propert\w+ '(\w+)'|(\w+) is required)?")
_MOST_SUPPLIED = 6
_SURELY_SMALL = 2


class GoalValues(NamedTuple):
    """A goal, and the values that should reach it."""

    goal: Goal
    scenario: Scenario


class GoalGroup(NamedTuple):
    """Goals whose values do not clash, and all those values."""

    goals: list[Goal]
    scenario: Scenario


class ScenarioPlanner:
    """Knows the smallest scenario for each goal, given what Helm has refused so far."""

    def __init__(self, chart_index: ChartIndex) -> None:
        self.solver = Solver(chart_index)
        self._chart_index = chart_index
        self._solved: dict[Term, Scenario | None] = {}
        self._scenarios: dict[tuple[str, bool], Scenario] = {}
        self._guessed: dict[Goal, Scenario] = {}
        self._replaced: dict[str, Scenario] = {}  # by the key of a scenario that lacked a value
        self._supplied: dict[str, int] = {}  # how many values a scenario was given that way
        self._read_for_refusals: set[str] = set()
        self._accounted_for: set[str] = set()

    def scenario_for(self, goal: Goal) -> Scenario | None:
        scenario = self._guessed.get(goal) or self._solution(goal.precondition.condition)
        while scenario and scenario.key in self._replaced:
            scenario = self._replaced[scenario.key]
        return scenario

    def _solution(self, condition: Term) -> Scenario | None:
        scenario = self._solved.get(condition)
        if condition not in self._solved or (scenario and self.solver.refusal_in(scenario)):
            try:
                scenario = self.solver.smallest(condition, self._chart_index.start)
                self._solved[condition] = scenario and self._shared(scenario, condition)
            except RecursionError:
                self._solved[condition] = None
        return self._solved[condition]

    def _shared(self, scenario: Scenario, condition: Term) -> Scenario:
        """Another goal's scenario where that is the same or smaller: the solver compares only a few solutions."""
        known = (other for other in self._scenarios.values() if other.is_upgrade == scenario.is_upgrade)
        smaller = sorted((other for other in known if other.size < scenario.size), key=lambda other: other.size)
        for other in smaller if scenario.size > _SURELY_SMALL else ():
            if other.truth(condition) and not self.solver.refusal_in(other):
                return other
        return self._scenarios.setdefault((scenario.key, scenario.is_upgrade), scenario)

    def prefer(self, goal: Goal, scenario: Scenario) -> None:
        self._guessed[goal] = scenario

    def by_size(self, goals: Iterable[Goal]) -> list[GoalValues]:
        """The goals that have a scenario, each with it, the smallest first."""
        planned = [GoalValues(goal, scenario) for goal in goals if (scenario := self.scenario_for(goal))]
        return sorted(planned, key=lambda plan: (plan.scenario.is_upgrade, plan.scenario.size))

    def group(self, goals: Sequence[Goal]) -> GoalGroup:
        """The first goal, and each later one that holds together with all before it."""
        alike: dict[str, list[Goal]] = {}
        scenarios: dict[str, Scenario] = {}
        for goal in goals:
            if scenario := self.scenario_for(goal):
                alike.setdefault(scenario.key, []).append(goal)
                scenarios.setdefault(scenario.key, scenario)
        group = GoalGroup([], self._chart_index.start)
        for key, more in alike.items():
            both, members = group.scenario.joined(scenarios[key]), [*group.goals, *more]
            if both and not (group.goals and (self.solver.refusal_in(both) or not self._all_hold(members, both))):
                group = GoalGroup(members, both)
        return group

    def _all_hold(self, goals: Iterable[Goal], scenario: Scenario) -> bool:
        for goal in goals:
            own = self.scenario_for(goal)
            circumstances = scenario.at_upgrade if own and own.is_upgrade else scenario.at_install
            if circumstances.truth(goal.precondition.condition) is False:
                return False
        return True

    def learn(self, failure: str, scenario: Scenario) -> bool:
        """Read the refusals of the template that failed. True if one of them accounts for the failure."""
        for name, _ in FAILED_AT.findall(failure)[:1]:
            if name not in self._read_for_refusals and (found := self._chart_index.templates.template(name)):
                self._read_for_refusals.add(name)
                try:
                    refusals = SymbolicReader(self._chart_index, *found, _REFUSES).refusals
                    # The user's own values render, so a refusal that seems to hold for them was misread.
                    self.solver.refusals += [term for term in refusals if not self._chart_index.start.truth(term)]
                except RecursionError:
                    return False
        if scenario.key in self._accounted_for or not self.solver.refusal_in(scenario):
            return False
        self._accounted_for.add(scenario.key)
        return True

    def repair(self, failure: str, scenario: Scenario) -> bool:
        """Change the scenario that Helm refused. True if its goals now have another one, or none."""
        return self.learn(failure, scenario) or self._supply(failure, scenario)

    def _supply(self, failure: str, scenario: Scenario) -> bool:
        """Add a placeholder for the empty value that the failure is most plainly about, if there is one."""
        distances = named_by(failure, self._chart_index.templates)
        named: list[Path] = [*_missed_by_schema(failure), *sorted(distances, key=distances.__getitem__)]
        empty = (path for path in named if scenario.read(path) in (None, "", [], {}) and path not in scenario.changes)
        path = next(empty, None)
        supplied = self._supplied.get(scenario.key, 0)
        if not path or supplied >= _MOST_SUPPLIED:
            return False
        fuller = self._replaced[scenario.key] = scenario.with_value(path, placeholder(path, self._chart_index))
        self._supplied[fuller.key] = supplied + 1
        return True


def _missed_by_schema(failure: str) -> list[Path]:
    """The paths that a schema's complaint names. Helm 3 and Helm 4 each have their own words for it."""
    complaints = _SCHEMA_COMPLAINT.findall(failure) if "specifications of the schema" in failure else []
    return [
        tuple(key for key in (*re.split(r"[./]", place), missing or required) if key not in ("", "(root)"))
        for place, missing, required in complaints
    ]
