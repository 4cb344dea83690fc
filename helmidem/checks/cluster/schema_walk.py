"""Each object of a release beside its schema, map by map and list by list."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import Schema
from helmidem.support.values import dig, listed

DEFINITION = "CustomResourceDefinition"
_IN_EVERY_OBJECT = {"apiVersion": {}, "kind": {}, "metadata": {"$ref": "meta.v1.ObjectMeta"}, "status": {}}
# The OpenAPI document leaves these open, and the server reads a map in them as a schema.
_HOLD_A_SCHEMA = ("apiextensions.v1.JSONSchemaPropsOrArray", "apiextensions.v1.JSONSchemaPropsOrBool")


class SchemaNode(NamedTuple):
    """A map or a list of an object."""

    value: Any
    pointer: str
    schema: Schema
    type_name: str  # empty where it is no built-in type
    parent: "SchemaNode | None"
    in_atomic_list: bool  # some list around it is replaced whole


class WalkedObject(NamedTuple):
    """An object, with those of its maps and lists that have a schema."""

    resource: Resource
    # Argo CD has no type for an "untyped" built-in kind, so it compares it as written, as it does a custom one.
    sort: Literal["typed", "untyped", "custom"]
    maps: list[SchemaNode]
    lists: list[SchemaNode]


def walk_all(resources: Sequence[Resource]) -> Iterator[WalkedObject]:
    """Walk each object beside its schema. An object whose schema is not known is left out."""
    definitions = [resource for resource in resources if resource.kind == DEFINITION and schema.of_kind(resource)]
    for resource in resources:
        if own := schema.of_kind(resource):
            walked = WalkedObject(
                resource, "untyped" if resource.kind in (DEFINITION, "APIService") else "typed", [], []
            )
        elif own := _defined_schema(resource, definitions):
            walked = WalkedObject(resource, "custom", [], [])
        else:
            continue
        _visit(SchemaNode(resource.body, "", own, "", None, False), walked, set())
        yield walked


def has_schema(resource: Resource, resources: Sequence[Resource]) -> bool:
    definitions = [other for other in resources if other.kind == DEFINITION]
    return bool(schema.of_kind(resource) or _defined_schema(resource, definitions))


def _defined_schema(resource: Resource, definitions: Sequence[Resource]) -> Schema | None:
    for definition in definitions:
        spec = definition.body.get("spec")
        for version in listed(spec, "versions") if dig(spec, "names", "kind") == resource.kind else ():
            found, served_as = dig(version, "schema", "openAPIV3Schema"), f"{dig(spec, 'group')}/{dig(version, 'name')}"
            if served_as == resource.body.get("apiVersion") and isinstance(found, dict):
                return _as_object(found)
    return None


def _as_object(defined: Schema) -> Schema:
    return {**defined, "properties": {**schema.fields_of(defined), **_IN_EVERY_OBJECT}}


def _visit(node: SchemaNode, walked: WalkedObject, seen: set[int]) -> None:
    if id(node.value) in seen:  # a YAML anchor's map is looked at once, however often it is used
        return
    seen.add(id(node.value))
    in_atomic_list = node.in_atomic_list
    children: list[tuple[str | int, Any]]
    if isinstance(node.value, dict):
        walked.maps.append(node)
        children = list(node.value.items())
    elif isinstance(node.schema.get("items"), dict):
        walked.lists.append(node)
        children = list(enumerate(node.value))
        in_atomic_list = in_atomic_list or node.schema.get("x-kubernetes-list-type", "atomic") == "atomic"
    else:
        return
    for key, child in children:
        if not isinstance(child, dict | list):
            continue
        field = node.schema["items"] if isinstance(key, int) else schema.of_field(node.schema, key) or {}
        name = str(field.get("$ref", ""))
        own = schema.named("apiextensions.v1.JSONSchemaProps") if name in _HOLD_A_SCHEMA else schema.resolved(field)
        if own.get("x-kubernetes-embedded-resource"):
            own = _as_object(own)
        if own:
            _visit(SchemaNode(child, pointers.join(node.pointer, key), own, name, node, in_atomic_list), walked, seen)
