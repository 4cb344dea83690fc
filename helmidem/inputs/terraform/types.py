"""Converts values to one type where Terraform does.

It matters because beside a string, `false` becomes "false", which a chart's template takes for true.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from helmidem.inputs.files.documents import UNRESOLVED_TEXT
from helmidem.inputs.terraform.unknown import ListOf, MapOf, SetOf, Unknown, as_text, unknown_from


def unified(given: Iterable[Any]) -> ListOf:
    """Give one type to the results of a condition, or to the elements of a list or a map."""
    choices = list(given)
    if any(map(_is_text, choices)):
        return ListOf(as_text(choice) if isinstance(choice, int | float) else choice for choice in choices)
    collections = {place: _by_key(choice) for place, choice in enumerate(choices) if isinstance(choice, dict | list)}
    if len(collections) < 2:
        return ListOf(choices)
    # With the same keys or length, each key has a type of its own. Else they become maps or lists, of one type.
    are_alike = len({frozenset(collection) for collection in collections.values()}) == 1
    of_one_type = defaultdict(list)
    for collection in collections.values():
        for key in collection:
            of_one_type[key if are_alike else None].append((collection, key))
    declared = [""] if any(isinstance(choice, MapOf) and choice.holds_texts for choice in choices) else []
    for slots in of_one_type.values():
        converted = unified([*(collection[key] for collection, key in slots), *declared])
        for (collection, key), element in zip(slots, converted, strict=False):
            collection[key] = element
    for place, collection in collections.items():
        original = choices[place]
        choices[place] = type(original)(collection if isinstance(original, dict) else collection.values())
    return ListOf(choices)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) or (isinstance(value, Unknown) and value.text != UNRESOLVED_TEXT)


def _by_key(collection: dict[str, Any] | list[Any]) -> dict[Any, Any]:
    return dict(collection) if isinstance(collection, dict) else dict(enumerate(collection))


def as_map(found: Mapping[str, Any], *, of_texts: bool = False) -> MapOf:
    made = MapOf(zip(found, unified(found.values()), strict=True))
    made.holds_texts = of_texts or any(map(_is_text, made.values()))
    return made


def as_set(listed: Iterable[Any]) -> SetOf | Unknown:
    elements = unified(listed)
    can_be_sorted = all(isinstance(element, str | int | float) for element in elements)
    return unknown_from(elements) or SetOf(sorted(set(elements)) if can_be_sorted else elements)


def are_equal(left: Any, right: Any) -> bool:
    """Compare known values by their content. For Python, 1 and true would be equal."""
    return json.dumps(left, sort_keys=True) == json.dumps(right, sort_keys=True)


def may_differ_in_type(left: Any, right: Any) -> bool:
    """Tell whether two values may be unequal whatever they hold, as an empty list and `[]` are."""
    return isinstance(left, ListOf | MapOf) != isinstance(right, ListOf | MapOf)
