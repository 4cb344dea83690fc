"""The template functions that conditions are commonly made of, on plain values."""

import json
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any


class _LeftToHelm:
    """The type of UNKNOWN."""


UNKNOWN = _LeftToHelm()  # a result that only Helm can work out
_VERB = re.compile(r"%[-+.\d]*[a-z]")
_LONGEST_RANGE = 1000
_KINDS = {bool: "bool", str: "string", dict: "map", list: "slice", int: "float64", float: "float64"}
_TYPES = {"map": "map[string]interface {}", "slice": "[]interface {}", "invalid": "<nil>"}


def computed(function: str, arguments: Sequence[Any]) -> Any:
    if function == "carrying":
        return arguments[0]
    if function not in _FUNCTIONS or any(argument is UNKNOWN for argument in arguments):
        return UNKNOWN
    try:
        return _FUNCTIONS[function](*arguments)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return UNKNOWN


def is_known(function: str) -> bool:
    return function in _FUNCTIONS or function == "carrying"


def child(node: Any, key: Any) -> Any:
    if isinstance(node, dict):
        return node.get(key)
    return node[key] if isinstance(node, list) and isinstance(key, int) and key < len(node) else None


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "<nil>" if value is None else str(value)


def _printed(*parts: Any) -> str:
    return "".join(_text(part) for part in parts if part is not None)


def _formatted(layout: str, *arguments: Any) -> str:
    waiting = list(arguments)
    return _VERB.sub(lambda _: _text(waiting.pop(0)), layout)


def _number(value: Any) -> int:
    try:
        return int(value or 0)
    except ValueError:
        return 0


def _kind(value: Any) -> str:
    return _KINDS.get(type(value), "invalid")


def _type(value: Any) -> str:
    return _TYPES.get(_kind(value), _kind(value))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "eq": lambda first, *others: first in others,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "deepEqual": operator.eq,
    **dict.fromkeys(("int", "int64", "atoi", "float64"), _number),
    "add": lambda *numbers: sum(map(_number, numbers)),
    "add1": lambda number: _number(number) + 1,
    "sub": lambda first, second: _number(first) - _number(second),
    "mul": lambda first, second: _number(first) * _number(second),
    "mod": lambda first, second: _number(first) % _number(second),
    "max": lambda *numbers: max(map(_number, numbers)),
    "min": lambda *numbers: min(map(_number, numbers)),
    "until": lambda count: list(range(min(count, _LONGEST_RANGE))),
    "len": len,
    "kindOf": _kind,
    "typeOf": _type,
    "kindIs": lambda kind, value: kind == _kind(value),
    "typeIs": lambda name, value: name == _type(value),
    "isGiven": lambda value: value not in (None, ""),  # as `required` has it
    "isPresent": lambda value: value is not None,
    "toString": _text,
    "toJson": lambda value: json.dumps(value, separators=(",", ":"), sort_keys=True),
    "print": _printed,
    "printf": _formatted,
    "cat": lambda *parts: " ".join(_text(part) for part in parts if part is not None),
    "quote": lambda value: "" if value is None else f'"{_text(value)}"',
    "tpl": lambda text, *_: UNKNOWN if "{{" in text else text,
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "trimAll": lambda cut, text: text.strip(cut),
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "trunc": lambda length, text: text[:length],
    "replace": lambda old, new, text: text.replace(old, new),
    "contains": lambda part, text: part in text,
    "hasPrefix": lambda prefix, text: text.startswith(prefix),
    "hasSuffix": lambda suffix, text: text.endswith(suffix),
    "splitList": lambda separator, text: text.split(separator),
    "join": lambda separator, items: separator.join(map(_text, items or ())),
    "list": lambda *items: list(items),
    "first": lambda items: items[0] if items else None,
    "last": lambda items: items[-1] if items else None,
    "rest": lambda items: items[1:],
    "reverse": lambda items: items[::-1],
    "append": lambda items, item: [*items, item],
    "concat": lambda *lists: [item for items in lists for item in items],
    "compact": lambda items: [item for item in items if item],
    "without": lambda items, *unwanted: [item for item in items if item not in unwanted],
    "sortAlpha": lambda items: sorted(map(_text, items)),
    "has": lambda item, items: item in (items or ()),
    "index": child,
    "dict": lambda *pairs: dict(zip(pairs[::2], pairs[1::2], strict=True)),
    "hasKey": lambda entries, key: key in (entries or ()),
    "keys": lambda *maps: sorted(key for entries in maps for key in entries),
    "values": lambda entries: list(entries.values()),
    "omit": lambda entries, *keys: {key: value for key, value in entries.items() if key not in keys},
    "pick": lambda entries, *keys: {key: value for key, value in entries.items() if key in keys},
    "merge": lambda *maps: {key: value for entries in reversed(maps) for key, value in entries.items()},
}
