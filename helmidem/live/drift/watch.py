"""Watching objects for a while, and counting who writes which field."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any
from urllib.parse import urlencode

from helmidem.live.access.kubectl import Forbidden, Kubectl, api_root
from helmidem.live.drift import managers
from helmidem.live.drift.deviations import identity
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.model.gap import Gap
from helmidem.support.errors import LimitError, ProgramError
from helmidem.support.threads import parallel_map
from helmidem.support.values import dig
from helmidem.support.wording import some_of

UNNAMED = "a writer that only removes"  # managedFields has no entry for one
_GRACE_SECONDS = 30
_BOOKKEEPING = ("/metadata/resourceVersion", "/metadata/generation", "/metadata/managedFields")
_HELM_LABEL = "app.kubernetes.io/managed-by"
_Place = tuple[object, ...]  # like a pointer, but the same wherever an entry stands in its list


@dataclass
class Writes:
    """The changes to one field, in order."""

    pointer: str
    writers: list[str]

    @property
    def turns(self) -> int:
        """How often another writer took over."""
        return len(list(groupby(self.writers))) - 1

    @property
    def is_fight(self) -> bool:
        # One manager that sets a field, drops it and sets it again looks like two turns.
        return self.turns >= (3 if UNNAMED in self.writers else 2)


@dataclass
class Watched:
    """The states that one object passed through."""

    states: list[Resource]

    @cached_property
    def writes(self) -> list[Writes]:
        fields: dict[_Place, Writes] = {}
        for old, new in pairwise(self.states):
            if dig(old.body, "metadata", "uid") == dig(new.body, "metadata", "uid"):
                for place, pointer, writer in _changes(old, new):
                    fields.setdefault(place, Writes(pointer, [])).writers.append(writer)
        return list(fields.values())

    @property
    def fights(self) -> list[Writes]:
        return [writes for writes in self.writes if writes.is_fight]


def watch(
    kubectl: Kubectl, objects: Sequence[Resource], seconds: float
) -> tuple[dict[ResourceKey, Watched], list[Gap]]:
    """Record every state that the objects pass through, with gaps for those that could not be watched."""
    by_kind = defaultdict(list)
    for live in objects:
        by_kind[live.body["apiVersion"], live.kind, live.namespace].append(live)

    def attempt(alike: list[Resource]) -> list[Resource] | str:
        try:
            return _states(kubectl, alike, seconds)
        except (ProgramError, LimitError) as error:
            return "no permission to watch. Leave out --watch" if isinstance(error, Forbidden) else str(error)

    watched: dict[ResourceKey, Watched] = {}
    skipped: dict[str, list[str]] = defaultdict(list)
    for alike, outcome in zip(by_kind.values(), parallel_map(attempt, by_kind.values(), len(by_kind)), strict=True):
        if isinstance(outcome, str):
            skipped[outcome] += [live.label for live in alike]
        else:
            watched |= {live.key: Watched([state for state in outcome if state.key == live.key]) for live in alike}
    return watched, [Gap("cluster", "watch", f"{some_of(labels)}: {reason}") for reason, labels in skipped.items()]


def _states(kubectl: Kubectl, alike: Sequence[Resource], seconds: float) -> list[Resource]:
    first = alike[0]
    # Version 0 starts with the current state, and the server ends the stream itself.
    query = {"watch": "true", "resourceVersion": "0", "timeoutSeconds": str(math.ceil(seconds))}
    if len(alike) == 1:
        query["fieldSelector"] = f"metadata.name={first.name}"
    elif all(dig(live.body, "metadata", "labels", _HELM_LABEL) == "Helm" for live in alike):
        query["labelSelector"] = f"{_HELM_LABEL}=Helm"
    scope = f"/namespaces/{first.namespace}" if first.namespace else ""
    path = f"{api_root(first)}{scope}/{kubectl.plural(first)}?{urlencode(query)}"
    stream = kubectl.get(f"--raw={path}", timeout=seconds + _GRACE_SECONDS)
    events = [json.loads(line) for line in stream.split("\n") if line]
    if failure := next((event["object"] for event in events if event["type"] == "ERROR"), None):
        raise ProgramError(str(failure.get("message")))
    return [Resource(event["object"]) for event in events if event["type"] in ("ADDED", "MODIFIED")]


def _changes(old: Resource, new: Resource) -> Iterator[tuple[_Place, str, str]]:
    """The fields that one write changed, each with its writer."""
    before, after = dict(_leaves(old.body)), dict(_leaves(new.body))
    old_values = {place: value for place, (_, value) in before.items()}
    written = {
        place: pointer for place, (pointer, value) in after.items() if place not in before or old_values[place] != value
    }
    # A write takes over the fields that it changes. It also stamps its entry, but only to the second.
    owners = {manager for pointer in written.values() for manager in managers.owners(new, pointer)}
    stamps = {_stamp(entry) for entry in managers.entries(old)}
    stamped = {entry.get("manager") for entry in managers.entries(new) if _stamp(entry) not in stamps}
    removed = {place: pointer for place, (pointer, _) in before.items() if place not in after}
    holders = {manager for pointer in removed.values() for manager in managers.owners(new, _remaining(new, pointer))}
    candidates = stamped & owners or stamped or owners or holders
    writer = str(min(candidates, key=str)) if candidates else UNNAMED
    yield from ((place, pointer, writer) for place, pointer in (removed | written).items())


def _remaining(state: Resource, pointer: str) -> str:
    """The nearest thing above a removed field that is still there."""
    while pointers.resolve(state.body, pointer) is pointers.MISSING:
        pointer = pointer.rpartition("/")[0]
    return pointer


def _stamp(entry: dict[str, Any]) -> tuple[object, ...]:
    return tuple(entry.get(key) for key in ("manager", "operation", "subresource", "time"))


def _leaves(node: Any, pointer: str = "", place: _Place = ()) -> Iterator[tuple[_Place, tuple[str, Any]]]:
    if pointer in _BOOKKEEPING:
        return
    if isinstance(node, dict):
        for key, child in node.items():
            yield from _leaves(child, pointers.join(pointer, key), (*place, key))
    elif isinstance(node, list):
        names = [identity(entry) for entry in node]
        # An address is the entry's whole content, so a new address is a change and not another entry.
        by_name = all(name and name.key != "ip" for name in names) and len(set(names)) == len(names)
        for index, entry in enumerate(node):
            yield from _leaves(entry, pointers.join(pointer, index), (*place, names[index] if by_name else index))
    else:
        yield place, (pointer, node)
