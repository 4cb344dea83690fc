"""Tells from one render that a scenario will not show a finding. An assessment would take a dozen."""

from helmidem.checks.cluster.objects import objects_in
from helmidem.checks.cluster.settling import faults_in
from helmidem.explore.call_recorder import CallRecorder
from helmidem.explore.found import ExploredFinding, blamed_places, place_of
from helmidem.explore.runner import ScenarioRunner
from helmidem.explore.symbolic.scenario import Scenario


class OutwardSigns:
    """Looks for the outward sign of a finding: a fault, a failed upgrade, or a call that runs and its objects."""

    def __init__(self, runner: ScenarioRunner, recorder: CallRecorder) -> None:
        self._runner, self._recorder = runner, recorder

    def rules_out(self, scenario: Scenario, explored: ExploredFinding) -> bool:
        """Whether the sign is missing here, although it is there where the finding was seen."""
        return self.has_sign(explored.scenario, explored) and not self.has_sign(scenario, explored)

    def has_sign(self, scenario: Scenario, explored: ExploredFinding) -> bool:
        """Whether one render of this scenario looks as if it would show the finding."""
        finding = explored.finding
        if explored.refusal:
            return self._recorder.record_of(scenario.at_upgrade).has_failed
        if isinstance(render := self._runner.rendered(scenario), str):
            return False
        if finding.category == "cluster":
            faults = faults_in(objects_in(render.documents), explored.assessment.subject.release.namespace)
            alike = (fault for fault in faults if fault.rule == finding.rule)
            places = {(fault.resource.name, pointer) for fault in alike for pointer in fault.pointers}
            return any((field.name, field.pointer) in places for field in finding.fields)
        labels = {f"{field.kind}/{field.name}" for field in finding.fields}
        # Other values may give an object another name, so it is known by its template.
        own = {(seen.source, seen.kind) for seen in explored.assessment.render.resources() if seen.label in labels}
        if not any((resource.source, resource.kind) in own for resource in render.resources()):
            return False
        return not self._call_runs(explored.scenario, explored) or self._call_runs(scenario, explored)

    def _call_runs(self, scenario: Scenario, explored: ExploredFinding) -> bool:
        """Whether the finding's call is recorded as running in this scenario."""
        places = blamed_places(explored.assessment, explored.finding)
        return bool(places) and not places.isdisjoint(map(place_of, self._recorder.record_of(scenario.at_install).ran))
