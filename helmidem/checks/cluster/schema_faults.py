"""Fields that the API server drops, adds or refuses, by what their schema says."""

from collections.abc import Iterator, Sequence
from typing import Any

from helmidem.checks.cluster import effects
from helmidem.checks.cluster.empty_fields import empty_fields, has_empties
from helmidem.checks.cluster.fault import Add, Drop, DropEntry, Fault, Mend, MoveField
from helmidem.checks.cluster.right_place import right_place
from helmidem.checks.cluster.schema_walk import SchemaNode, WalkedObject, walk_all
from helmidem.manifests import pointers, schema
from helmidem.manifests.render import Resource
from helmidem.support.values import dig, listed

_CLAIM = "core.v1.PersistentVolumeClaim"
# What the server writes into a map that is replaced whole, and that Argo CD does not expect there.
_ADDED: dict[str, dict[str, Any]] = {
    _CLAIM: {"apiVersion": "v1", "kind": "PersistentVolumeClaim"},
    "core.v1.ResourceFieldSelector": {"divisor": "1"},
}
_ANY_FIELDS = {"properties", "additionalProperties", "x-kubernetes-preserve-unknown-fields"}


def schema_faults(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for walked in walk_all(resources):
        for node in walked.maps:
            yield from _unknown_fields(walked, node)
            yield from empty_fields(walked, node)
            yield from _added_fields(walked, node)
        for node in walked.lists:
            yield from _duplicate_keys(walked, node)


def _unknown_fields(walked: WalkedObject, node: SchemaNode) -> Iterator[Fault]:
    resource = walked.resource
    keeps_nothing = walked.sort == "custom" and not node.type_name and _ANY_FIELDS.isdisjoint(node.schema)
    for key, value in node.value.items():
        if keeps_nothing and value is not None and node.schema.get("type") == "object":
            at, detail = pointers.join(node.pointer, key), "its CRD keeps no field of this map"
            yield Fault("unknown-field", effects.REWRITTEN, resource, (at,), detail)
        elif schema.of_field(node.schema, key) is None:
            at, place = pointers.join(node.pointer, key), right_place(key, node)
            if value is None:
                # It shows no difference itself, but keeps Argo CD from reading the object as its type.
                shows = walked.sort == "typed" and has_empties(walked)
            else:
                shows = walked.sort != "typed" or (place or "").lower() != at.lower()
            effect = effects.UNKNOWN if shows else effects.REFUSED_SERVER_SIDE
            yield Fault("unknown-field", effect, resource, (at,), *_what_to_do(resource, place))


def _what_to_do(resource: Resource, place: str | None) -> tuple[str, Mend]:
    if not place:
        return f"a {resource.kind} has no such field", Drop()
    if pointers.resolve(resource.body, place) in (pointers.MISSING, None):
        return f"the nearest place for it is {place}", MoveField(place)
    return f"the nearest place for it is {place}, which is set already", Drop()


def _added_fields(walked: WalkedObject, node: SchemaNode) -> Iterator[Fault]:
    if walked.sort != "custom":
        added = _ADDED.get(node.type_name, {})
    elif node.in_atomic_list and not node.type_name:
        fields = schema.fields_of(node.schema)
        added = {name: field["default"] for name, field in fields.items() if dig(field, "default") is not None}
    else:
        return
    if missing := {key: value for key, value in added.items() if key not in node.value}:
        # Argo CD's client-side diff knows about claim templates, and overlooks all that a CRD's defaults add.
        is_overlooked = walked.sort == "custom" or node.type_name == _CLAIM or not node.in_atomic_list
        effect = effects.REWRITTEN_SERVER_SIDE if is_overlooked else effects.REWRITTEN
        at = tuple(pointers.join(node.pointer, key) for key in missing)
        yield Fault("added-field", effect, walked.resource, at, "the server adds it", Add(missing))


def _duplicate_keys(walked: WalkedObject, node: SchemaNode) -> Iterator[Fault]:
    if node.schema.get("x-kubernetes-list-type") not in ("map", "set"):
        return
    keys = list(map(str, listed(node.schema, "x-kubernetes-list-map-keys")))
    fields = schema.fields_of(schema.resolved(node.schema["items"]))
    first_at: dict[str, int] = {}
    for index, entry in enumerate(node.value):
        identity = [dig(entry, key, default=dig(fields, key, "default")) for key in keys] if keys else entry
        first = first_at.setdefault(repr(identity), index)
        if first != index:
            entry_at = pointers.join(node.pointer, index)
            at = next((pointers.join(entry_at, key) for key in keys if dig(entry, key) is not None), entry_at)
            detail = f"entry {first} has the same {' and '.join(keys) or 'value'}"
            mend = DropEntry(entry_at) if entry == node.value[first] else None
            yield Fault("duplicate-key", effects.REFUSED_SERVER_SIDE, walked.resource, (at,), detail, mend)
