"""Nulls and empty values that the API server does not store as they are written."""

import json
from collections.abc import Iterator, Sequence

from helmidem.checks.cluster import effects
from helmidem.checks.cluster.effects import Effects
from helmidem.checks.cluster.fault import Add, Drop, Fault
from helmidem.checks.cluster.schema_walk import DEFINITION, SchemaNode, WalkedObject, has_schema
from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import Schema
from helmidem.support.values import dig
from helmidem.support.wording import some_of

_ANNOTATIONS = "/metadata/annotations"
# The OpenAPI document does not say which fields are left out when empty. Those of metadata, a CRD and an APIService
# all are, but for numbers and these. The last two are other rules' business, or the deployer's.
_NOT_LEFT_OUT = ("x-kubernetes-preserve-unknown-fields", "optionalOldSelf", "caBundle", "namespace")


def empty_fields(walked: WalkedObject, node: SchemaNode) -> Iterator[Fault]:
    for key, value in node.value.items():
        if value or not (field := schema.of_field(node.schema, key)):
            continue
        at = (pointers.join(node.pointer, key),)
        if value is None and (refusal := _null_entry(walked, node, field)):
            effect, detail = refusal
            # The server stores empty text, and something may count on the key.
            is_text = field.get("type") == "string" and "properties" not in node.schema
            yield Fault("null-entry", effect, walked.resource, at, detail, Add({key: ""}) if is_text else Drop())
        elif dropping := _dropping(walked, node, key, field):
            detail = f"the server does not keep {json.dumps(value)}"
            yield Fault("dropped-field", dropping, walked.resource, at, detail, Drop())


def has_empties(walked: WalkedObject) -> bool:
    """Whether the server drops something of a typed object, which Argo CD foresees only by its type."""
    return any(
        value in ([], "") and _is_left_out_when_empty(key, schema.fields_of(node.schema).get(key, {}))
        for node in walked.maps
        for key, value in node.value.items()
    )


def _null_entry(walked: WalkedObject, node: SchemaNode, field: Schema) -> tuple[Effects, str] | None:
    if node.pointer == _ANNOTATIONS and walked.resource.kind != DEFINITION:
        return effects.NULL_ANNOTATION, "Argo CD cannot read a null annotation"
    if walked.sort == "typed" and "properties" not in node.schema:
        return effects.NULL_ENTRY, "stored as empty, and deleted by a patch"
    is_defined = walked.sort == "custom" and not pointers.within(node.pointer, "/metadata") and node.parent
    if is_defined and "type" in field and not field.get("nullable"):
        effect = effects.REWRITTEN_SERVER_SIDE if "default" in field else effects.REFUSED_SERVER_SIDE
        if gains_a_default(walked, node):
            return effect._replace(argo="out-of-sync"), "its CRD does not allow null here, and adds a default beside it"
        return effect, "its CRD does not allow null here"
    return None


def _dropping(walked: WalkedObject, node: SchemaNode, key: str, field: Schema) -> Effects | None:
    is_built_in = walked.sort == "untyped" or pointers.within(node.pointer, "/metadata")
    if walked.sort == "typed" or not is_built_in:
        return None
    is_entry = "properties" not in node.schema
    is_left_out = not is_entry and _is_left_out_when_empty(key, field)
    if pointers.join(node.pointer, key) == _ANNOTATIONS:
        # A client-side apply keeps its record there, and all but a CRD get Argo CD's tracking annotation.
        return effects.REWRITTEN_SERVER_SIDE if walked.resource.kind == DEFINITION else None
    if node.value[key] is None:
        return effects.REWRITTEN_SERVER_SIDE if is_entry or is_left_out or node.in_atomic_list else None
    return effects.REWRITTEN if is_left_out else None


def _is_left_out_when_empty(key: str, field: Schema) -> bool:
    """Whether the server omits the field when it is empty.

    A field with a default is always written, and one with a type of its own is a pointer.
    """
    is_number = field.get("type") in ("integer", "number") and key != "priority"
    return "type" in field and "default" not in field and not is_number and key not in _NOT_LEFT_OUT


def gains_a_default(walked: WalkedObject, node: SchemaNode) -> bool:
    """Whether the server adds a default anywhere in the outermost list around this map.

    A null that the server drops makes Argo CD replace that list whole, which would take the default away.
    """
    outermost = next((other.pointer for other in walked.lists if pointers.within(node.pointer, other.pointer)), None)
    return outermost is not None and any(
        dig(field, "default") is not None and entry.value.get(name) is None
        for entry in walked.maps
        if pointers.within(entry.pointer, outermost)
        for name, field in schema.fields_of(entry.schema).items()
    )


def note_on_unknown_kinds(resources: Sequence[Resource]) -> Iterator[str]:
    """Name the nulls in lists of the custom resources whose CRD the release does not have."""
    unknown = (resource for resource in resources if not schema.is_built_in(resource.group) and not resource.hooks)
    nulls = [
        f"{resource.label} {pointer}"
        for resource in unknown
        if not has_schema(resource, resources)
        for pointer, value in pointers.walk(resource.body)
        if value is None and any(key.isdecimal() for key in pointers.split(pointer)[:-1])
    ]
    if nulls:
        yield (
            "null-entry: a null in a custom resource's list, which Argo CD shows as out of sync for good if the CRD "
            f"has a default in that list; leave it out: {some_of(nulls, 3)}"
        )
