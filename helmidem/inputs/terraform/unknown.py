"""Values that only Terraform itself can work out, and the conversions that all other values share."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from helmidem.inputs.files.documents import UNRESOLVED_TEXT

# The functions whose result is another on each run, each with a text of its form.
VOLATILE = {
    "timestamp": "2024-01-01T00:00:00Z",
    "plantimestamp": "2024-01-01T00:00:00Z",
    "uuid": "b5ee72a3-54dd-c4b8-551c-4bdc0204cedb",
    "bcrypt": "$2a$10$" + "x" * 53,
}


@dataclass(frozen=True)
class Unknown:
    """A value that hangs on a resource, an unset variable, or something that is not evaluated here."""

    needs: tuple[str, ...]  # what it hangs on, as written: "module.eks.cluster_name"
    text: str = UNRESOLVED_TEXT  # of a string: as much as is known, with made-up text for the rest
    moves: bool = False  # it is another on each run, as `timestamp()` is

    @property
    def is_volatile_text(self) -> bool:
        """Tell whether all of it is known but for the results of functions like `timestamp()`, which it only holds."""
        return UNRESOLVED_TEXT not in self.text and all(need.removesuffix("()") in VOLATILE for need in self.needs)


@dataclass(frozen=True)
class Configured(Unknown):
    """Another resource, or a block in it. Of its attributes, those that its own arguments set are known."""

    argument: Callable[[str], Any] = field(kw_only=True)  # None for one that is not set


class FileText(str):
    """The whole text of a file, which is then where those values are edited."""

    path: Path


class ListOf(list[Any]):
    """A list, whose elements have one type. A plain list stands for a tuple, as `[1, "a"]` is."""


class SetOf(ListOf):
    """A set, in Terraform's order. Its elements are their own keys."""


class MapOf(dict[str, Any]):
    """A map, whose elements have one type. A plain dict stands for an object."""

    holds_texts = False  # even while it is empty


def unknowns_in(value: Any) -> Iterator[Unknown]:
    if isinstance(value, Unknown):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from unknowns_in(child)


def unknown_from(value: Any, text: str = UNRESOLVED_TEXT) -> Unknown | None:
    """Return the result of anything that is computed from the value, unless all of the value is known."""
    found = list(unknowns_in(value))
    if not found:
        return None
    needs = dict.fromkeys(need for unknown in found for need in unknown.needs)
    return Unknown(tuple(needs), text, any(unknown.moves for unknown in found))


def made_up(value: Any) -> Any:
    """Return the value with made-up text for what is unknown in it."""
    if isinstance(value, dict):
        return {key: made_up(child) for key, child in value.items()}
    if isinstance(value, list):
        return [made_up(child) for child in value]
    if isinstance(value, Unknown):
        return value.text
    return str(value) if isinstance(value, FileText) else value


def as_text(value: Any) -> str:
    if isinstance(value, Unknown):
        return value.text
    if isinstance(value, dict | list | None):
        raise TypeError("not a string")
    return value if isinstance(value, str) else json.dumps(value)


def as_number(value: Any) -> int | float:
    if isinstance(value, int):
        return value
    number = float(value)
    return int(number) if number.is_integer() else number


def as_bool(value: Any) -> bool:
    return {"true": True, "false": False}[as_text(value)]


def pairs_of(collection: Any) -> list[tuple[Any, Any]]:
    """Return the keys and values that `for` and `for_each` go through."""
    if isinstance(collection, dict):
        return [(key, collection[key]) for key in sorted(collection)]
    if isinstance(collection, SetOf):
        return [(element, element) for element in collection]
    if isinstance(collection, list):
        return list(enumerate(collection))
    raise TypeError("not a collection")
