"""What differs between two renders."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from helmidem.manifests import pointers
from helmidem.manifests.render import Render, Resource
from helmidem.model.findings import Change, Field

# "text": the objects are equal, and their comments, key order or quoting are not.
KindOfChange = Change | Literal["text"]
Pair = tuple[Resource | None, Resource | None]

_COMMENT = re.compile(r"(?<!\S)#[^\r\n\\']*")


class Spot(NamedTuple):
    """The address of a field that differs. It holds no rendered text that changes, so it is always the same."""

    group: str
    kind: str
    namespace: str
    name: str
    pointer: str
    change: KindOfChange

    @property
    def label(self) -> str:
        return f"{self.kind}/{self.name}"


class Difference(NamedTuple):
    """A field that differs, with its object as each of two renders has it."""

    spot: Spot
    before: Resource | None
    after: Resource | None

    @property
    def resource(self) -> Resource:
        resource = self.before or self.after
        assert resource
        return resource

    @property
    def values(self) -> tuple[Any, Any]:
        return value_at(self.before, self.spot.pointer), value_at(self.after, self.spot.pointer)

    def field(self, namespace: str, detail: str = "") -> Field:
        spot = self.spot
        assert spot.change != "text"
        where = spot.namespace or namespace
        return Field(
            spot.kind, spot.name, where, spot.pointer, spot.change, detail, spot.group, bool(self.resource.hooks)
        )


def value_at(resource: Resource | None, pointer: str) -> Any:
    return pointers.resolve(resource.body, pointer) if resource else pointers.MISSING


def compare(first: Render, second: Render, *, tests: bool = False) -> dict[Spot, Difference]:
    """The differences in what reaches a cluster or, with `tests`, in the test hooks."""
    found = {}
    for before, after in changed_pairs(first, second):
        resource = before or after
        if resource and resource.is_test == tests:
            name = _starred(before.name, after.name) if before and after else resource.name
            namespace = _starred(before.namespace, after.namespace) if before and after else resource.namespace
            for pointer, change in _changes(before, after):
                spot = Spot(resource.group, resource.kind, namespace, name, pointer, change)
                found[spot] = Difference(spot, before, after)
    return found


def changed_pairs(first: Render, second: Render) -> list[Pair]:
    """The objects whose text differs, paired by identity, and else by the template and kind that they share."""
    ours, theirs = Counter(first.documents), Counter(second.documents)
    before = [resource for document in (ours - theirs).elements() for resource in document.resources]
    after = [resource for document in (theirs - ours).elements() for resource in document.resources]
    pairs: list[Pair] = []
    for identity in (
        lambda resource: (resource.key, resource.hooks, resource.source),
        lambda resource: resource.key,
        lambda resource: (resource.source, resource.kind),
    ):
        waiting = defaultdict(list)
        for resource in reversed(after):
            waiting[identity(resource)].append(resource)
        partners = {old: waiting[identity(old)].pop() for old in before if waiting[identity(old)]}
        taken = set(partners.values())
        pairs += partners.items()
        before = [resource for resource in before if resource not in partners]
        after = [resource for resource in after if resource not in taken]
    return [*pairs, *((old, None) for old in before), *((None, new) for new in after)]


def _starred(before: str, after: str) -> str:
    """The name, with `*` for the words that move."""
    if before == after:
        return before
    old, new = re.split(r"([-.:])", before), re.split(r"([-.:])", after)
    moved = [index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other]
    start = moved[0] if moved else min(len(old), len(new))
    if len(old) != len(new):
        return "".join(old[:start]) + "*"
    end = moved[-1] + 1
    # The parts of a date or a time agree or not by chance.
    while start >= 2 and old[start - 2].isdigit() and len(old[start - 2]) > 1:
        start -= 2
    while end + 1 < len(old) and old[end + 1].isdigit() and len(old[end + 1]) > 1:
        end += 2
    return "".join([*old[:start], "*", *old[end:]])


def _changes(before: Resource | None, after: Resource | None) -> Iterator[tuple[str, KindOfChange]]:
    if not (before and after):
        yield "/metadata/name", "identity"
        return
    moved = list(structural_changes(before.body, after.body))
    for pointer, change in moved:
        if pointer in ("/metadata/name", "/metadata/namespace") and change == "value":
            yield pointer, "identity"
        else:
            yield pointer, change
    if before.text != after.text and (not moved or _layout_changes(before, after, moved)):
        yield "", "text"


def _layout_changes(before: Resource, after: Resource, moved: list[tuple[str, Change]]) -> bool:
    """Whether comments or the order of keys move too, beside the fields that do."""
    if any(change != "value" for _, change in moved):
        return False
    if not _same_key_order(before.body, after.body):
        return True
    comments = set(_COMMENT.findall(before.text)) - set(_COMMENT.findall(after.text))
    moving = "\n".join(str(value_at(before, pointer)) for pointer, _ in moved) if comments else ""
    return any(comment.strip('" ') not in moving for comment in comments)


def _same_key_order(one: Any, other: Any) -> bool:
    """Whether two trees of the same shape have their keys in the same order."""
    if isinstance(one, dict):
        return list(one) == list(other) and all(map(_same_key_order, one.values(), other.values()))
    return not isinstance(one, list) or all(map(_same_key_order, one, other))


def structural_changes(before: Any, after: Any, pointer: str = "") -> Iterator[tuple[str, Change]]:
    if isinstance(before, dict) and isinstance(after, dict):
        if before.keys() != after.keys():
            yield pointer, "shape"
        for key in before:
            if key in after:
                yield from structural_changes(before[key], after[key], pointers.join(pointer, key))
    elif isinstance(before, list) and isinstance(after, list):
        if len(before) != len(after):
            yield pointer, "shape"
        elif before != after and _unordered(before) == _unordered(after):
            yield pointer, "order"
        else:
            for index, (old, new) in enumerate(zip(before, after, strict=True)):
                yield from structural_changes(old, new, pointers.join(pointer, index))
    elif before != after or isinstance(before, bool) != isinstance(after, bool):  # to Python, true is 1
        yield pointer, "shape" if isinstance(before, dict | list) or isinstance(after, dict | list) else "value"


def _unordered(items: list[Any]) -> list[str]:
    return sorted(json.dumps(item, sort_keys=True) for item in items)
