"""Evaluates HCL's string templates: `${…}`, `%{ if }` and `%{ for }`."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from helmidem.inputs.terraform.budget import Budget
from helmidem.inputs.terraform.unknown import Unknown, as_bool, as_text, pairs_of, unknown_from

Evaluate = Callable[[str, Mapping[str, Any]], Any]  # an expression's value, given the names that loops have bound

_OPENING = re.compile(r"\$\$\{|%%\{|[$%]\{")
_DIRECTIVE = re.compile(r"(\w+)(.*)", re.S)
_LOOP = re.compile(r"\s*(?:([\w-]+)\s*,\s*)?([\w-]+)\s+in\b(.*)", re.S)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\"}
_ENDS = ("else", "endif", "endfor")


class _TemplatePart(NamedTuple):
    """Literal text, an expression, or a directive with what it encloses."""

    kind: str  # "text", "expression", or a directive's word
    source: str
    body: tuple["_TemplatePart", ...] = ()
    otherwise: tuple["_TemplatePart", ...] = ()


def render(template: str, evaluate: Evaluate, budget: Budget, *, is_quoted: bool = False) -> Any:
    parts, _ = _nested(_scanned(template, is_quoted))
    pieces = []
    for piece in _pieces(parts, evaluate, {}):
        budget.step()
        budget.charge_for(piece)
        pieces.append(piece)
    if [part.kind for part in parts] == ["expression"]:
        return pieces[0]  # "${x}" is x, of whatever type
    text = "".join(map(as_text, pieces))
    return unknown_from(pieces, text) or text


def _scanned(template: str, is_quoted: bool) -> Iterator[_TemplatePart]:
    text, position = "", 0
    while opening := _OPENING.search(template, position):
        text += _unescaped(template[position : opening.start()], is_quoted)
        if opening[0] in ("$${", "%%{"):
            text, position = text + opening[0][1:], opening.end()
            continue
        position = _after_closing_brace(template, opening.end())
        source = template[opening.end() : position - 1]
        # A `~` strips white space, but no further than the neighbouring line.
        if source.startswith("~"):
            text = re.sub(r"[ \t]*\n?\Z", "", text, count=1)
        if source.endswith("~"):
            position = len(template) - len(re.sub(r"\A[ \t]*\n?", "", template[position:]))
        if text:
            yield _TemplatePart("text", text)
        text, source = "", source.strip("~").strip()
        directive = _DIRECTIVE.fullmatch(source) if opening[0] == "%{" else None
        yield _TemplatePart(directive[1], directive[2]) if directive else _TemplatePart("expression", source)
    if text := text + _unescaped(template[position:], is_quoted):
        yield _TemplatePart("text", text)


def _unescaped(text: str, is_quoted: bool) -> str:
    def character(escape: re.Match[str]) -> str:
        return _ESCAPED.get(escape[1]) or chr(int(escape[1][1:], 16))

    return _ESCAPE.sub(character, text) if is_quoted else text


def _after_closing_brace(template: str, position: int) -> int:
    still_open = ["{"]
    while still_open:
        character, in_string = template[position], still_open[-1] == '"'
        if in_string and character == "\\":
            position += 1
        elif character == ('"' if in_string else "}"):
            still_open.pop()
        elif character == "{" and (not in_string or template[position - 1] in "$%"):
            still_open.append("{")
        elif character == '"':
            still_open.append('"')
        position += 1
    return position


def _nested(parts: Iterator[_TemplatePart]) -> tuple[tuple[_TemplatePart, ...], str]:
    """Return the parts up to the directive that ends them, and that directive's word."""
    found: list[_TemplatePart] = []
    for part in parts:
        if part.kind in _ENDS:
            return tuple(found), part.kind
        if part.kind in ("if", "for"):
            body, end = _nested(parts)
            otherwise, _ = _nested(parts) if end == "else" else ((), end)
            part = part._replace(body=body, otherwise=otherwise)
        found.append(part)
    return tuple(found), ""


def _pieces(parts: tuple[_TemplatePart, ...], evaluate: Evaluate, names: Mapping[str, Any]) -> Iterator[Any]:
    for part in parts:
        if part.kind == "text":
            yield part.source
        elif part.kind == "expression":
            yield evaluate(part.source, names)
        elif part.kind == "if":
            condition = evaluate(part.source, names)
            if isinstance(condition, Unknown):
                yield unknown_from(condition, "")
            else:
                yield from _pieces(part.body if as_bool(condition) else part.otherwise, evaluate, names)
        else:
            yield from _repeated(part, evaluate, names)


def _repeated(part: _TemplatePart, evaluate: Evaluate, names: Mapping[str, Any]) -> Iterator[Any]:
    if not (part.kind == "for" and (loop := _LOOP.fullmatch(part.source))):
        raise ValueError("not a directive")
    key_name, value_name, source = loop.groups()
    collection = evaluate(source, names)
    if isinstance(collection, Unknown):
        yield unknown_from(collection, "")
        return
    for key, value in pairs_of(collection):
        yield ""  # even a round that prints nothing is paid for
        yield from _pieces(part.body, evaluate, {**names, key_name or "": key, value_name: value})
