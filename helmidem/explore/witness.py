"""For a finding that showed among many settings: the fewest that still show it on the untouched chart."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

from helmidem.analysis.applied.checks import APPLIED_CHECKS
from helmidem.analysis.assess import Assessment, Checks
from helmidem.analysis.moving import check_moving_fields
from helmidem.analysis.tracing.blame import Spots
from helmidem.explore.goals import Goal
from helmidem.explore.hints import Hints
from helmidem.explore.planner import Group, Planner
from helmidem.explore.probe import Probe
from helmidem.explore.shrinking import shrunk
from helmidem.explore.sightings import Sighting, blamed_places, place_of, refusing
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.trials import Trials
from helmidem.manifests.compare import compare
from helmidem.model import Finding

_MOST_SUSPECTS = 10
_MOST_SUSPECTS_OF_A_FAULT = 3  # one render shows a cluster fault, so shrinking soon costs less than guessing


class Shown(NamedTuple):
    """What a group of goals brought in."""

    group: Group
    assessment: Assessment
    is_muddled: bool  # an upgrade is refused that was not before, which hides what the others would do


class Witnesses:
    """Narrows a group's values down to those of one finding."""

    def __init__(self, planner: Planner, trials: Trials, probe: Probe) -> None:
        self._planner, self._trials, self._probe = planner, trials, probe
        self._hints = Hints(trials, probe)
        self.refusals: list[Sighting] = []  # met on the way, in the untouched chart

    def rendering(self, goal: Goal) -> Scenario | None:
        """The goal's scenario, with whatever else Helm demands. None if it will not render."""
        while (scenario := self._planner.scenario_for(goal)) and not self._trials.is_spent:
            if not (failure := self._trials.failure(scenario)):
                return scenario
            if not self._planner.mend(failure, scenario):
                break
        return None

    def narrowed(self, finding: Finding, shown: Shown) -> Sighting | None:
        """None if the untouched chart does not bear it out."""
        seen = self._smallest(finding, shown)
        if isinstance(untouched := self._trials.rendered(seen.scenario), str):
            return None
        if seen.assessment is shown.assessment and seen.scenario.key != shown.group.scenario.key:
            return seen.with_keys_of(untouched)  # at a glance, which looked at the untouched chart
        confirmed = _again(seen, seen.scenario, self._trials.confirmed(seen.scenario, seen.assessment))
        return confirmed and confirmed.with_keys_of(untouched)

    def _smallest(self, finding: Finding, shown: Shown) -> Sighting:
        whole = Sighting(finding, shown.group.scenario, shown.assessment)
        places = blamed_places(shown.assessment, finding)
        own = [goal for goal in shown.group.goals if goal.site and place_of(goal.site) in places]
        together: Scenario | None = None
        suspects = self._distinct([*self._likeliest(own), *self._beside(finding, shown)])
        for goal in islice(suspects, _MOST_SUSPECTS_OF_A_FAULT if finding.category == "cluster" else _MOST_SUSPECTS):
            if not (scenario := self.rendering(goal)):
                continue
            if scenario.key == whole.scenario.key:
                return whole
            seen = self._at_a_glance(whole, scenario) if goal in own and self._upgrades_alike(scenario, shown) else None
            if seen := seen or self._in_full(whole, scenario):
                return seen
            # Some findings take two features, as when both make an object of the same name.
            together = (together.joined(scenario) or together) if together else scenario
            if together.key != scenario.key and (seen := self._in_full(whole, together)):
                return self._shrunk(seen)
        return self._shrunk(whole)

    def _upgrades_alike(self, scenario: Scenario, shown: Shown) -> bool:
        """Its upgrade is refused under the same deployers as the group's, so the group's verdicts are its own."""
        if not shown.is_muddled:
            return True
        included = (known for known in self.refusals if scenario.includes(known.scenario))
        is_alike = any(refusing(known.assessment) == refusing(shown.assessment) for known in included)
        return is_alike and self._probe.trial(scenario.at_upgrade).has_failed

    def _likeliest(self, goals: Sequence[Goal]) -> list[Goal]:
        return sorted((plan.goal for plan in self._planner.by_size(goals)), key=lambda goal: not goal.is_use)

    def _beside(self, finding: Finding, shown: Shown) -> list[Goal]:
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

    def _at_a_glance(self, whole: Sighting, scenario: Scenario) -> Sighting | None:
        """One untouched render is enough where the pinned copy is sure to differ from it in what the call feeds."""
        culprit, untouched = whole.assessment.culprits[whole.finding.id], self._trials.rendered(scenario)
        kinds = {site.volatile.kind for site in culprit.sites}
        if isinstance(untouched, str) or not (kinds <= {"draw", "clock"} or kinds == {"revision"}):
            return None
        pinned = self._probe.trial(scenario.at_upgrade if "revision" in kinds else scenario.at_install).render
        moving = Spots(spot for spot, difference in compare(untouched, pinned).items() if difference.after)
        places = {(spot.kind, spot.name, spot.pointer) for spot in culprit.differences if moving.covering(spot)}
        fields = tuple(field for field in whole.finding.fields if (field.kind, field.name, field.pointer) in places)
        return Sighting(replace(whole.finding, fields=fields), scenario, whole.assessment) if fields else None

    def _in_full(self, sighting: Sighting, scenario: Scenario) -> Sighting | None:
        """By an assessment that starts from the untouched chart's render."""
        if not self._is_worth_assessing(sighting, scenario) or self._trials.failure(scenario):
            return None
        assessment = self._trials.assessed(scenario, _checks_for(sighting.finding))
        if not isinstance(assessment, str):
            all_seen = (Sighting(finding, scenario, assessment) for finding in assessment.findings)
            self.refusals += [seen for seen in all_seen if seen.refusal]
        return _again(sighting, scenario, assessment)

    def _is_worth_assessing(self, sighting: Sighting, scenario: Scenario) -> bool:
        return not (self._trials.is_spent or self._hints.rules_out(scenario, sighting))

    def _shrunk(self, sighting: Sighting) -> Sighting:
        """By the finding's outward sign, at one render a step. Only if that misleads does each step take a dozen."""

        def has_sign(scenario: Scenario) -> bool:
            return not self._trials.is_spent and self._hints.has_sign(scenario, sighting)

        if has_sign(sighting.scenario):
            smallest = shrunk(sighting.scenario, has_sign)
            if smallest is sighting.scenario:
                return sighting
            if seen := self._in_full(sighting, smallest):
                return seen
        shown = {sighting.scenario.key: sighting}

        def shows(scenario: Scenario) -> bool:
            if not self._is_worth_assessing(sighting, scenario):
                return False
            if again := _again(sighting, scenario, self._trials.assessed(scenario, _checks_for(sighting.finding))):
                shown[scenario.key] = again
            return again is not None

        return shown[shrunk(sighting.scenario, shows).key]


def _checks_for(finding: Finding) -> Checks:
    return APPLIED_CHECKS if finding.category == "cluster" else (check_moving_fields,)


def _again(sighting: Sighting, scenario: Scenario, assessment: Assessment | str) -> Sighting | None:
    """The same finding in the assessment of that scenario."""
    if isinstance(assessment, str):
        return None
    found = (finding for finding in assessment.findings if finding.id == sighting.finding.id)
    return next((Sighting(finding, scenario, assessment) for finding in found), None)


def _shared_start(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(operator.eq, one, other)))
