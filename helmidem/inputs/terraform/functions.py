"""The functions of Terraform that compute from their arguments alone. Any other gives an unknown value."""

import base64
import hashlib
import json
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any

from helmidem import yamlio
from helmidem.inputs.terraform.unknown import SetOf, Unknown, as_bool, as_number, as_text, made_up, unknown_from

_VOLATILE = ("timestamp", "plantimestamp", "uuid", "bcrypt")


def call(name: str, arguments: Sequence[Any]) -> Any:
    if name in _VOLATILE:
        return Unknown((f"{name}()",), moves=True)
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
    return Unknown(("replace() with a pattern",)) if is_pattern else text.replace(old, new)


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
    "concat": lambda *lists: [element for listed in lists for element in listed],
    "element": lambda listed, index: listed[as_number(index) % len(listed)],
    "keys": sorted,
    "length": len,
    "lookup": lambda found, key, *default: dict(found).get(key, *default) if default else found[key],
    "merge": lambda *maps: {key: value for merged in maps for key, value in (merged or {}).items()},
    "one": _one,
    "slice": lambda listed, start, end: listed[start:end],
    "tolist": list,
    "tomap": dict,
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
    "coalesce": lambda *choices: next(choice for choice in choices if choice not in (None, "")),
    "coalescelist": lambda *choices: next(choice for choice in choices if choice),
    "compact": lambda listed: [element for element in listed if element not in (None, "")],
    "contains": lambda listed, element: element in listed,
    "dirname": lambda path: posixpath.dirname(path) or ".",
    "distinct": lambda listed: list(dict.fromkeys(listed)),
    "endswith": str.endswith,
    "flatten": _flatten,
    "format": _format,
    "indent": lambda spaces, text: text.replace("\n", "\n" + " " * spaces),
    "index": list.index,
    "join": lambda separator, listed: separator.join(map(as_text, listed)),
    "jsondecode": json.loads,
    "lower": str.lower,
    "max": max,
    "min": min,
    "replace": _replace,
    "sha256": lambda text: hashlib.sha256(text.encode()).hexdigest(),
    "sort": lambda listed: sorted(map(as_text, listed)),
    "split": lambda separator, text: text.split(separator),
    "startswith": str.startswith,
    "tobool": _unless_null(as_bool),
    "tonumber": _unless_null(as_number),
    "toset": lambda listed: SetOf(sorted(set(listed))),
    "tostring": _unless_null(as_text),
    "trim": str.strip,
    "trimprefix": str.removeprefix,
    "trimspace": str.strip,
    "trimsuffix": str.removesuffix,
    "upper": str.upper,
    "yamldecode": lambda text: yamlio.load(text.encode()),
}
