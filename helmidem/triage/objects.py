"""From a field of a finding back to its object."""

from helmidem.analysis.applied.objects import deployed_objects
from helmidem.analysis.assess import Assessment
from helmidem.manifests.render import Resource
from helmidem.model import Field

DEFINITION = "CustomResourceDefinition"


class Objects:
    """The objects that a release deploys. A CRD is slow to parse, so it may come without its schema."""

    def __init__(self, assessment: Assessment, *, whole_definitions: bool = False) -> None:
        self._namespace = assessment.subject.release.namespace
        moving = {spot.kind for culprit in assessment.culprits.values() for spot in culprit.differences}
        resources = deployed_objects(assessment.subject)
        if whole_definitions or DEFINITION in moving:
            resources += assessment.render.resources(definitions=True)
        self._by_name = {(one.kind, one.namespace or self._namespace, one.name): one for one in resources}
        self.all = list(self._by_name.values())

    def holding(self, field: Field) -> Resource | None:
        """None for an object that is renamed, comes or goes: no rule can name it."""
        if field.change == "identity":
            return None
        return self._by_name.get((field.kind, field.namespace or self._namespace, field.name))
