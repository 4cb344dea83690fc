"""The fields in which two versions of an object differ. Entries of a list are matched by their names."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from helmidem.manifests import pointers, secrets
from helmidem.manifests.compare import structural_changes
from helmidem.manifests.pointers import MISSING
from helmidem.manifests.render import Resource
from helmidem.preview.stored import as_stored

_NAMING_KEYS = ("mountPath", "name", "containerPort", "port", "host", "path")


class FieldChange(NamedTuple):
    """A field that is set, unset or changed, with its values as the chart wrote them."""

    keys: tuple[str, ...]  # that lead to it; an entry of a list is "[NAME]"
    pointer: str  # into the new object, or into the old one if the field goes
    before: Any
    after: Any
    is_reordering: bool = False


class _Entries(dict[str, Any]):
    """A list, by the names of its entries."""


def field_changes(before: Resource, after: Resource) -> list[FieldChange]:
    """What differs once the API server has stored both."""
    old, new = secrets.stored_body(before), secrets.stored_body(after)
    if old == new:
        return []
    stored_old, stored_new = as_stored(before).body, as_stored(after).body
    changes = []
    for named, is_reordering in _differing(_by_name(old), _by_name(new)):
        was, now = _pointer_in(old, named), _pointer_in(new, named)
        if _at(stored_old, was) != _at(stored_new, now):
            keys = tuple(f"[{key}]" if key.isdecimal() else key for key in pointers.split(named))
            pointer = secrets.rendered_pointer(after if now else before, now or was or "")
            changes.append(FieldChange(keys, pointer, _at(old, was), _at(new, now), is_reordering))
    return changes


def named_pointer(node: Any, pointer: str) -> str:
    """The pointer with "[NAME]" in place of the index of each entry that has a name."""
    named = ""
    for key in pointers.split(pointer):
        names = _names_in(node)
        named = pointers.join(named, names[int(key)] if key.isdecimal() and int(key) < len(names) else key)
        node = pointers.resolve(node, pointers.join("", key))
    return named


def _differing(old: Any, new: Any) -> Iterator[tuple[str, bool]]:
    """Each named pointer that differs, and whether only the order of its entries does."""
    for named, change in structural_changes(old, new):
        yield from _within(named, pointers.resolve(old, named), pointers.resolve(new, named), change == "order")
    for named, entries in pointers.walk(old):
        if isinstance(entries, _Entries) and isinstance(others := pointers.resolve(new, named), _Entries):
            shared = entries.keys() & others.keys()
            if [name for name in entries if name in shared] != [name for name in others if name in shared]:
                yield named, True


def _within(named: str, old: Any, new: Any, is_reordering: bool) -> Iterator[tuple[str, bool]]:
    """The keys that come or go, in place of the map that holds them."""
    maps = [node if isinstance(node, dict) else {} for node in (old, new)]
    is_map = all(isinstance(node, dict) or node is None or node is MISSING for node in (old, new))
    if not (is_map and any(maps)):
        yield named, is_reordering
        return
    for key in (key for one, other in (maps, maps[::-1]) for key in one if key not in other):
        child = pointers.join(named, key)
        if key in ("data", "labels", "annotations"):  # each of their keys is a thing of its own
            yield from _within(child, maps[0].get(key), maps[1].get(key), False)
        else:
            yield child, False


def _by_name(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _by_name(child) for key, child in node.items()}
    if names := _names_in(node):
        return _Entries(zip(names, map(_by_name, node), strict=True))
    return list(map(_by_name, node)) if isinstance(node, list) else node


def _names_in(node: Any) -> list[str]:
    """A name for each entry of a list, if each has one of its own."""
    if isinstance(node, list) and all(isinstance(entry, dict) for entry in node):
        for key in _NAMING_KEYS:
            names = [f"[{entry[key]}]" for entry in node if isinstance(entry.get(key), str | int)]
            if len(set(names)) == len(node):
                return names
    return []


def _pointer_in(node: Any, named: str) -> str | None:
    pointer = ""
    for key in pointers.split(named):
        names = _names_in(node)
        step = pointers.join("", names.index(key) if key in names else key)
        pointer, node = pointer + step, pointers.resolve(node, step)
    return None if node is MISSING else pointer


def _at(body: Any, pointer: str | None) -> Any:
    return MISSING if pointer is None else pointers.resolve(body, pointer)
