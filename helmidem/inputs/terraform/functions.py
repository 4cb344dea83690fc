"""Implements the functions of Terraform that compute from their arguments alone. Any other gives an unknown value."""

import base64
import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any

from helmidem.inputs.terraform.budget import require_room
from helmidem.inputs.terraform.types import are_equal, as_map, as_set, unified
from helmidem.inputs.terraform.unknown import (
    VOLATILE,
    ListOf,
    MapOf,
    Unknown,
    as_bool,
    as_number,
    as_text,
    made_up,
    unknown_from,
)
from helmidem.support import yamlio


def call(name: str, arguments: Sequence[Any]) -> Any:
    if name in VOLATILE:
        return Unknown((f"{name}()",), VOLATILE[name], moves=True)
    unknown = unknown_from(list(arguments))
    if name in _ENCODERS and not isinstance(arguments[0], Unknown):
        text = _ENCODERS[name](made_up(arguments[0]))
        return unknown_from(arguments[0], text) or text
    if name in _OF_COLLECTIONS and not any(isinstance(argument, Unknown) for argument in arguments):
        return _OF_COLLECTIONS[name](*arguments)
    if unknown:
        return unknown
    if name in _OF_KNOWN_VALUES:
        return _OF_KNOWN_VALUES[name](*arguments)
    return Unknown((f"{name}()",))


def _json(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return re.sub("[<>&\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def _format(pattern: str, *arguments: Any) -> Any:
    verbs = [verb for verb in re.findall(r"%.", pattern) if verb != "%%"]
    if not set(verbs) <= {"%s", "%d", "%v"}:
        return Unknown(("format()",))
    return re.sub(r"%.", lambda verb: "%%" if verb[0] == "%%" else "%s", pattern) % tuple(map(as_text, arguments))


def _replace(text: str, old: str, new: str) -> Any:
    is_pattern = len(old) > 1 and old.startswith("/") and old.endswith("/")
    if is_pattern:
        return Unknown(("replace() with a pattern",))
    require_room(text.count(old) * len(new))
    return text.replace(old, new)


def _indent(spaces: Any, text: str) -> Any:
    require_room(as_number(spaces))
    return _replace(text, "\n", "\n" + " " * int(spaces))


def _join(separator: str, *lists: list[Any]) -> str:
    texts = [as_text(element) for listed in lists for element in listed]
    require_room(len(texts) * len(separator))
    return separator.join(texts)


def _concat(*lists: list[Any]) -> list[Any]:
    elements = [element for listed in lists for element in listed]
    return unified(elements) if all(isinstance(listed, ListOf) for listed in lists) else elements


def _lookup(found: dict[str, Any], key: Any, *default: Any) -> Any:
    if as_text(key) in found or not default:
        return found[as_text(key)]
    return unified([*default, ""])[0] if isinstance(found, MapOf) and found.holds_texts else default[0]


def _index(listed: list[Any], wanted: Any) -> int:
    return next(place for place, element in enumerate(listed) if are_equal(element, wanted))


def _flatten(elements: list[Any]) -> list[Any]:
    return [leaf for element in elements for leaf in (_flatten(element) if isinstance(element, list) else [element])]


def _one(listed: list[Any]) -> Any:
    (only,) = listed or [None]
    return only


def _unless_null(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda value: None if value is None else convert(value)


_ENCODERS: dict[str, Callable[[Any], str]] = {"yamlencode": yamlio.dump, "jsonencode": _json}

# These only move elements about, so the elements need not be known.
_OF_COLLECTIONS: dict[str, Callable[..., Any]] = {
    "concat": _concat,
    "element": lambda listed, index: listed[as_number(index) % len(listed)],
    "keys": sorted,
    "length": len,
    "lookup": _lookup,
    "merge": lambda *maps: {key: value for merged in maps for key, value in (merged or {}).items()},
    "one": _one,
    "slice": lambda listed, start, end: listed[start:end],
    "tolist": unified,
    "tomap": as_map,
    "values": lambda found: [found[key] for key in sorted(found)],
    "zipmap": lambda keys, elements: dict(zip(map(as_text, keys), elements, strict=True)),
}

_OF_KNOWN_VALUES: dict[str, Callable[..., Any]] = {
    "alltrue": lambda listed: all(map(as_bool, listed)),
    "anytrue": lambda listed: any(map(as_bool, listed)),
    "base64decode": lambda text: base64.b64decode(text).decode(),
    "base64encode": lambda text: base64.b64encode(as_text(text).encode()).decode(),
    "basename": lambda path: posixpath.basename(path.rstrip("/")),
    "chomp": lambda text: text.rstrip("\r\n"),
    "coalesce": lambda *choices: next(choice for choice in unified(choices) if choice not in (None, "")),
    "coalescelist": lambda *choices: next(choice for choice in choices if choice),
    "compact": lambda listed: [as_text(element) for element in listed if element not in (None, "")],
    "contains": lambda listed, wanted: any(are_equal(element, wanted) for element in listed),
    "dirname": lambda path: posixpath.dirname(path) or ".",
    "distinct": lambda listed: list(dict.fromkeys(unified(listed))),
    "endswith": str.endswith,
    "flatten": _flatten,
    "format": _format,
    "indent": _indent,
    "index": _index,
    "join": _join,
    "jsondecode": json.loads,
    "lower": str.lower,
    "max": lambda *numbers: max(map(as_number, numbers)),
    "min": lambda *numbers: min(map(as_number, numbers)),
    "replace": _replace,
    "sha256": lambda text: hashlib.sha256(text.encode()).hexdigest(),
    "sort": lambda listed: sorted(map(as_text, listed)),
    "split": lambda separator, text: text.split(separator),
    "startswith": str.startswith,
    "tobool": _unless_null(as_bool),
    "tonumber": _unless_null(as_number),
    "toset": as_set,
    "tostring": _unless_null(as_text),
    "trim": str.strip,
    "trimprefix": str.removeprefix,
    "trimspace": str.strip,
    "trimsuffix": str.removesuffix,
    "upper": str.upper,
    "yamldecode": lambda text: yamlio.load(text.encode()),
}
