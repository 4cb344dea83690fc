"""Which calls Helm was seen to run, and what stopped the search for each of the others."""

import re
from collections import defaultdict
from itertools import islice

from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.sites import Site
from helmidem.explore.found import place_of
from helmidem.explore.goals import Goal, Goals
from helmidem.explore.planner import GoalGroup
from helmidem.explore.reasons import Reasons
from helmidem.explore.runner import ScenarioRunner
from helmidem.explore.search import Exploration
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.model.coverage import Coverage, UnreachedCall

_MOST_GUESSES = 6  # for one call
_KEEPS_STATE = re.compile(r"\b(set|unset|\w*[mM]ergeOverwrite)\s+[$.(]")


class CoverageCounter:
    """Has Helm say which calls run, and follows up those that should have and did not."""

    def __init__(self, chart_index: ChartIndex, goals: Goals, search: Exploration, runner: ScenarioRunner) -> None:
        self._chart_index, self._search, self._runner = chart_index, search, runner
        self._recorder = search.recorder
        self._reasons = Reasons(chart_index, goals, search, runner)
        self._ran: set[Site] = set()
        self._ways: dict[Mention, list[Site]] = defaultdict(list)
        for site in chart_index.calls.sites:
            self._ways[site.call].append(site)

    def count(self) -> Coverage:
        self._ran = self._recorder.all_that_ran()
        for site in self._chart_index.calls.sites:
            if not self._has_run(site) and (scenario := self._tried_with(site)) and not self._runner.is_spent:
                self._ran |= self._recorder.record_of(scenario).ran
        for site in self._chart_index.calls.sites:
            self._follow_up(site)
        self._search.narrow_down()
        counted = [site for ways in self._ways.values() for site in self._counted(ways)]
        unreached = sorted((self._unreached(site) for site in counted if not self._has_run(site)), key=_order)
        return Coverage(len(counted), len(counted) - len(unreached), tuple(unreached))

    def _has_run(self, site: Site) -> bool:
        return site in self._ran or place_of(site) in self._search.blamed

    def _tried_with(self, site: Site) -> Scenario | None:
        """An assessed scenario in which the site should run."""
        goal = self._search.best_goal(site)
        if not (goal and (own := self._search.planner.scenario_for(goal))):
            return None
        others = (self._search.assessed_in.get(other) for other in [goal, *self._search.goals_of[site]])
        scenario = next(filter(None, others), None) if own.size else own
        return scenario and (scenario.at_upgrade if own.is_upgrade else scenario.at_install)

    def _follow_up(self, site: Site) -> None:
        goal, scenario = self._search.best_goal(site), self._tried_with(site)
        if not (goal and scenario) or self._runner.is_spent or self._ran_another_way(site):
            return
        if not self._has_run(site) and site.call.step.define and self._recorder.runs(site, scenario):
            self._ran.add(site)
        is_idle_draw = site.volatile.kind == "draw" and place_of(site) not in self._search.blamed
        if not self._has_run(site) or (is_idle_draw and scenario.truth(goal.precondition.condition) is None):
            self._guess(site, goal, scenario)

    def _guess(self, site: Site, goal: Goal, tried: Scenario) -> None:
        """Try other values for a site whose conditions were misread, or hang on what only Helm can work out."""
        planner = self._search.planner
        own = planner.scenario_for(goal) or tried
        alone = [own] if own.key != tried.key and not self._has_run(site) else []
        for scenario in [*alone, *islice(planner.solver.guesses(goal.precondition.condition, own), _MOST_GUESSES)]:
            if not self._runner.is_spent and site in self._recorder.record_of(scenario).ran:
                planner.prefer(goal, scenario)
                had_run = self._has_run(site)
                if not self._search.assess(GoalGroup([goal], scenario)):
                    self._ran |= self._recorder.record_of(scenario).ran
                    if not had_run or place_of(site) in self._search.blamed:
                        return

    def _counted(self, ways: list[Site]) -> list[Site]:
        """The sites of one call that count towards the coverage.

        A call counts once for each include that can lead to it, and once if none can.
        """
        included = [site for site in ways if site.via or not site.call.step.define]
        live = [site for site in ways if self._has_run(site) or self._search.goals_of[site]]
        if live or included:
            return [site for site in live if not self._ran_another_way(site)] or included[:1]
        return [] if ways[0].call.source.file.chart.is_library else ways[:1]

    def _ran_another_way(self, site: Site) -> bool:
        """Whether the call ran for another include, in this one's place.

        A helper that keeps its result, as for a CA, makes the call only for the include that comes first.
        """
        if self._has_run(site) or not (site.via and any(map(self._has_run, self._ways[site.call]))):
            return False
        helpers = filter(None, map(self._chart_index.templates.helper, self._chart_index.calls.ways_in[site.via]))
        keeps_state = any(_KEEPS_STATE.search(step.body) for helper in helpers for step in helper.steps)
        return keeps_state and self._tried_with(site) is not None

    def _unreached(self, site: Site) -> UnreachedCall:
        file, line = site.call.source.location(site.call.operand.start)
        via = site.via.source.location(site.via.operand.start) if site.via else None
        return UnreachedCall(file, line, site.function, self._reasons.of(site, self._tried_with(site)), via)


def _order(call: UnreachedCall) -> tuple[object, ...]:
    return call.file, call.line, call.function, call.via or ()
