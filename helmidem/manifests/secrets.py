"""What a Secret or a ConfigMap holds, whichever of `data`, `stringData` and `binaryData` the chart wrote it in."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from helmidem.manifests import pointers
from helmidem.manifests.render import Render, Resource
from helmidem.support.base64_text import decoded

KINDS = ("Secret", "ConfigMap")
_SECTIONS = ("data", "stringData", "binaryData")  # for a key that stands in two, the later one wins


class DataEntry(NamedTuple):
    """One key of a Secret or a ConfigMap."""

    pointer: str  # where the chart wrote it
    written: str
    is_base64: bool

    @property
    def text(self) -> str:
        """What a pod reads. It is empty if the base64 is not valid."""
        return (decoded(self.written) or "") if self.is_base64 else self.written

    @property
    def encoded(self) -> str:
        """The value in base64, as the API server stores it in a Secret."""
        return self.written if self.is_base64 else base64.b64encode(self.written.encode(errors="replace")).decode()


def is_secret(resource: Resource) -> bool:
    return (resource.group, resource.kind) == ("", "Secret")


def entries(resource: Resource) -> dict[str, DataEntry]:
    """The entries of a Secret or a ConfigMap, by key. Any other object has none."""
    return dict(_written_entries(resource))


def within_reach(user: Resource, holders: Iterable[Resource]) -> dict[tuple[str, str], Resource]:
    """The Secrets and ConfigMaps that the object can refer to, by kind and name. No namespace may be any namespace."""
    near = (held for held in holders if held.namespace == user.namespace or not (held.namespace and user.namespace))
    return {(held.kind, held.name): held for held in sorted(near, key=lambda held: held.namespace == user.namespace)}


def texts(resource: Resource) -> dict[str, str]:
    """What a pod reads under each key."""
    return {key: entry.text for key, entry in entries(resource).items()}


def stored_data(secret: Resource) -> dict[str, str]:
    """A Secret's `data` as the API server stores it: in base64, with `stringData` folded in."""
    return {key: entry.encoded for key, entry in entries(secret).items()}


def stored_body(resource: Resource) -> dict[str, Any]:
    """The object with a Secret's `stringData` folded into `data`. It shares its other parts with the original."""
    if not (is_secret(resource) and "stringData" in resource.body):
        return dict(resource.body)
    return {key: part for key, part in resource.body.items() if key != "stringData"} | {"data": stored_data(resource)}


def is_string_data(resource: Resource, pointer: str) -> bool:
    return is_secret(resource) and pointers.within(pointer, "/stringData")


def stored_pointer(resource: Resource, pointer: str) -> str:
    """Where the cluster holds what the chart renders at `pointer`."""
    return "/data" + pointer.removeprefix("/stringData") if is_string_data(resource, pointer) else pointer


def rendered_pointer(resource: Resource, pointer: str) -> str:
    """Where the chart renders what the cluster holds at `pointer`."""
    entry = entries(resource).get(key_at(pointer) or "")
    return entry.pointer if entry else pointer


def is_in_data(pointer: str) -> bool:
    """Whether the pointer leads to the data of a Secret or a ConfigMap, or into it."""
    return any(pointers.within(pointer, f"/{section}") for section in _SECTIONS)


def key_at(pointer: str) -> str | None:
    """The key, if the pointer leads to one entry of a Secret or a ConfigMap."""
    steps = pointers.split(pointer)
    return steps[1] if len(steps) == 2 and is_in_data(pointer) else None


def is_base64_field(kind: str, pointer: str) -> bool:
    in_data = pointer.startswith("/data/" if kind == "Secret" else "/binaryData/")
    return in_data or pointer.endswith("/caBundle")


def plain_text(resource: Resource | None, pointer: str) -> str:
    """What stands at the pointer in any object, decoded if the field holds base64."""
    value = pointers.resolve(resource.body, pointer) if resource else pointers.MISSING
    if not resource or value is pointers.MISSING:
        return ""
    return DataEntry(pointer, str(value), is_base64_field(resource.kind, pointer)).text


def rendered_secrets(render: Render) -> Iterator[str]:
    return values_in(render.resources())


def values_in(resources: Iterable[Resource]) -> Iterator[str]:
    """Every value in the Secrets among these objects, both encoded and decoded, so that a message can hide them."""
    for resource in resources:
        for _, entry in _written_entries(resource) if resource.kind == "Secret" else ():
            yield from (entry.encoded, entry.text)


def _written_entries(resource: Resource) -> Iterator[tuple[str, DataEntry]]:
    for section in _SECTIONS if resource.kind in KINDS else ():
        held = resource.body.get(section)
        for key, value in held.items() if isinstance(held, dict) else ():
            pointer = pointers.join(f"/{section}", key)
            yield key, DataEntry(pointer, "" if value is None else str(value), is_base64_field(resource.kind, pointer))
