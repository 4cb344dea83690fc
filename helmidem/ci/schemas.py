"""Holds the configuration and the baseline against their JSON Schemas, and says what is wrong in the user's words."""

import json
from collections.abc import Collection
from difflib import get_close_matches
from importlib.resources import files
from typing import Any, NamedTuple

_TYPES = {"object": "a map", "array": "a list", "string": "text", "boolean": "true or false", "integer": "a number"}


class Mismatch(NamedTuple):
    """One way in which a file departs from its schema."""

    keys: tuple[str | int, ...]  # the keys and list indexes that lead to it
    problem: str


def load_schema(name: str) -> Any:
    return json.loads(files(__package__).joinpath(f"{name}.schema.json").read_bytes())


def first_mismatch(data: object, schema: Any) -> Mismatch | None:
    # Its import would add about a tenth to the start of a run that has neither of the two files.
    from jsonschema import Draft202012Validator

    error = next(Draft202012Validator(schema).iter_errors(data), None)
    return _described(error) if error else None


def unknown(what: str, text: str, known: Collection[str]) -> str:
    """The message for a name that is not among the `known` ones, with the nearest of them."""
    close = get_close_matches(text.lower(), known, n=1)
    return f"unknown {what} {text!r}; " + (f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(known)}")


def _described(error: Any) -> Mismatch:
    """The library's own message would quote the whole of the data, and suggest nothing."""
    keys, schema, found = tuple(error.absolute_path), error.schema, error.instance
    name = _name_of(keys)
    if "errorMessage" in schema:
        return Mismatch(keys, schema["errorMessage"])
    if error.validator == "additionalProperties":
        key = next(key for key in found if key not in schema["properties"])
        return Mismatch((*keys, key), unknown("key", key, schema["properties"]))
    if error.validator == "required":
        missing = next(key for key in schema["required"] if key not in found)
        return Mismatch(keys, f"add a {missing} to this entry" if keys else f"it has no key {missing!r}")
    if found is None or error.validator in ("minItems", "pattern"):
        return Mismatch(keys, f"{name} is empty; fill it in or remove it")
    if error.validator == "enum":
        known = [str(choice) for choice in schema["enum"] if choice is not None]
        return Mismatch(keys, unknown(schema.get("title", "value"), str(found), known))
    if error.validator == "type":
        wanted = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
        return Mismatch(keys, f"{name} must be {_TYPES[wanted]}")
    return Mismatch(keys, f"{name}: {error.message}")


def _name_of(keys: tuple[str | int, ...]) -> str:
    if not keys:
        return "the file"
    return keys[-1] if isinstance(keys[-1], str) else f"each entry of {_name_of(keys[:-1])}"
