"""The smallest changes to a YAML document's characters that bring a change to its data about."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from helmidem.apply.yaml_spans import Span, after_colon, column_of, line_end
from helmidem.apply.yaml_style import Style, indent_of, indented
from helmidem.support.text import TextEdit


class Append(NamedTuple):
    """In a change: items for the end of a list, where it lacks them."""

    items: list[Any]
    comment: str = ""  # for the line above them

    def missing_from(self, data: Any) -> list[Any]:
        return [item for item in self.items if not isinstance(data, list) or item not in data]


def changed(data: Any, change: Any) -> Any:
    """A change is a tree: maps merge, a whole number as a key leads into a list, and all else replaces."""
    if isinstance(change, Append):
        return [*(data if isinstance(data, list) else ()), *change.missing_from(data)]
    if not isinstance(change, Mapping):
        return change
    if isinstance(data, list) and _leads_into_list(change):
        return [changed(item, change[index]) if index in change else item for index, item in enumerate(data)]
    old = data if isinstance(data, Mapping) else {}
    return {**old, **{key: changed(old.get(key), child) for key, child in change.items()}}


def _leads_into_list(change: Any) -> bool:
    return isinstance(change, Mapping) and any(isinstance(key, int) for key in change)


class Splicer:
    """Works out the splices for one document. Their lines end in a plain line feed."""

    def __init__(self, text: str, style: Style) -> None:
        self._text = text
        self._style = style

    def within(self, span: Span, data: Any, change: Any) -> Iterator[TextEdit]:
        """`span` is a map or a list that stays, and holds `data`."""
        if isinstance(change, Append):
            yield self._addition(span, Append(change.missing_from(data), change.comment))
            return
        if span.kind == "list":
            for index, child in change.items():
                yield from self.within(span.children[index], data[index], child)
            return
        added = {}
        for name, child in change.items():
            if name in data and changed(data[name], child) == data[name]:
                continue
            if entry := span.entry(name):
                yield from self._entry(*entry, data[name], child, in_flow=span.is_flow)
            else:  # a key that came by `<<` is hidden by the new one, which must therefore repeat what it held
                added[name] = changed(data[name], child) if name in data else child
        if added:
            yield self._addition(span, added)

    def lines(self, change: Any) -> list[str]:
        """A new map or list as a block, with the comments of its `Append`s."""
        if isinstance(change, Append):
            comments = [f"# {change.comment}"] if change.comment else []
            return comments + self._style.block(change.items)
        lines = []
        for name, child in change.items():
            beside, below = self._after_key(child)
            lines += [f"{self._style.flow(name)}: {beside}".rstrip(), *below]
        return lines

    def _after_key(self, change: Any) -> tuple[str, list[str]]:
        if isinstance(change, Append):
            return "", indented(self.lines(change), self._style.dash)
        if isinstance(change, Mapping) and change:
            return "", indented(self.lines(change), self._style.step)
        return self._style.after_key(change)

    def _entry(self, key: Span, value: Span, data: Any, change: Any, *, in_flow: bool) -> Iterator[TextEdit]:
        into_list = isinstance(change, Append) or _leads_into_list(change)
        kept_kind = "list" if into_list else "map" if isinstance(change, Mapping) else None
        if value.children and value.kind == kept_kind:
            yield from self.within(value, data, change)
            return
        start = after_colon(self._text, key)
        anchor = f"&{value.anchor} " if value.anchor and value.kind != "alias" else ""
        if in_flow:
            yield TextEdit(start, value.end, f" {anchor}{self._style.flow(changed(data, change))}")
            return
        if value.kind == "alias" and kept_kind == "map" and isinstance(data, Mapping):
            own = {name: changed(data.get(name), child) for name, child in change.items()}
            beside, below = "", indented([f"<<: *{value.anchor}", *self.lines(own)], self._style.step)
        elif isinstance(change, str) and change.isprintable() and value.style in ("'", '"'):
            beside, below = _quoted(change, value.style), []
        else:
            beside, below = self._after_key(changed(data, change) if data else change)
        yield TextEdit(start, value.end, f" {anchor}{beside}".rstrip())
        if below:  # after the comment, if the line has one
            yield self._below(line_end(self._text, value.end), below, column_of(self._text, key.start))

    def _addition(self, span: Span, change: Any) -> TextEdit:
        if span.is_flow:
            inner = self._style.flow(changed(None, change))[1:-1]
            if not span.children:
                return TextEdit(span.end - 1, span.end - 1, inner)
            first, end = span.children[0].start, span.children[-1].end
            one_a_line = "\n" in self._text[span.start : first]
            gap = "\n" + self._text[first - column_of(self._text, first) : first] if one_a_line else " "
            return TextEdit(end, end, f",{gap}{inner}")
        column = indent_of(span, self._text)
        # Comments that are indented further belong to the last entry, so they stay with it.
        comments = re.compile(rf"(\r?\n {{{column + 1},}}#[^\r\n]*)*").match(self._text, line_end(self._text, span.end))
        assert comments
        return self._below(comments.end(), self.lines(change), column)

    def _below(self, offset: int, lines: list[str], column: int) -> TextEdit:
        return TextEdit(offset, offset, "".join(f"\n{line}" for line in indented(lines, column)))


def _quoted(text: str, quote: str) -> str:
    return json.dumps(text, ensure_ascii=False) if quote == '"' else "'" + text.replace("'", "''") + "'"
