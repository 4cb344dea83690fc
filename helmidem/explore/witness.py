"""For a finding that showed among many settings: the fewest that still show it on the untouched chart."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.analysis.tracing.blame import Spots
from helmidem.explore.goals import Goal
from helmidem.explore.hints import Hints
from helmidem.explore.planner import Group, Planner
from helmidem.explore.probe import Probe
from helmidem.explore.sightings import Sighting, blamed_places, place_of
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.trials import Trials
from helmidem.manifests.compare import compare
from helmidem.model import Finding

_MOST_SUSPECTS = 10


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

    def rendering(self, goal: Goal) -> Scenario | None:
        """The goal's scenario, with whatever else Helm demands. None if it will not render."""
        while (scenario := self._planner.scenario_for(goal)) and not self._trials.is_spent:
            if not (failure := self._trials.failure(scenario)):
                return scenario
            if not self._planner.mend(failure, scenario):
                break
        return None

    def narrowed(self, finding: Finding, shown: Shown) -> Sighting:
        whole = Sighting(finding, shown.group.scenario, shown.assessment)
        places = blamed_places(shown.assessment, finding)
        own = [goal for goal in shown.group.goals if goal.site and place_of(goal.site) in places]
        together: Scenario | None = None
        for goal in self._distinct([*self._likeliest(own), *self._beside(finding, shown)]):
            if not (scenario := self.rendering(goal)):
                continue
            if scenario.key == whole.scenario.key:
                return whole
            seen = self._at_a_glance(whole, scenario) if goal in own and not shown.is_muddled else None
            if seen := seen or self._in_full(whole, scenario):
                return seen
            # Some findings take two features, as when both make an object of the same name.
            together = (together.joined(scenario) or together) if together else scenario
            if together.key != scenario.key and (seen := self._in_full(whole, together)):
                return self._shrunk(seen)
        return self._shrunk(whole)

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
            if scenario and scenario.size and scenario.key not in tried and len(tried) < _MOST_SUSPECTS:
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
        finding = sighting.finding
        if self._trials.is_spent or self._hints.rules_out(scenario, sighting):
            return None
        check = self._trials.assessed_as_applied if finding.category == "cluster" else self._trials.assessed
        if isinstance(assessment := check(scenario), str):
            return None
        again = next((other for other in assessment.findings if other.id == finding.id), None)
        return Sighting(again, scenario, assessment) if again else None

    def _shrunk(self, sighting: Sighting) -> Sighting:
        """With nothing to go by: leave out half of the changes at a time, then a quarter, down to each one."""
        count = len(sighting.scenario.changes)
        while count > 1:
            count = (count + 1) // 2
            paths = list(sighting.scenario.changes)
            for first in range(0, len(paths), count):
                changes = sighting.scenario.changes
                rest = {path: value for path, value in changes.items() if path not in paths[first : first + count]}
                smaller = replace(sighting.scenario, changes=rest)
                if smaller.size:
                    sighting = self._in_full(sighting, smaller) or sighting
        for name in sighting.scenario.api_versions:
            smaller = sighting.scenario.with_api_versions(set(sighting.scenario.api_versions) - {name})
            if smaller.size:
                sighting = self._in_full(sighting, smaller) or sighting
        return sighting


def _shared_start(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(operator.eq, one, other)))
