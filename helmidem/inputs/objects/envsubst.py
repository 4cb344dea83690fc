"""Replaces `${variable}` in a text as Flux's `postBuild` does."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from helmidem.support.errors import HelmidemError

_START = re.compile(r"\$\$|\$\{")
_NAME = re.compile(r"(#?)(\w+)(:[-=?+]|=|:|,,?|\^\^?|/[/#%]?|##?|%%?|(?=\}))")
_WITH_A_DEFAULT = ("=", ":=", ":-", ":?", ":+")
_DEEPEST = 50

ValueOf = Callable[[str, bool], str]  # a variable's text, given its name and whether the expression has a default


def substitute(text: str, value_of: ValueOf) -> str:
    done, position = [], 0
    while found := _START.search(text, position):
        done.append(text[position : found.start()])
        value, position = ("$", found.end()) if found[0] == "$$" else _expression(text, found.end(), value_of, 0)
        done.append(value)
    return "".join([*done, text[position:]])


def _expression(text: str, start: int, value_of: ValueOf, depth: int) -> tuple[str, int]:
    """Return the value of what begins after a `${`, and where the text goes on."""
    found = _NAME.match(text, start)
    if not found or depth > _DEEPEST:
        raise HelmidemError("Flux cannot read a ${…} in it; write $${ where no variable is meant")
    wants_length, name, operator = found.groups()
    separator = "/" if operator.startswith("/") else {":": ":"}.get(operator)
    arguments, position = [""], found.end()
    while not text.startswith("}", position):
        if position >= len(text):
            raise HelmidemError(f"its ${{{name} is never closed")
        if text.startswith("${", position):
            inner, position = _expression(text, position + 2, value_of, depth + 1)
            arguments[-1] += inner
        elif separator == "/" and text.startswith(("\\/", "\\\\", "$$"), position):
            arguments[-1] += text[position + 1]
            position += 2
        elif text[position] == separator and len(arguments) == 1:
            arguments.append("")
            position += 1
        else:
            arguments[-1] += text[position]
            position += 1
    value = value_of(name, operator in _WITH_A_DEFAULT)
    return str(len(value.encode())) if wants_length else _applied(operator, value, *arguments), position + 1


def _applied(operator: str, value: str, first: str, second: str | None = None) -> str:
    match operator:
        case ",," | "^^":
            return value.lower() if operator == ",," else value.upper()
        case "," | "^":
            return (value[:1].lower() if operator == "," else value[:1].upper()) + value[1:]
        case ":":
            return _part(value, first, second)
        case "/" | "//":
            return value.replace(first, second or "", 1 if operator == "/" else -1)
        case "/#":
            return second + value.removeprefix(first) if second and value.startswith(first) else value
        case "/%":
            return value.removesuffix(first) + second if second and value.endswith(first) else value
        case "#" | "##":
            ends = [end for end in range(1, len(value) + 1) if fnmatchcase(value[:end], first)]
            return value[(min if operator == "#" else max)(ends, default=0) :]
        case "%" | "%%":
            starts = [start for start in range(len(value)) if fnmatchcase(value[start:], first)]
            return value[: (max if operator == "%" else min)(starts, default=len(value))]
    return value or first  # Flux takes `:?` and `:+` for defaults too


def _part(value: str, offset: str, length: str | None) -> str:
    if not all(re.fullmatch(r"[-+]?\d{1,9}", number) for number in (offset, "0" if length is None else length)):
        return value
    rest = value[int(offset) :]
    return rest if length is None else rest[: int(length)]
