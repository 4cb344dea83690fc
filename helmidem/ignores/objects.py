"""Finds the object that a field of a finding lies in."""

from helmidem.checks.assess import Assessment
from helmidem.checks.cluster.objects import deployed_objects
from helmidem.manifests.render import Resource
from helmidem.model.findings import Field

DEFINITION = "CustomResourceDefinition"


class ReleaseObjects:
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
        """The object that holds the field. One that is renamed, comes or goes gives None, since no rule can name it."""
        if field.change == "identity":
            return None
        return self._by_name.get((field.kind, field.namespace or self._namespace, field.name))
