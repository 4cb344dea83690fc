"""Labels and annotations whose values are not strings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from helmidem.checks.cluster.objects import objects_in
from helmidem.checks.deployers import deployers_of
from helmidem.checks.rules.catalog import RULES
from helmidem.checks.subject import CheckResult, Subject
from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Render, Resource
from helmidem.model.findings import Field, Finding, Location, Severity, Verdict
from helmidem.support.values import dig

_RULE = RULES["non-string-metadata"]
_TYPES = {dict: "a map", list: "a list", bool: "a boolean", int: "a number", float: "a number", str: "a string"}
_KEY = re.compile(r"([a-z0-9.-]+/)?[A-Za-z0-9][\w.-]*", re.ASCII)
_SCHEMA_KEYS = ("openAPIV3Schema", "properties")  # under these, "annotations" describes a map and is not one
_CONSEQUENCES: dict[Severity, str] = {
    "error": "the API server refuses it, so every attempt to deploy fails",
    "warning": "the API server may accept it, and the resource's controller then keeps failing on it",
}


class _NotText(NamedTuple):
    """Something that stands where a string must."""

    severity: Severity
    pointer: str
    detail: str


def non_string_metadata(resources: Iterable[Resource], namespace: str) -> list[Finding]:
    """A finding for each template, kind and severity. `namespace` is that of objects that name none."""
    found: dict[tuple[str, str, Severity], list[Field]] = defaultdict(list)
    for resource in resources:
        where = resource.kind, resource.name, resource.namespace or namespace
        for severity, pointer, detail in _faults(resource):
            field = Field(*where, pointer, "value", detail, resource.group, bool(resource.hooks))
            found[resource.source or resource.name, resource.kind, severity].append(field)
    return [
        _RULE.finding(
            source,
            kind,
            severity,
            severity=severity,
            fields=tuple(fields),
            consequences=(_CONSEQUENCES[severity],),
        )
        for (source, kind, severity), fields in found.items()
    ]


def check_metadata(subject: Subject) -> CheckResult:
    refused: dict[str, Verdict] = {deployer.name: "fails" for deployer in deployers_of(subject.release)}
    found = findings_in(subject.render, subject.release.namespace, subject.anchor_of)
    return CheckResult([replace(finding, verdicts=refused if finding.severity == "error" else {}) for finding in found])


def findings_in(render: Render, namespace: str, anchor_of: Callable[[str], Location | None]) -> Iterator[Finding]:
    by_source: dict[str, list[Resource]] = defaultdict(list)
    for resource in objects_in(render.documents):
        by_source[resource.source].append(resource)
    for source, resources in by_source.items():
        yield from (replace(found, anchor=anchor_of(source)) for found in non_string_metadata(resources, namespace))


def _faults(resource: Resource) -> Iterator[_NotText]:
    built_in = schema.is_built_in(resource.group)
    seen: set[int] = set()  # an anchor's map is looked at once, however often it is used

    def visit(node: Any, pointer: str) -> Iterator[_NotText]:
        if id(node) in seen:
            return
        seen.add(id(node))
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if not isinstance(child, dict | list) or key in _SCHEMA_KEYS or (not pointer and key == "status"):
                continue
            inner = pointers.join(pointer, key)
            if key == "metadata" and isinstance(child, dict):
                checked = built_in or not pointer or isinstance(dig(node, "spec", "containers"), list)
                yield from _in_metadata(child, inner, "error" if checked else "warning")
            elif str(key).lower().endswith("annotations") and isinstance(child, dict):
                yield from _in_map(child, inner, "warning")
            else:
                yield from visit(child, inner)

    return visit(resource.body, "")


def _in_metadata(metadata: dict[str, Any], pointer: str, severity: Severity) -> Iterator[_NotText]:
    for name in ("labels", "annotations"):
        entries = metadata.get(name)
        if isinstance(entries, dict):
            yield from _in_map(entries, f"{pointer}/{name}", severity)
        elif entries is not None and severity == "error":
            yield _NotText(severity, f"{pointer}/{name}", f"{_TYPES[type(entries)]}, not a map of strings")


def _in_map(entries: dict[str, Any], pointer: str, severity: Severity) -> Iterator[_NotText]:
    for key, value in entries.items():
        # In a custom resource, a key that no annotation could have is a pattern, as policy engines write them.
        if value is not None and not isinstance(value, str) and (severity == "error" or _KEY.fullmatch(key)):
            yield _NotText(severity, pointers.join(pointer, key), f"{_TYPES[type(value)]}, not a string")
