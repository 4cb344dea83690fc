"""From a field of a finding back to its object."""

from collections.abc import Iterable

from helmidem.analysis.assess import Assessment
from helmidem.manifests.render import Resource
from helmidem.model import Field

DEFINITION = "CustomResourceDefinition"


class Objects:
    """The objects that a release deploys. CRDs are slow to parse, so they are here only if `kinds` asks for them."""

    def __init__(self, assessment: Assessment, kinds: Iterable[str] = ()) -> None:
        self._namespace = assessment.subject.release.namespace
        wanted = {*kinds, *(field.kind for finding in assessment.findings for field in finding.fields)}
        self.all = assessment.render.resources(definitions=DEFINITION in wanted)
        self._by_name = {(one.kind, one.namespace or self._namespace, one.name): one for one in self.all}

    def holding(self, field: Field) -> Resource | None:
        """None for an object that is renamed, comes or goes: no rule can name it."""
        if field.change == "identity":
            return None
        return self._by_name.get((field.kind, field.namespace or self._namespace, field.name))
