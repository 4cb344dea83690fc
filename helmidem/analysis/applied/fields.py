"""Fields that the API server drops, adds or refuses, found by walking an object beside its schema."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from helmidem.analysis.applied import effects
from helmidem.analysis.applied.effects import Effects
from helmidem.analysis.applied.fault import Add, Drop, DropEntry, Fault, Mend, Move
from helmidem.analysis.applied.right_place import Holder, right_place
from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import Schema
from helmidem.values import dig

_OBJECT_META = {"$ref": "meta.v1.ObjectMeta"}
# Argo CD has no type for these, so it compares them as they are written, as it does custom resources.
_UNTYPED = ("CustomResourceDefinition", "APIService")
# What the server writes into a map that is replaced whole, and that Argo CD does not expect there.
_ADDED: dict[str, dict[str, object]] = {
    "core.v1.PersistentVolumeClaim": {"apiVersion": "v1", "kind": "PersistentVolumeClaim"},
    "core.v1.ResourceFieldSelector": {"divisor": "1"},
}
_SCHEMA_PROPS = {"$ref": "apiextensions.v1.JSONSchemaProps"}
# The OpenAPI document does not say which fields are left out when empty. All of a CRD's are, but numbers and these.
_KEPT_WHEN_EMPTY = ("x-kubernetes-preserve-unknown-fields", "optionalOldSelf")


def schema_faults(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    definitions = [resource for resource in resources if resource.kind == "CustomResourceDefinition"]
    for resource in resources:
        built_in = schema.of_kind(resource)
        if own := built_in or _defined_schema(resource, definitions):
            yield from _Walk(resource, is_custom=not built_in).faults(own)


def _defined_schema(resource: Resource, definitions: Sequence[Resource]) -> Schema | None:
    for definition in definitions:
        spec = definition.body.get("spec")
        if (dig(spec, "group"), dig(spec, "names", "kind")) != (resource.group, resource.kind):
            continue
        for version in spec["versions"] if isinstance(spec, dict) and isinstance(spec.get("versions"), list) else ():
            found = dig(version, "schema", "openAPIV3Schema")
            is_its_own = f"{resource.group}/{dig(version, 'name')}" == resource.body.get("apiVersion")
            if is_its_own and isinstance(found, dict) and schema.of_kind(definition):
                return _as_object(found)
    return None


def _as_object(defined: Schema) -> Schema:
    """Every object has these fields, whatever its CRD says."""
    given = {"apiVersion": {}, "kind": {}, "metadata": _OBJECT_META, "status": {}}
    return {**defined, "properties": {**schema.fields_of(defined), **given}}


class _Walk:
    """One object's way through its schema."""

    def __init__(self, resource: Resource, *, is_custom: bool) -> None:
        self._resource = resource
        self._is_custom = is_custom
        self._is_typed = not is_custom and resource.kind not in _UNTYPED
        self._holders: list[Holder] = []
        self._seen: set[int] = set()  # a YAML anchor's map is looked at once, however often it is used
        self._found: list[Fault] = []
        self._has_empties = False

    def faults(self, own: Schema) -> list[Fault]:
        self._visit(self._resource.body, own, "", in_atomic_list=False)
        if self._is_typed and self._has_empties:
            # An unknown field keeps Argo CD from reading the object as its type, and so from overlooking those.
            for index, fault in enumerate(self._found):
                if fault.rule == "unknown-field" and pointers.resolve(self._resource.body, fault.pointer) is None:
                    self._found[index] = fault._replace(effects=effects.UNKNOWN)
        return self._found

    def _add(self, rule: str, effect: Effects, at: str, detail: str, mend: Mend | None) -> None:
        self._found.append(Fault(rule, effect, self._resource, (at,), detail, mend))

    def _visit(self, node: Any, field: Schema, pointer: str, in_atomic_list: bool) -> None:
        own = schema.resolved(field)
        if not own or id(node) in self._seen:
            return
        self._seen.add(id(node))
        if isinstance(node, dict):
            if own.get("x-kubernetes-embedded-resource"):
                own = _as_object(own)
            self._holders.append(Holder(pointer, own))
            self._look_for_missing(node, field, pointer, in_atomic_list)
            self._visit_map(node, own, pointer, in_atomic_list)
            self._holders.pop()
        elif isinstance(items := own.get("items"), dict):
            self._look_for_duplicates(node, own, pointer)
            is_atomic = in_atomic_list or own.get("x-kubernetes-list-type", "atomic") == "atomic"
            for index, item in enumerate(node):
                if isinstance(item, dict | list):
                    self._visit(item, items, f"{pointer}/{index}", is_atomic)

    def _visit_map(self, node: dict[str, Any], own: Schema, pointer: str, in_atomic_list: bool) -> None:
        for key, child in node.items():
            field = schema.of_field(own, key)
            if field is None:
                self._unknown(key, child, pointer)
            elif not field:
                if (
                    self._is_custom
                    and own.keys() <= {"type", "description", "nullable"}
                    and own.get("type") == "object"
                ):
                    detail = "its CRD keeps no field of this map"
                    self._add("unknown-field", effects.REWRITTEN, pointers.join(pointer, key), detail, None)
            elif child is None:
                self._null(key, field, own, pointer)
            elif not child:
                self._empty(key, child, field, own, pointer)
            if field and isinstance(child, dict | list):
                is_schema = field.get("$ref") in (
                    "apiextensions.v1.JSONSchemaPropsOrArray",
                    "apiextensions.v1.JSONSchemaPropsOrBool",
                )
                self._visit(child, _SCHEMA_PROPS if is_schema else field, pointers.join(pointer, key), in_atomic_list)

    def _unknown(self, key: str, value: Any, holder: str) -> None:
        place = right_place(key, self._holders)
        at = pointers.join(holder, key)
        differs_in_case = self._is_typed and place is not None and place.lower() == at.lower()
        effect = effects.REFUSED_SERVER_SIDE if value is None or differs_in_case else effects.UNKNOWN
        detail = (
            f"no such field here; the nearest is {place}" if place else f"a {self._resource.kind} has no such field"
        )
        self._add("unknown-field", effect, at, detail, Move(place) if place else Drop())

    def _null(self, key: str, field: Schema, own: Schema, holder: str) -> None:
        at = pointers.join(holder, key)
        is_entry = "properties" not in own
        # The server stores empty text, and something may count on the key.
        as_stored = Add({key: ""}) if field.get("type") == "string" else Drop()
        if holder == "/metadata/annotations" and self._resource.kind != "CustomResourceDefinition":
            self._add("null-entry", effects.NULL_ANNOTATION, at, "Argo CD cannot read a null annotation", as_stored)
        elif self._is_typed:
            if is_entry:
                self._add("null-entry", effects.NULL_ENTRY, at, "stored as empty, and deleted by a patch", as_stored)
        elif self._is_custom and not at.startswith("/metadata"):
            if not field.get("nullable"):
                effect = effects.REWRITTEN_SERVER_SIDE if "default" in field else effects.REFUSED_SERVER_SIDE
                self._add("null-entry", effect, at, "its CRD does not allow null here", Drop())
        elif (
            is_entry
            or (_is_left_out_when_empty(key, field) and key != "creationTimestamp")
            or holder.startswith("/spec/versions/")
        ):
            self._add("dropped-field", effects.REWRITTEN_SERVER_SIDE, at, "the server does not keep a null", Drop())

    def _empty(self, key: str, value: Any, field: Schema, own: Schema, holder: str) -> None:
        is_built_in = not self._is_custom or holder == "/metadata"
        if not (is_built_in and "properties" in own and _is_left_out_when_empty(key, field)):
            return
        if self._is_typed:
            self._has_empties = self._has_empties or value in ([], "")
            return
        at = pointers.join(holder, key)
        detail = f"the server does not keep {json.dumps(value)}"
        if at == "/metadata/annotations":  # a client-side apply keeps its own record there
            if self._resource.kind == "CustomResourceDefinition":  # all others get Argo CD's tracking annotation
                self._add("dropped-field", effects.REWRITTEN_SERVER_SIDE, at, detail, Drop())
        elif key not in ("caBundle", "namespace"):  # one is another writer's, and the deployer sets the other
            self._add("dropped-field", effects.REWRITTEN, at, detail, Drop())

    def _look_for_missing(self, node: dict[str, Any], field: Schema, pointer: str, in_atomic_list: bool) -> None:
        if not self._is_custom:
            added = _ADDED.get(field.get("$ref", ""), {})
        elif in_atomic_list:
            fields = schema.fields_of(field).items()
            added = {name: inner["default"] for name, inner in fields if isinstance(inner, dict) and "default" in inner}
        else:
            return
        missing = {
            key: value
            for key, value in added.items()
            if node.get(key) is None and not (self._is_custom and key in node)
        }
        if missing:
            # Argo CD's client-side diff knows about claim templates, and overlooks all that a CRD's defaults add.
            is_overlooked = self._is_custom or "kind" in added or not in_atomic_list
            effect = effects.REWRITTEN_SERVER_SIDE if is_overlooked else effects.REWRITTEN
            at = tuple(pointers.join(pointer, key) for key in missing)
            self._found.append(Fault("added-field", effect, self._resource, at, "the server adds it", Add(missing)))

    def _look_for_duplicates(self, entries: list[Any], own: Schema, pointer: str) -> None:
        if own.get("x-kubernetes-list-type") not in ("map", "set") or len(entries) < 2:
            return
        keys = own.get("x-kubernetes-list-map-keys") or ()
        fields = schema.fields_of(schema.resolved(own["items"]))
        first_at: dict[str, int] = {}
        for index, entry in enumerate(entries):
            identity = [dig(entry, key) or dig(fields, key, "default") for key in keys] if keys else entry
            first = first_at.setdefault(repr(identity), index)
            if first != index:
                at = f"{pointer}/{index}/{keys[0]}" if keys and dig(entry, keys[0]) else f"{pointer}/{index}"
                detail = f"entry {first} has the same {' and '.join(keys) or 'value'}"
                mend = DropEntry(f"{pointer}/{index}") if entry == entries[first] else None
                self._add("duplicate-key", effects.REFUSED_SERVER_SIDE, at, detail, mend)


def _is_left_out_when_empty(key: str, field: Schema) -> bool:
    """Of a built-in type. A field with a default is always written, and one with a type of its own is a pointer."""
    is_number = field.get("type") in ("integer", "number") and key != "priority"
    return "type" in field and "default" not in field and not is_number and key not in _KEPT_WHEN_EMPTY
