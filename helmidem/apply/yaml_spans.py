"""Where each node of a YAML text starts and ends."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml
from yaml import events

from helmidem.support.errors import HelmidemError


@dataclass
class Span:
    """A node, and the characters that it takes up. Unlike a composed node, an alias has a place of its own."""

    kind: Literal["map", "list", "scalar", "alias"]
    start: int
    end: int  # just after its last character; no comment or blank line that follows is part of it
    anchor: str | None = None  # the one that it defines or, for an alias, names
    is_flow: bool = False  # in braces or brackets
    style: str = ""  # a scalar's quote or block indicator
    text: str = ""  # a scalar's value
    children: list["Span"] = field(default_factory=list)  # a list's items; a map's keys and values in turn

    @property
    def entries(self) -> list[tuple["Span", "Span"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True)) if self.kind == "map" else []

    def entry(self, name: str) -> tuple["Span", "Span"] | None:
        """The key and the value. Of a key that stands twice, the last counts."""
        return next(((key, value) for key, value in reversed(self.entries) if key.text == name), None)

    def walk(self) -> Iterator["Span"]:
        yield self
        for child in self.children:
            yield from child.walk()


def documents_in(text: str) -> list[Span]:
    """The root of each document. The text has no byte order mark."""
    stream = yaml.parse(text, Loader=yaml.CBaseLoader)
    try:
        return [_span(event, stream, text) for event in stream if isinstance(event, events.NodeEvent)]
    except yaml.YAMLError:  # its text would quote a line, which may hold a secret
        raise HelmidemError("not valid YAML") from None


def column_of(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def line_end(text: str, offset: int) -> int:
    """Where the line break after `offset` begins."""
    end = text.find("\n", offset)
    if end < 0:
        return len(text)
    return end - 1 if text[offset:end].endswith("\r") else end


def _span(event: Any, stream: Iterator[Any], text: str) -> Span:
    start, end = event.start_mark.index, event.end_mark.index
    if isinstance(event, events.AliasEvent):
        return Span("alias", start, end, event.anchor)
    if isinstance(event, events.ScalarEvent):
        if event.style in ("|", ">"):
            keeps_blank_lines = event.value.endswith("\n\n")
            block = text[start:end]
            end = start + len(block.removesuffix("\n").removesuffix("\r") if keeps_blank_lines else block.rstrip())
        return Span("scalar", start, end, event.anchor, style=event.style or "", text=event.value)
    kind: Literal["map", "list"] = "map" if isinstance(event, events.MappingStartEvent) else "list"
    span = Span(kind, start, end, event.anchor, is_flow=bool(event.flow_style))
    while not isinstance(following := next(stream), events.CollectionEndEvent):
        child = _span(following, stream, text)
        if child.start == child.end and kind == "map" and len(span.children) % 2:
            child.start = child.end = after_colon(text, span.children[-1])  # the parser puts it at the next token
        span.children.append(child)
    closing: Any = following.end_mark
    span.end = closing.index if span.is_flow else span.children[-1].end
    return span


def after_colon(text: str, key: Span) -> int:
    """Where the value of this key may begin."""
    rest = text[key.end : line_end(text, key.end)]
    return key.end + rest.index(":") + 1 if rest.lstrip().startswith(":") else key.end
