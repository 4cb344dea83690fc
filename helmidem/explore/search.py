"""The search: assess the goals a group at a time, and narrow down what each group brings in."""

import logging
from collections import defaultdict
from collections.abc import Iterator

from helmidem.analysis.assess import CHECKS, Assessment, Checks
from helmidem.analysis.moving import check_moving_fields
from helmidem.explore.goals import Goal, Goals
from helmidem.explore.planner import Group, Plan, Planner
from helmidem.explore.probe import Probe
from helmidem.explore.sightings import Sighting, blamed_places, place_of, refusing
from helmidem.explore.symbolic.library import Library
from helmidem.explore.symbolic.loops import PLACEHOLDER
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.trials import Trials
from helmidem.explore.witness import Shown, Witnesses
from helmidem.redact import redact
from helmidem.templates.sites import Site

log = logging.getLogger(__name__)
_FEW = 2  # scenarios: assessing so many together is no cheaper than one by one


class Search:
    """The state of one release's exploration."""

    def __init__(self, original: Assessment, library: Library, goals: Goals, trials: Trials) -> None:
        self.planner = Planner(library)
        self.probe = Probe(library, trials, {goal.template for goal in goals.listed if goal.site})
        self.goals_of: dict[Site | None, list[Goal]] = defaultdict(list)
        for goal in goals.listed:
            self.goals_of[goal.site].append(goal)
        self.sightings = {finding.id: Sighting(finding, library.start, original) for finding in original.findings}
        self.blamed = {place for finding in original.findings for place in blamed_places(original, finding)}
        self.assessed_in: dict[Goal, Scenario] = {}
        self.refused: dict[Goal, str] = {}  # Helm's reason, not yet redacted
        self.unchecked: dict[str, None] = {}
        self._shown: list[Shown] = []  # not yet narrowed down
        self._original, self._trials = original, trials
        self._witnesses = Witnesses(self.planner, trials, self.probe)

    def run(self) -> None:
        at_once: int | None = None
        while (waiting := self.waiting()) and not self._trials.is_spent:
            group = self.planner.group(waiting[:at_once])
            if failure := self.assess(group):
                if not self._mend(group, failure):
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
        """For a call that already has a finding they can only add fields, so only plain switches are worth it."""
        for site, goals in self.goals_of.items():
            if site and site.volatile.kind != "lookup":
                for goal in self._open([goal for goal in goals if goal.is_use]):
                    if place_of(site) not in self.blamed or _only_switches_on(self.planner.scenario_for(goal)):
                        yield goal

    def _open(self, goals: list[Goal]) -> list[Goal]:
        untried = (goal for goal in goals if goal not in self.assessed_in and goal not in self.refused)
        return [plan.goal for plan in self.planner.by_size(untried) if plan.scenario.size]

    def assess(self, group: Group, checks: Checks = CHECKS) -> str | None:
        """Assess the group's values. Returns Helm's reason if they do not render."""
        log.debug("explore: %d goals with %s", len(group.goals), group.scenario.key)
        assessment = self._trials.assessed(group.scenario, checks)
        if isinstance(assessment, str):
            log.debug("explore: refused: %s", redact(assessment, self._original.subject.release))
            return assessment
        self.assessed_in |= dict.fromkeys(group.goals, group.scenario)
        self.unchecked |= dict.fromkeys(assessment.unchecked)
        self.blamed.update(place for finding in assessment.findings for place in blamed_places(assessment, finding))
        is_muddled = refusing(assessment) != refusing(self._original)
        if is_muddled and not refusing(self._original):
            self._assess_those_that_upgrade(group)
        self._shown.append(Shown(group, assessment, is_muddled))
        return None

    def _assess_those_that_upgrade(self, group: Group) -> None:
        """Once more without the goals whose upgrade is refused, or each of the rest would need its own assessment."""
        plans = self.planner.by_size(goal for goal in group.goals if goal.site and goal.site.volatile.kind != "lookup")
        if len({plan.scenario.key for plan in plans}) <= _FEW or self._trials.is_spent:
            return
        calm = self._that_upgrade(plans, refused=[])
        if len(calm) < len(plans) and len({plan.scenario.key for plan in calm}) >= _FEW and not self._trials.is_spent:
            self.assess(self.planner.group([plan.goal for plan in calm]), (check_moving_fields,))

    def _that_upgrade(self, plans: list[Plan], refused: list[Scenario]) -> list[Plan]:
        """By halving. `refused` gathers the scenarios that are; whatever includes one of them is taken to be too."""
        plans = [plan for plan in plans if not any(map(plan.scenario.includes, refused))]
        if not plans or self._trials.is_spent:
            return []
        together = self.planner.group([plan.goal for plan in plans]).scenario
        if not self.probe.trial(together.at_upgrade).has_failed:
            return plans
        if all(plan.scenario.key == together.key for plan in plans) or len(plans) == 1:
            refused.append(together)
            return []
        half = len(plans) // 2
        return [*self._that_upgrade(plans[:half], refused), *self._that_upgrade(plans[half:], refused)]

    def narrow_down(self) -> None:
        """This comes after the assessments, so that a budget that runs out costs small values and not findings."""
        while self._shown:
            shown = self._shown.pop(0)
            seen = [Sighting(finding, shown.group.scenario, shown.assessment) for finding in shown.assessment.findings]
            for sighting in sorted(
                seen, key=lambda sighting: not sighting.refusal
            ):  # the others' verdicts hang on them
                finding = sighting.finding
                if self._is_new(sighting) and (narrowed := self._witnesses.narrowed(finding, shown)):
                    self.sightings[finding.id] = narrowed
                if finding.id in self.sightings:
                    self.sightings[finding.id] = self.sightings[finding.id].widened(finding)
            # Helm names one refusal at a time, so smaller values may show one that the group's hid.
            for refusal in sorted(self._witnesses.refusals, key=lambda sighting: sighting.scenario.size):
                if self._is_new(refusal):
                    self.sightings[refusal.finding.id] = refusal

    def _is_new(self, sighting: Sighting) -> bool:
        """A refusal is not new because other values put another template in its way first."""
        if sighting.finding.id in self.sightings or sighting.is_about_a_placeholder:
            return False
        earlier = (known for known in self.sightings.values() if sighting.scenario.includes(known.scenario))
        return not sighting.refusal or all(known.refusal != sighting.refusal for known in earlier)

    def _mend(self, group: Group, failure: str) -> bool:
        """False if no goal's own values are to blame."""
        if self.planner.learn(failure, group.scenario):
            return True
        is_mended = False
        for goal, before in self.planner.by_size(group.goals):
            if self._trials.is_spent:
                break
            if reason := self._trials.failure(before):
                is_mended = True
                if not self._witnesses.rendering(goal):
                    last = self.planner.scenario_for(goal)
                    self.refused[goal] = (last and self._trials.failure(last)) or reason
        return is_mended


def _only_switches_on(scenario: Scenario | None) -> bool:
    changes = scenario.changes.values() if scenario else ()
    return all(value is True or (isinstance(value, str) and value not in ("", PLACEHOLDER)) for value in changes)
