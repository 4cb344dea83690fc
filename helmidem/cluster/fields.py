"""Telling whether two findings, or a finding and an object, are about the same thing."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.model import Field, Finding


def is_in(field: Field, resource: Resource) -> bool:
    """A name that moves has a `*`. The namespace is not asked, since a render leaves it open."""
    return (field.group, field.kind) == (resource.group, resource.kind) and fnmatchcase(resource.name, field.name)


def is_about(finding: Finding, resource: Resource, pointer: str) -> bool:
    return any(is_in(field, resource) and pointers.within(pointer, field.pointer) for field in finding.fields)


def accounts_for(findings: Iterable[Finding], field: Field) -> bool:
    """Whether one of them has the field, or something around it or inside it."""
    return any(
        (own.group, own.kind) == (field.group, field.kind)
        and fnmatchcase(field.name, own.name)
        and (pointers.within(field.pointer, own.pointer) or pointers.within(own.pointer, field.pointer))
        for finding in findings
        for own in finding.fields
    )
