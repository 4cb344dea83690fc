"""Argo CD's `ignoreDifferences` rules, applied as Argo CD applies them before it compares."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from helmidem.manifests import argo_globs, pointers, secrets
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import merge_keys
from helmidem.tools.jq_paths import selected_paths

IgnoreRule = Mapping[str, Any]


class Selector(NamedTuple):
    """One of a rule's pointers or jq expressions."""

    text: str
    is_jq: bool

    def paths(self, body: dict[str, Any]) -> list[str]:
        """The pointers of what it selects in `body`."""
        if not self.is_jq:
            wanted = [self.text] if self.text.startswith("/") else []
        else:
            found = selected_paths(self.text, body)
            wanted = [pointer for path in found for pointer in _pointers(body, path)]
        return [pointer for pointer in wanted if pointers.resolve(body, pointer) is not pointers.MISSING]


def _pointers(node: Any, path: list[Any], pointer: str = "") -> Iterator[str]:
    """Turn a jq path, which can hold negative indexes and slices, into pointers."""
    if not path:
        yield pointer
    elif isinstance(node, dict) and isinstance(path[0], str):
        yield from _pointers(node.get(path[0]), path[1:], pointers.join(pointer, path[0]))
    elif isinstance(node, list):
        step = path[0]
        start, end = (step.get("start"), step.get("end")) if isinstance(step, dict) else (step, step + 1 or None)
        if all(isinstance(bound, int | None) for bound in (start, end)):
            for index in range(len(node))[start:end]:
                yield from _pointers(node[index], path[1:], pointers.join(pointer, index))


def selectors(rule: IgnoreRule) -> list[Selector]:
    return [
        Selector(str(text), key == "jqPathExpressions")
        for key in ("jsonPointers", "jqPathExpressions")
        if isinstance(rule.get(key), list | tuple)
        for text in rule[key]
    ]


def matches(rule: IgnoreRule, resource: Resource, namespace: str) -> bool:
    """Whether the rule is for this object. Group and kind are globs; name and namespace are exact, or left out."""
    own = "" if resource.is_cluster_scoped else resource.namespace or namespace
    return (
        argo_globs.matches(str(rule.get("group") or ""), resource.group)
        and argo_globs.matches(str(rule.get("kind") or ""), resource.kind)
        and (rule.get("name") or resource.name) == resource.name
        and (rule.get("namespace") or own) == own
    )


def as_compared(resource: Resource, unset: Iterable[str] = ()) -> dict[str, Any]:
    """A copy of the body. Argo CD folds a Secret's `stringData` into `data` before any rule sees it.

    `unset` are pointers to fields that the cluster adds. They are put in, so that a rule can select them.
    """
    body = _copy(secrets.stored_body(resource))
    for pointer in filter(None, unset):
        holder = pointers.resolve(body, pointer.rpartition("/")[0])
        if isinstance(holder, dict):
            holder.setdefault(pointers.split(pointer)[-1], "")
    return body


def _copy(body: dict[str, Any]) -> dict[str, Any]:
    """A copy in which no two places share a node, as they do after a YAML alias."""
    copy: dict[str, Any] = json.loads(json.dumps(body))
    return copy


def apply(rules: Iterable[IgnoreRule], resource: Resource, namespace: str) -> dict[str, Any]:
    """The body as Argo CD compares it (see `as_compared`), without what the rules cover."""
    body = as_compared(resource)
    _remove(rules, resource, namespace, body)
    return body


def covers(rules: Iterable[IgnoreRule], resource: Resource, namespace: str, pointer: str) -> bool:
    """Whether the rules hide, from the comparison, all that stands at `pointer` in the object as it was rendered."""
    stored = secrets.stored_pointer(resource, pointer)
    removed = _remove(rules, resource, namespace, as_compared(resource, [stored]))
    return any(pointers.within(stored, gone) for gone in removed)


def keeps(rules: Sequence[IgnoreRule], resource: Resource, namespace: str, pointer: str) -> bool:
    """Whether a sync that respects the rules also leaves the field as it is. A sync does not fold `stringData`."""
    if not covers(rules, resource, namespace, pointer):
        return False
    if not secrets.is_string_data(resource, pointer):
        return True
    return any(pointers.within(pointer, gone) for gone in _remove(rules, resource, namespace, _copy(resource.body)))


def lists_around(resource: Resource, pointer: str) -> list[str]:
    """The pointers of the lists that the field is inside, the outermost first."""
    holders = (pointer[:end] for end, character in enumerate(pointer) if character == "/")
    return [holder for holder in holders if isinstance(pointers.resolve(resource.body, holder), list)]


def frozen_list(resource: Resource, pointer: str) -> str | None:
    """The list that a rule for this field would freeze: a sync copies a list with no merge key back whole."""
    for holder in lists_around(resource, pointer):
        if (resource.kind, holder) == ("StatefulSet", "/spec/volumeClaimTemplates"):
            return None  # the API server takes no change to it anyway
        if not merge_keys(resource, holder):
            return holder
    return None


def _remove(rules: Iterable[IgnoreRule], resource: Resource, namespace: str, body: dict[str, Any]) -> list[str]:
    """Takes what the rules select out of `body`, and says where it stood at first.

    Each selector sees the lists as those before it left them.
    """
    containers = [(pointer, node) for pointer, node in pointers.walk(body) if isinstance(node, dict | list)]
    first_pointers = {id(node): pointer for pointer, node in containers}
    first_indexes = {id(node): list(range(len(node))) for _, node in containers if isinstance(node, list)}
    in_force = [selector for rule in rules if matches(rule, resource, namespace) for selector in selectors(rule)]
    removed = []
    for selector in in_force:
        for pointer in sorted(set(filter(None, selector.paths(body))), key=_position, reverse=True):
            parent, key = pointers.resolve(body, pointer.rpartition("/")[0]), pointers.split(pointer)[-1]
            if isinstance(parent, list):
                removed.append(pointers.join(first_pointers[id(parent)], first_indexes[id(parent)].pop(int(key))))
                del parent[int(key)]
            else:
                removed.append(pointers.join(first_pointers[id(parent)], key))
                del parent[key]
    return removed


def _position(pointer: str) -> list[tuple[int, str]]:
    """Sorts indexes as numbers, and parents before their children."""
    return [(len(key), key) for key in pointers.split(pointer)]
