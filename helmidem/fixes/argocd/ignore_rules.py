"""The one writer of Argo CD's `ignoreDifferences` rules."""

import json
import re
from collections.abc import Iterable
from typing import Any

from helmidem.manifests import argo_ignores, pointers, secrets
from helmidem.manifests.argo_ignores import Selector
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import merge_keys
from helmidem.support.values import dig


def target_of(resource: Resource, namespace: str = "") -> dict[str, Any]:
    target = {"group": resource.group, "kind": resource.kind, "name": resource.name, "namespace": namespace}
    return {key: text for key, text in target.items() if text}


def argo_rule(target: dict[str, Any], selectors: Iterable[Selector]) -> dict[str, Any]:
    rule = dict(target)
    for selector in dict.fromkeys(selectors):
        rule.setdefault("jqPathExpressions" if selector.is_jq else "jsonPointers", []).append(selector.text)
    return rule


def selectors_for(resource: Resource, pointer: str) -> list[Selector]:
    """The selectors that hide a field from the comparison, and keep a sync from writing it."""
    if secrets.is_string_data(resource, pointer):
        stored = "/data" if needs_all_of_data(resource) else secrets.stored_pointer(resource, pointer)
        return [Selector(stored, is_jq=False), Selector(pointer, is_jq=False)]
    if argo_ignores.lists_around(resource, pointer):
        return [Selector(_jq_path(resource, pointer), is_jq=True)]
    return [Selector(pointer, is_jq=False)]


def selector_for_entry(resource: Resource, pointer: str, entry: Any) -> Selector | None:
    """Select an entry that something adds to the list at `pointer`. None if the list has no key to find it by."""
    selection = _selection(resource, pointer, entry)
    return Selector(_jq_path(resource, pointer) + selection, is_jq=True) if selection else None


def needs_all_of_data(secret: Resource) -> bool:
    """Whether the rule must cover all of `data`: where the chart renders none, Argo CD 3.6 drops an ignored key."""
    return not secret.body.get("data")


def _jq_path(resource: Resource, pointer: str) -> str:
    """Write a pointer as a jq path that goes through lists by their keys, since an index shifts with a new entry."""
    node: Any = resource.body
    path = passed = ""
    for key in pointers.split(pointer):
        if isinstance(node, list):
            node = node[int(key)]
            # All the webhooks of one configuration get the same CA.
            path += "[]?" if pointer.endswith("/caBundle") else _selection(resource, passed, node) or f"[{key}]"
        else:
            node = dig(node, key)
            if path.endswith(")"):
                path += " | "
            is_plain = re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII)
            starts_a_filter = not path or path.endswith(" ")
            path += f".{key}" if is_plain else f"{'.' if starts_a_filter else ''}[{json.dumps(key)}]"
        passed = pointers.join(passed, key)
    return path


def _selection(resource: Resource, list_pointer: str, entry: Any) -> str:
    for key in merge_keys(resource, list_pointer):
        if isinstance(name := dig(entry, key), str | int):
            return f"[]? | select(.{key} == {json.dumps(name)})"
    return ""
