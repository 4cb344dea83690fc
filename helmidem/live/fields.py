"""The fields of a finding that was made in the cluster: which they are, what changed in them, and their line."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from helmidem.checks.cluster.origins import origins_of
from helmidem.checks.render.judging.consequences import Aftermath
from helmidem.manifests import pointers
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import describe
from helmidem.manifests.render import Render, Resource
from helmidem.model.findings import Field, Finding
from helmidem.pipeline.one_release import CheckedRelease


def is_in(field: Field, resource: Resource) -> bool:
    """Whether the field is one of this object's. A name that changes has a `*`, and a render leaves namespaces open."""
    return (field.group, field.kind) == (resource.group, resource.kind) and fnmatchcase(resource.name, field.name)


def is_about(finding: Finding, resource: Resource, pointer: str) -> bool:
    return any(is_in(field, resource) and pointers.within(pointer, field.pointer) for field in finding.fields)


def accounts_for(findings: Iterable[Finding], field: Field) -> bool:
    """Whether one of the findings has the field, or something around it or inside it."""
    return any(
        (own.group, own.kind) == (field.group, field.kind)
        and fnmatchcase(field.name, own.name)
        and (pointers.within(field.pointer, own.pointer) or pointers.within(own.pointer, field.pointer))
        for finding in findings
        for own in finding.fields
    )


def with_line(finding: Finding, checked: CheckedRelease) -> Finding:
    """Add the line that renders the first of the finding's fields that the chart renders at all."""
    rendered = [
        (resource, field.pointer)
        for field in finding.fields
        for resource in checked.objects.values()
        if field.pointer and is_in(field, resource)
        if pointers.resolve(resource.body, field.pointer) is not pointers.MISSING
    ]
    if not (checked.assessment and rendered):
        return finding
    (origin,) = origins_of(checked.assessment.subject, rendered[:1])
    return origin.as_cause_of(finding) if origin else finding


def with_changed_fields(
    finding: Finding, render: Render, differences: Collection[Difference], namespace: str
) -> Finding:
    restarts, sentences = Aftermath(render, differences).of(differences)
    fields = tuple(_field(difference, namespace) for difference in differences)
    return replace(finding, fields=fields, restarts=restarts, consequences=(*finding.consequences, *sentences))


def _field(difference: Difference, namespace: str) -> Field:
    detail, spot = describe(difference), difference.spot
    if spot.change == "text":  # the operators compare text, so this is a change to the object as a whole
        difference = difference._replace(spot=spot._replace(change="value"))
    return difference.field(namespace, detail)
