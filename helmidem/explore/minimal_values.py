"""For a finding that showed among many settings: the fewest that still show it."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

from helmidem.checks.assess import CLUSTER_CHECKS, Assessment, Checks
from helmidem.checks.render.moving import check_moving_fields
from helmidem.checks.render.tracing.blame import Spots
from helmidem.explore.call_recorder import CallRecorder
from helmidem.explore.found import ExploredFinding, blamed_places, place_of, refusing
from helmidem.explore.goals import Goal
from helmidem.explore.outward_signs import OutwardSigns
from helmidem.explore.planner import GoalGroup, ScenarioPlanner
from helmidem.explore.runner import ScenarioRunner
from helmidem.explore.shrinking import shrunk
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.manifests.compare import compare
from helmidem.model.findings import Finding

_MOST_SUSPECTS = 10
_MOST_SUSPECTS_OF_A_FAULT = 3  # one render shows a cluster fault, so shrinking soon costs less than guessing


class AssessedGroup(NamedTuple):
    """What a group of goals brought in."""

    group: GoalGroup
    assessment: Assessment
    hides_upgrades: bool  # an upgrade is refused that was not before, which hides what the others would do


class MinimalValues:
    """Narrows a group's values down to those of one finding."""

    def __init__(self, planner: ScenarioPlanner, runner: ScenarioRunner, recorder: CallRecorder) -> None:
        self._planner, self._runner, self._recorder = planner, runner, recorder
        self._signs = OutwardSigns(runner, recorder)
        self.refusals: list[ExploredFinding] = []  # met on the way

    def rendering(self, goal: Goal) -> Scenario | None:
        """The goal's scenario, with whatever else Helm demands. None if it will not render."""
        while (scenario := self._planner.scenario_for(goal)) and not self._runner.is_spent:
            if not (failure := self._runner.failure(scenario)):
                return scenario
            if not self._planner.repair(failure, scenario):
                break
        return None

    def narrowed(self, finding: Finding, shown: AssessedGroup) -> ExploredFinding:
        """The finding with the fewest values that show it."""
        whole = ExploredFinding(finding, shown.group.scenario, shown.assessment)
        places = blamed_places(shown.assessment, finding)
        own = [goal for goal in shown.group.goals if goal.site and place_of(goal.site) in places]
        together: Scenario | None = None
        suspects = self._distinct([*self._likeliest(own), *self._beside(finding, shown)])
        for goal in islice(suspects, _MOST_SUSPECTS_OF_A_FAULT if finding.category == "cluster" else _MOST_SUSPECTS):
            if not (scenario := self.rendering(goal)):
                continue
            if scenario.key == whole.scenario.key:
                return whole
            seen = (
                self._by_one_render(whole, scenario) if goal in own and self._upgrades_alike(scenario, shown) else None
            )
            if seen := seen or self._by_assessment(whole, scenario):
                return seen
            # Some findings take two features, as when both make an object of the same name.
            together = (together.joined(scenario) or together) if together else scenario
            if together.key != scenario.key and (seen := self._by_assessment(whole, together)):
                return self._shrunk(seen)
        return self._shrunk(whole)

    def _upgrades_alike(self, scenario: Scenario, shown: AssessedGroup) -> bool:
        """Whether the scenario's upgrade is refused under the same deployers as that of the group."""
        if not shown.hides_upgrades:
            return True
        included = (known for known in self.refusals if scenario.includes(known.scenario))
        is_alike = any(refusing(known.assessment) == refusing(shown.assessment) for known in included)
        return is_alike and self._recorder.record_of(scenario.at_upgrade).has_failed

    def _likeliest(self, goals: Sequence[Goal]) -> list[Goal]:
        return sorted((plan.goal for plan in self._planner.by_size(goals)), key=lambda goal: not goal.is_use)

    def _beside(self, finding: Finding, shown: AssessedGroup) -> list[Goal]:
        """The goals nearest to a finding that none of them aimed at: in its template, or failing that its folder."""
        labels = {f"{field.kind}/{field.name}" for field in finding.fields}
        sources = [resource.source for resource in shown.assessment.render.resources() if resource.label in labels]
        if finding.cause:
            files = (
                file
                for file in shown.assessment.templates.files
                if file.shown == (finding.cause.via or finding.cause).file
            )
            sources += [mount.source + (file.path or "") for file in files for mount in file.mounts]

        def distance(goal: Goal) -> tuple[bool, bool, int]:
            shared = max((_shared_start(goal.template, source) for source in sources), default=0)
            return goal.template not in sources, (finding.category == "cluster") != (goal.site is None), -shared

        return sorted(self._likeliest(shown.group.goals), key=distance)

    def _distinct(self, goals: Sequence[Goal]) -> Iterator[Goal]:
        tried: set[str] = set()
        for goal in goals:
            scenario = self._planner.scenario_for(goal)
            if scenario and scenario.size and scenario.key not in tried:
                tried.add(scenario.key)
                yield goal

    def _by_one_render(self, whole: ExploredFinding, scenario: Scenario) -> ExploredFinding | None:
        """Confirm a random or time-based finding by comparing one untouched render with one pinned render."""
        culprit, untouched = whole.assessment.culprits[whole.finding.id], self._runner.rendered(scenario)
        kinds = {site.volatile.kind for site in culprit.sites}
        if isinstance(untouched, str) or not (kinds <= {"draw", "clock"} or kinds == {"revision"}):
            return None
        pinned = self._recorder.record_of(scenario.at_upgrade if "revision" in kinds else scenario.at_install).render
        moving = Spots(spot for spot, difference in compare(untouched, pinned).items() if difference.after)
        places = {(spot.kind, spot.name, spot.pointer) for spot in culprit.differences if moving.covering(spot)}
        fields = tuple(field for field in whole.finding.fields if (field.kind, field.name, field.pointer) in places)
        return ExploredFinding(replace(whole.finding, fields=fields), scenario, whole.assessment) if fields else None

    def _by_assessment(self, explored: ExploredFinding, scenario: Scenario) -> ExploredFinding | None:
        """The same finding in the scenario's own assessment, if it shows there."""
        if not self._is_worth_assessing(explored, scenario) or self._runner.failure(scenario):
            return None
        assessment = self._runner.assessed(scenario, _checks_for(explored.finding))
        if not isinstance(assessment, str):
            all_seen = (ExploredFinding(finding, scenario, assessment) for finding in assessment.findings)
            self.refusals += [seen for seen in all_seen if seen.refusal]
        return _again(explored, scenario, assessment)

    def _is_worth_assessing(self, explored: ExploredFinding, scenario: Scenario) -> bool:
        return not (self._runner.is_spent or self._signs.rules_out(scenario, explored))

    def _shrunk(self, explored: ExploredFinding) -> ExploredFinding:
        """Leave out the values that the finding does not need: by its outward sign or, failing that, by assessing."""

        def has_sign(scenario: Scenario) -> bool:
            return not self._runner.is_spent and self._signs.has_sign(scenario, explored)

        if has_sign(explored.scenario):
            smallest = shrunk(explored.scenario, has_sign)
            if smallest is explored.scenario:
                return explored
            if seen := self._by_assessment(explored, smallest):
                return seen
        shown = {explored.scenario.key: explored}

        def shows(scenario: Scenario) -> bool:
            if not self._is_worth_assessing(explored, scenario):
                return False
            if again := _again(explored, scenario, self._runner.assessed(scenario, _checks_for(explored.finding))):
                shown[scenario.key] = again
            return again is not None

        return shown[shrunk(explored.scenario, shows).key]


def _checks_for(finding: Finding) -> Checks:
    return CLUSTER_CHECKS if finding.category == "cluster" else (check_moving_fields,)


def _again(explored: ExploredFinding, scenario: Scenario, assessment: Assessment | str) -> ExploredFinding | None:
    """The same finding in the assessment of that scenario."""
    if isinstance(assessment, str):
        return None
    same = (finding for finding in assessment.findings if finding.id == explored.finding.id)
    return next((ExploredFinding(finding, scenario, assessment) for finding in same), None)


def _shared_start(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(operator.eq, one, other)))
