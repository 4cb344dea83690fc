"""One render can often tell that a scenario will not show a finding, which saves the dozen of an assessment."""

from helmidem.analysis.applied.objects import objects_in
from helmidem.analysis.applied.settling import faults_in
from helmidem.explore.probe import Probe
from helmidem.explore.sightings import Sighting
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.trials import Trials


class Hints:
    """Looks for the outward sign of a finding: a fault, a failed upgrade, or just its objects."""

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
        return any(resource.label in labels for resource in render.resources())
