"""One render can often tell that a scenario will not show a finding, which saves the dozen of an assessment."""

from helmidem.analysis.applied.objects import objects_in
from helmidem.analysis.applied.settling import faults_in
from helmidem.explore.probe import Probe
from helmidem.explore.sightings import Sighting, blamed_places, place_of
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.trials import Trials


class Hints:
    """Looks for the outward sign of a finding: a fault, a failed upgrade, or a call that runs and its objects."""

    def __init__(self, trials: Trials, probe: Probe) -> None:
        self._trials, self._probe = trials, probe

    def rules_out(self, scenario: Scenario, sighting: Sighting) -> bool:
        """The sign is missing here, although it is there where the finding was seen."""
        return self.has_sign(sighting.scenario, sighting) and not self.has_sign(scenario, sighting)

    def has_sign(self, scenario: Scenario, sighting: Sighting) -> bool:
        finding = sighting.finding
        if sighting.refusal:
            return self._probe.trial(scenario.at_upgrade).has_failed
        if isinstance(render := self._trials.drafted(scenario), str):
            return False
        if finding.category == "cluster":
            faults = faults_in(objects_in(render.documents), sighting.assessment.subject.release.namespace)
            alike = (fault for fault in faults if fault.rule == finding.rule)
            places = {(fault.resource.name, pointer) for fault in alike for pointer in fault.pointers}
            return any((field.name, field.pointer) in places for field in finding.fields)
        labels = {f"{field.kind}/{field.name}" for field in finding.fields}
        # Other values may give an object another name, so it is known by its template.
        own = {(seen.source, seen.kind) for seen in sighting.assessment.render.resources() if seen.label in labels}
        if not any((resource.source, resource.kind) in own for resource in render.resources()):
            return False
        return not self._call_runs(sighting.scenario, sighting) or self._call_runs(scenario, sighting)

    def _call_runs(self, scenario: Scenario, sighting: Sighting) -> bool:
        """As far as the small copy's record shows."""
        places = blamed_places(sighting.assessment, sighting.finding)
        return bool(places) and not places.isdisjoint(map(place_of, self._probe.trial(scenario.at_install).ran))
