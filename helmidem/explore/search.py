"""The search: assess the goals a group at a time, and narrow down what each group brings in."""

import logging
from collections import defaultdict
from collections.abc import Iterator

from helmidem.chart.templates.sites import Site
from helmidem.checks.assess import CHECKS, Assessment, Checks
from helmidem.checks.render.moving import check_moving_fields
from helmidem.explore.call_recorder import CallRecorder
from helmidem.explore.found import ExploredFinding, blamed_places, place_of, refusing
from helmidem.explore.goals import Goal, Goals
from helmidem.explore.minimal_values import AssessedGroup, MinimalValues
from helmidem.explore.planner import GoalGroup, GoalValues, ScenarioPlanner
from helmidem.explore.runner import ScenarioRunner
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.terms import PLACEHOLDER
from helmidem.model.gap import Gap
from helmidem.support.redact import redact

log = logging.getLogger(__name__)
_FEW = 2  # scenarios: assessing so many together is no cheaper than one by one


class Exploration:
    """The state of one release's exploration."""

    def __init__(self, original: Assessment, chart_index: ChartIndex, goals: Goals, runner: ScenarioRunner) -> None:
        self.planner = ScenarioPlanner(chart_index)
        self.recorder = CallRecorder(chart_index, runner)
        self.goals_of: dict[Site | None, list[Goal]] = defaultdict(list)
        for goal in goals.listed:
            self.goals_of[goal.site].append(goal)
        self.found = {
            finding.id: ExploredFinding(finding, chart_index.start, original) for finding in original.findings
        }
        self.blamed = {place for finding in original.findings for place in blamed_places(original, finding)}
        self.assessed_in: dict[Goal, Scenario] = {}
        self.refused: dict[Goal, str] = {}  # Helm's reason, not yet redacted
        self.unchecked: dict[Gap, None] = {}
        self._shown: list[AssessedGroup] = []  # not yet narrowed down
        self._original, self._runner = original, runner
        self._minimal_values = MinimalValues(self.planner, runner, self.recorder)

    def run(self) -> None:
        at_once: int | None = None
        while (waiting := self.waiting()) and not self._runner.is_spent:
            group = self.planner.group(waiting[:at_once])
            if failure := self.assess(group):
                if not self._repair(group, failure):
                    at_once = max(1, len(group.goals) // 2)  # each renders alone, but not all together
            else:
                at_once = None
        self.narrow_down()

    def best_goal(self, site: Site) -> Goal | None:
        """The easiest use of its result or, failing any, a place where it runs."""
        for is_use in (True, False):
            goals = [goal for goal in self.goals_of[site] if goal.is_use == is_use and goal not in self.refused]
            if plans := self.planner.by_size(goals):
                return plans[0].goal
        return None

    def waiting(self) -> list[Goal]:
        """One goal for each call that is still open, and the signs of cluster faults. Other uses ride along."""
        sites = [site for site in self.goals_of if site and place_of(site) not in self.blamed]
        untried = [site for site in sites if not any(goal in self.assessed_in for goal in self.goals_of[site])]
        first = self._open([*filter(None, map(self.best_goal, untried)), *self.goals_of[None]])
        if self.assessed_in and not first:
            return []
        return list(dict.fromkeys([*first, *self._further_uses()]))

    def _further_uses(self) -> Iterator[Goal]:
        """The other places that use the result of each call.

        For a call that already has a finding they can only add fields, so only plain switches are worth it.
        """
        for site, goals in self.goals_of.items():
            if site and site.volatile.kind != "lookup":
                for goal in self._open([goal for goal in goals if goal.is_use]):
                    if place_of(site) not in self.blamed or _only_switches_on(self.planner.scenario_for(goal)):
                        yield goal

    def _open(self, goals: list[Goal]) -> list[Goal]:
        untried = (goal for goal in goals if goal not in self.assessed_in and goal not in self.refused)
        return [plan.goal for plan in self.planner.by_size(untried) if plan.scenario.size]

    def assess(self, group: GoalGroup, checks: Checks = CHECKS) -> str | None:
        """Assess the group's values. Returns Helm's reason if they do not render."""
        log.debug("explore: %d goals with %s", len(group.goals), group.scenario.key)
        assessment = self._runner.assessed(group.scenario, checks)
        if isinstance(assessment, str):
            log.debug("explore: refused: %s", redact(assessment, self._original.subject.release))
            return assessment
        self.assessed_in |= dict.fromkeys(group.goals, group.scenario)
        self.unchecked |= dict.fromkeys(assessment.unchecked)
        self.blamed.update(place for finding in assessment.findings for place in blamed_places(assessment, finding))
        hides_upgrades = refusing(assessment) != refusing(self._original)
        if hides_upgrades and not refusing(self._original):
            self._assess_those_that_upgrade(group)
        self._shown.append(AssessedGroup(group, assessment, hides_upgrades))
        return None

    def _assess_those_that_upgrade(self, group: GoalGroup) -> None:
        """Assess the group again without the goals whose upgrade is refused.

        Else each of the rest would need its own assessment.
        """
        plans = self.planner.by_size(goal for goal in group.goals if goal.site and goal.site.volatile.kind != "lookup")
        if len({plan.scenario.key for plan in plans}) <= _FEW or self._runner.is_spent:
            return
        calm = self._that_upgrade(plans, refused=[])
        if len(calm) < len(plans) and len({plan.scenario.key for plan in calm}) >= _FEW and not self._runner.is_spent:
            self.assess(self.planner.group([plan.goal for plan in calm]), (check_moving_fields,))

    def _that_upgrade(self, plans: list[GoalValues], refused: list[Scenario]) -> list[GoalValues]:
        """The goals whose upgrade the chart allows, found by halving.

        `refused` gathers the scenarios that it refuses. Whatever includes one of them is taken to be refused too.
        """
        plans = [plan for plan in plans if not any(map(plan.scenario.includes, refused))]
        if not plans or self._runner.is_spent:
            return []
        together = self.planner.group([plan.goal for plan in plans]).scenario
        if not self.recorder.record_of(together.at_upgrade).has_failed:
            return plans
        if all(plan.scenario.key == together.key for plan in plans) or len(plans) == 1:
            refused.append(together)
            return []
        half = len(plans) // 2
        return [*self._that_upgrade(plans[:half], refused), *self._that_upgrade(plans[half:], refused)]

    def narrow_down(self) -> None:
        """Find the fewest values for each new finding.

        This comes after the assessments, so that a budget that runs out costs small values and not findings.
        """
        while self._shown:
            shown = self._shown.pop(0)
            seen = [
                ExploredFinding(finding, shown.group.scenario, shown.assessment)
                for finding in shown.assessment.findings
            ]
            # Refusals come first, since the verdicts of the others hang on them.
            for explored in sorted(seen, key=lambda explored: not explored.refusal):
                finding = explored.finding
                if self._is_new(explored):
                    self.found[finding.id] = self._minimal_values.narrowed(finding, shown)
                if finding.id in self.found:
                    self.found[finding.id] = self.found[finding.id].widened(finding)
            # Helm names one refusal at a time, so smaller values may show one that the group's hid.
            for refusal in sorted(self._minimal_values.refusals, key=lambda explored: explored.scenario.size):
                if self._is_new(refusal):
                    self.found[refusal.finding.id] = refusal

    def _is_new(self, explored: ExploredFinding) -> bool:
        """Whether the finding has not been recorded yet.

        A refusal is not new because other values put another template in its way first.
        """
        if explored.finding.id in self.found or explored.is_about_a_placeholder:
            return False
        earlier = (known for known in self.found.values() if explored.scenario.includes(known.scenario))
        return not explored.refusal or all(known.refusal != explored.refusal for known in earlier)

    def _repair(self, group: GoalGroup, failure: str) -> bool:
        """Repair the goals whose own values Helm refuses. False if there are none."""
        if self.planner.learn(failure, group.scenario):
            return True
        is_repaired = False
        for goal, before in self.planner.by_size(group.goals):
            if self._runner.is_spent:
                break
            if reason := self._runner.failure(before):
                is_repaired = True
                if not self._minimal_values.rendering(goal):
                    last = self.planner.scenario_for(goal)
                    self.refused[goal] = (last and self._runner.failure(last)) or reason
        return is_repaired


def _only_switches_on(scenario: Scenario | None) -> bool:
    changes = scenario.changes.values() if scenario else ()
    return all(value is True or (isinstance(value, str) and value not in ("", PLACEHOLDER)) for value in changes)
