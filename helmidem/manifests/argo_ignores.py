"""Argo CD's `ignoreDifferences` rules, applied as Argo CD applies them before it compares."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from helmidem.errors import HelmidemError
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource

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
            program = compiled(self.text)
            try:
                found = program.input_value(body).all()
            except ValueError:  # Argo CD, too, leaves the object whole where an expression fails on it
                found = []
            wanted = [pointer for path in found for pointer in _pointers(body, path)]
        return [pointer for pointer in wanted if pointers.resolve(body, pointer) is not pointers.MISSING]


@cache
def compiled(expression: str) -> Any:
    import jq

    try:
        return jq.compile(f"path({expression})")
    except ValueError:
        raise HelmidemError(f"ignoreDifferences: not a valid jq expression: {expression}") from None


def _pointers(node: Any, path: list[Any], pointer: str = "") -> Iterator[str]:
    """A jq path can hold negative indexes and slices, which a pointer cannot."""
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
    """Group and kind are globs; name and namespace are exact, or left out."""
    own = "" if resource.is_cluster_scoped else resource.namespace or namespace
    return (
        fnmatchcase(resource.group, str(rule.get("group") or ""))
        and fnmatchcase(resource.kind, str(rule.get("kind") or ""))
        and (rule.get("name") or resource.name) == resource.name
        and (rule.get("namespace") or own) == own
    )


def as_compared(resource: Resource) -> dict[str, Any]:
    """A copy of the body. Argo CD folds a Secret's `stringData` into `data` before any rule sees it."""
    body: dict[str, Any] = json.loads(json.dumps(resource.body))
    if _is_secret(resource) and isinstance(body.get("stringData"), dict):
        texts = {key: "" if text is None else str(text) for key, text in body.pop("stringData").items()}
        encoded = {key: base64.b64encode(text.encode(errors="replace")).decode() for key, text in texts.items()}
        body["data"] = {**(body["data"] if isinstance(body.get("data"), dict) else {}), **encoded}
    return body


def _is_secret(resource: Resource) -> bool:
    return (resource.group, resource.kind) == ("", "Secret")


def apply(rules: Iterable[IgnoreRule], resource: Resource, namespace: str) -> dict[str, Any]:
    """The body as Argo CD compares it (see `as_compared`), without what the rules cover."""
    return _strip(rules, resource, namespace)[0]


def covers(rules: Iterable[IgnoreRule], resource: Resource, namespace: str, pointer: str) -> bool:
    """Whether the rules hide all that stands at `pointer` in the object as it was rendered."""
    if _is_secret(resource) and pointers.within(pointer, "/stringData"):
        pointer = "/data" + pointer.removeprefix("/stringData")
    return any(pointers.within(pointer, gone) for gone in _strip(rules, resource, namespace)[1])


def _strip(rules: Iterable[IgnoreRule], resource: Resource, namespace: str) -> tuple[dict[str, Any], list[str]]:
    """What is left, and where the rest stood. Each selector sees the lists as those before it left them."""
    body = as_compared(resource)
    places = {id(node): (pointer, node) for pointer, node in pointers.walk(body) if isinstance(node, dict | list)}
    indexes = {key: list(range(len(node))) for key, (_, node) in places.items() if isinstance(node, list)}
    removed = []
    for selector in (each for rule in rules if matches(rule, resource, namespace) for each in selectors(rule)):
        for pointer in sorted(set(filter(None, selector.paths(body))), key=_position, reverse=True):
            parent, key = pointers.resolve(body, pointer.rpartition("/")[0]), pointers.split(pointer)[-1]
            first_key = indexes[id(parent)].pop(int(key)) if isinstance(parent, list) else key
            removed.append(pointers.join(places[id(parent)][0], first_key))
            del parent[int(key) if isinstance(parent, list) else key]
    return body, removed


def _position(pointer: str) -> list[tuple[int, str]]:
    """Sorts indexes as numbers, and parents before their children."""
    return [(len(key), key) for key in pointers.split(pointer)]
