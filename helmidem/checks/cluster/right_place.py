"""Where a field that its kind does not have was probably meant to go."""

import difflib
from collections.abc import Iterator
from typing import NamedTuple

from helmidem.checks.cluster.schema_walk import SchemaNode
from helmidem.manifests import pointers, schema
from helmidem.manifests.schema import Schema

_FARTHEST = 3  # steps up and down, together


class _Holder(NamedTuple):
    """A map that an object has, or could have."""

    pointer: str
    schema: Schema


def right_place(key: str, node: SchemaNode) -> str | None:
    """The nearest pointer at which the schema has that field."""
    own = _Holder(node.pointer, node.schema)
    holders = list(_maps_around(node))
    spellings = {name.lower(): name for name in schema.fields_of(own.schema)}
    if key.lower() in spellings:
        return pointers.join(own.pointer, spellings[key.lower()])
    for distance in range(1, _FARTHEST + 1):
        for up in range(min(distance, len(holders) - 1), -1, -1):
            for holder in _below(holders[up], distance - up):
                if key in schema.fields_of(holder.schema):
                    return pointers.join(holder.pointer, key)
    alike = difflib.get_close_matches(key.lower(), spellings, n=1, cutoff=0.8)
    return pointers.join(own.pointer, spellings[alike[0]]) if alike else None


def _maps_around(node: SchemaNode | None) -> Iterator[_Holder]:
    while node:
        if isinstance(node.value, dict):
            yield _Holder(node.pointer, node.schema)
        node = node.parent


def _below(holder: _Holder, depth: int) -> Iterator[_Holder]:
    if not depth:
        yield holder
        return
    for name, field in schema.fields_of(holder.schema).items():
        inner = _Holder(pointers.join(holder.pointer, name), schema.resolved(field))
        if "items" in inner.schema:
            inner = _Holder(pointers.join(inner.pointer, 0), schema.resolved(inner.schema["items"]))
        yield from _below(inner, depth - 1)
