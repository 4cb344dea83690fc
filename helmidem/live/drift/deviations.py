"""Where an object in the cluster departs from what the chart sets. What the chart leaves open is not looked at."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from helmidem.manifests import pointers, secrets
from helmidem.manifests.pointers import MISSING
from helmidem.manifests.quantities import same_quantity
from helmidem.manifests.render import Resource

# What tells a list's entries apart, in the order tried.
IDENTITIES = ("mountPath", "devicePath", "name", "containerPort", "port", "key", "type", "ip", "topologyKey")
# The API server gives no list of these groups a default, so one that the chart does not set was added by something.
_GROUPS_WITHOUT_DEFAULT_LISTS = ("apps", "batch", "admissionregistration.k8s.io")
_ZERO_ASKS_FOR_A_DEFAULT = (
    *("nodePort", "healthCheckNodePort", "targetPort", "hostPort"),
    *("timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"),
)
_PLAIN_TEXT = {"data", "binaryData", "labels", "annotations", "env", "args", "command", "matchLabels", "nodeSelector"}
_SET_BY_HELM = "app.kubernetes.io/managed-by"


class Deviation(NamedTuple):
    """A field in which the cluster's object is not the chart's."""

    how: Literal["changed", "removed", "added", "reordered", "filled"]  # "filled": the chart sets it empty
    pointer: str  # into the chart's object; for an added entry, to its list
    actual_pointer: str  # into the cluster's; for something removed, to what held it
    wanted: Any
    actual: Any

    @property
    def essence(self) -> tuple[str, str, str]:
        """What identifies the deviation wherever the entry stands in its list."""
        return self.how, self.pointer, json.dumps(None if self.actual is MISSING else self.actual, sort_keys=True)


class EntryKey(NamedTuple):
    """What tells an entry from the others in its list."""

    key: str
    value: str | int


def wanted_body(rendered: Resource) -> dict[str, Any]:
    """What the chart asks for, as the API server takes it in, without the object's identity."""
    stored = secrets.stored_body(Resource(_without_nulls(rendered.body)))
    body = {key: value for key, value in stored.items() if key not in ("apiVersion", "kind", "status")}
    metadata = body.pop("metadata", {})
    body["metadata"] = {key: metadata[key] for key in ("labels", "annotations") if isinstance(metadata.get(key), dict)}
    body["metadata"].get("labels", {}).pop(_SET_BY_HELM, None)
    return body


def _without_nulls(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: _without_nulls(child) for key, child in node.items() if child is not None}
    return [_without_nulls(child) for child in node] if isinstance(node, list) else node


def as_patch(rendered: Resource, live: Resource) -> dict[str, Any]:
    """A merge patch after which the lists hold the chart's entries alone, unless admission adds to them again."""
    clears_lists = rendered.group in _GROUPS_WITHOUT_DEFAULT_LISTS

    def patch(wanted: dict[str, Any], actual: dict[str, Any]) -> dict[str, Any]:
        # An empty setting asks for a default, which may be one that cannot be given twice.
        merged = {key: value for key, value in wanted.items() if value not in ("", [])}
        for key, child in actual.items():
            if isinstance(child, list) and clears_lists:
                merged.setdefault(key, None)
            elif isinstance(child, dict) and isinstance(inner := merged.get(key, {}), dict):
                merged[key] = patch(inner, child)
        return merged

    return patch(wanted_body(rendered), _compared_part(live))


def deviations(rendered: Resource, actual: Resource) -> list[Deviation]:
    comparison = _Comparison(rendered.group in _GROUPS_WITHOUT_DEFAULT_LISTS)
    found = comparison.of(wanted_body(rendered), _compared_part(actual), "", "")
    # Kubernetes itself adds a token volume and tolerations to every Pod.
    return [deviation for deviation in found if not (rendered.kind == "Pod" and deviation.how == "added")]


def _compared_part(actual: Resource) -> dict[str, Any]:
    metadata = {key: value for key, value in actual.body["metadata"].items() if key in ("labels", "annotations")}
    return {**{key: value for key, value in actual.body.items() if key != "status"}, "metadata": metadata}


def identity(entry: Any) -> EntryKey | None:
    keys = (key for key in IDENTITIES if isinstance(entry, dict) and isinstance(entry.get(key), str | int))
    return next((EntryKey(key, entry[key]) for key in keys if entry[key] != ""), None)


class _Comparison(NamedTuple):
    """A walk through the chart's object and the cluster's, side by side."""

    sees_new_lists: bool

    def of(self, wanted: Any, actual: Any, pointer: str, actual_pointer: str) -> Iterator[Deviation]:
        if isinstance(wanted, dict) and isinstance(actual, dict):
            yield from self._maps(wanted, actual, pointer, actual_pointer)
        elif isinstance(wanted, list) and isinstance(actual, list) and (wanted or self.sees_new_lists):
            yield from self._lists(wanted, actual, pointer, actual_pointer)
        elif not _same(wanted, actual, pointer):
            empty = wanted in ("", []) or (wanted == 0 and pointer.endswith(_ZERO_ASKS_FOR_A_DEFAULT))
            yield Deviation("filled" if empty else "changed", pointer, actual_pointer, wanted, actual)

    def _maps(self, wanted: Any, actual: Any, pointer: str, actual_pointer: str) -> Iterator[Deviation]:
        for key in {**wanted, **actual}:
            inner, got = pointers.join(pointer, key), actual.get(key)
            if got is None:
                yield from _removals(wanted.get(key), inner, actual_pointer)
            elif key in wanted:
                yield from self.of(wanted[key], got, inner, pointers.join(actual_pointer, key))
            elif self.sees_new_lists and isinstance(got, dict | list):
                yield from self.of(type(got)(), got, inner, pointers.join(actual_pointer, key))

    def _lists(self, wanted: list[Any], actual: list[Any], pointer: str, actual_pointer: str) -> Iterator[Deviation]:
        partners = self._partners(wanted, actual, pointer)
        for index, entry in enumerate(wanted):
            inner = pointers.join(pointer, index)
            if index in partners:
                yield from self.of(
                    entry, actual[partners[index]], inner, pointers.join(actual_pointer, partners[index])
                )
            else:
                yield Deviation("removed", inner, actual_pointer, entry, MISSING)
        for index in sorted(set(range(len(actual))) - set(partners.values())):
            yield Deviation("added", pointer, pointers.join(actual_pointer, index), wanted, actual[index])
        if (order := [partners[index] for index in sorted(partners)]) != sorted(order):
            yield Deviation("reordered", pointer, actual_pointer, wanted, MISSING)

    def _partners(self, wanted: list[Any], actual: list[Any], pointer: str) -> dict[int, int]:
        """For each of the chart's entries, the index of what became of it."""
        partners: dict[int, int] = {}
        free = list(range(len(actual)))

        def unchanged(ours: Any, theirs: Any) -> bool:
            return all(deviation.how == "filled" for deviation in self.of(ours, theirs, pointer, ""))

        def same_entry(ours: Any, theirs: Any) -> bool:
            return identity(ours) is not None and identity(ours) == identity(theirs)

        def nameless(ours: Any, theirs: Any) -> bool:
            return identity(ours) is None or identity(theirs) is None

        for alike in (unchanged, same_entry, nameless):
            for index in (index for index in range(len(wanted)) if index not in partners):
                nearest_first = [index, *free] if index in free else free
                found = next((other for other in nearest_first if alike(wanted[index], actual[other])), None)
                if found is not None:
                    partners[index] = found
                    free.remove(found)
        return partners


def _removals(wanted: Any, pointer: str, holder: str) -> Iterator[Deviation]:
    """List the chart's fields at or under the pointer as removed, but for the empty ones.

    Go leaves out `false`, 0 and whatever is empty when it writes an object, which changes nothing.
    """
    if isinstance(wanted, dict):
        for key, child in wanted.items():
            yield from _removals(child, pointers.join(pointer, key), holder)
    elif wanted:
        yield Deviation("removed", pointer, holder, wanted, MISSING)


def _same(wanted: Any, actual: Any, pointer: str) -> bool:
    if wanted == actual or (wanted is None and not actual):
        return True
    keys = pointers.split(pointer)
    if isinstance(wanted, str) and (keys[0] in ("data", "binaryData") or keys[-1] == "caBundle"):
        return bool("".join(wanted.split()) == actual)  # base64 may be wrapped
    return not _PLAIN_TEXT.intersection(keys) and same_quantity(wanted, actual)
