"""Where a field that its kind does not have was probably meant to go."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from helmidem.manifests import pointers, schema
from helmidem.manifests.schema import Schema

_FARTHEST = 3  # steps up and down, together


class Holder(NamedTuple):
    """A map of an object, with its schema."""

    pointer: str
    schema: Schema


def right_place(key: str, holders: Sequence[Holder]) -> str | None:
    """The nearest pointer at which the schema has that field. `holders` lead from the object to the field's map."""
    import difflib

    own = holders[-1]
    spellings = {name.lower(): name for name in schema.fields_of(own.schema)}
    if key.lower() in spellings:
        return pointers.join(own.pointer, spellings[key.lower()])
    for distance in range(1, _FARTHEST + 1):
        for up in range(min(distance, len(holders) - 1), -1, -1):
            for holder in _below(holders[-1 - up], distance - up):
                if key in schema.fields_of(holder.schema):
                    return pointers.join(holder.pointer, key)
    alike = difflib.get_close_matches(key.lower(), spellings, n=1, cutoff=0.8)
    return pointers.join(own.pointer, spellings[alike[0]]) if alike else None


def _below(holder: Holder, depth: int) -> Iterator[Holder]:
    if not depth:
        yield holder
        return
    for name, field in schema.fields_of(holder.schema).items():
        inner = Holder(pointers.join(holder.pointer, name), schema.resolved(field))
        if "items" in inner.schema:
            inner = Holder(pointers.join(inner.pointer, 0), schema.resolved(inner.schema["items"]))
        yield from _below(inner, depth - 1)
