"""Reads what sets a root module's input variables, and applies their declared types."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from helmidem.inputs.terraform.syntax import Expression, parse_file, parts_of, text_of, word_of
from helmidem.inputs.terraform.types import as_map, as_set, unified
from helmidem.inputs.terraform.unknown import Unknown, as_bool, as_number, as_text
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError

Evaluate = Callable[[Expression], Any]

_CONVERSIONS: dict[str, Callable[[Any], Any]] = {"string": as_text, "number": as_number, "bool": as_bool}


def files_in(folder: Path, boundary: Boundary) -> tuple[list[Path], list[Path]]:
    """Return the variable files that Terraform loads by itself, in its order, and those that take `-var-file`."""
    found = [file for file in boundary.entries(folder) if file.name.endswith((".tfvars", ".tfvars.json"))]
    loaded = [file for file in found if file.name.removesuffix(".json") == "terraform.tfvars"]
    loaded += [file for file in found if file.name.removesuffix(".json").endswith(".auto.tfvars")]
    return loaded, [file for file in found if file not in loaded]


def set_by(file: Path, boundary: Boundary, evaluate: Evaluate) -> dict[str, Any]:
    content = boundary.read(file)
    if file.suffix != ".json":
        return {name: evaluate(value) for name, value in parse_file(content, file).attributes.items()}
    try:
        return dict(json.loads(text_of(content)))
    except (ValueError, TypeError):
        raise HelmidemError(f"{file}: not a JSON object") from None


def as_declared(value: Any, declared: Expression | None, evaluate: Evaluate) -> Any:
    """Return the value converted to its type, with the defaults of its `optional` attributes."""
    if declared is None or value is None or isinstance(value, Unknown):
        return value
    kind, arguments = _type_of(declared)
    if kind in _CONVERSIONS:
        return _CONVERSIONS[kind](value)
    if not arguments:
        return value
    if kind == "object":
        return _as_object(value, arguments[0], evaluate)
    if kind == "map":
        elements = {key: as_declared(element, arguments[0], evaluate) for key, element in value.items()}
        return as_map(elements, of_texts=word_of(arguments[0]) == "string")
    if kind not in ("list", "set"):
        return value
    return (unified if kind == "list" else as_set)(as_declared(element, arguments[0], evaluate) for element in value)


def _as_object(value: Mapping[str, Any], attributes: Expression, evaluate: Evaluate) -> dict[str, Any]:
    found = {}
    for name, declared in map(parts_of, parts_of(parts_of(attributes)[0])):
        given = value.get(word_of(name))
        kind, arguments = _type_of(declared)
        if kind == "optional":
            declared, *default = arguments
            if given is None and default:
                given = evaluate(default[0])
        found[word_of(name)] = as_declared(given, declared, evaluate)
    return found


def _type_of(declared: Expression) -> tuple[str, list[Expression]]:
    """Return a type's word and its arguments: `list(string)`."""
    arguments = [part for part in parts_of(parts_of(declared)[0]) if part.data == "arguments"]
    return word_of(declared), parts_of(arguments[0]) if arguments else []
