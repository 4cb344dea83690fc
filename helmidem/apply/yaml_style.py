"""New YAML, written in the style of the document that it goes into."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from helmidem.apply.yaml_spans import Span, column_of
from helmidem.support import yamlio

_PLAIN_IN_FLOW = re.compile(r"[\w/][\w./=-]*")


class Style(NamedTuple):
    """How a document is laid out."""

    step: int = 2  # by which a map is indented under its key
    dash: int = 2  # by which a list's dashes are indented under its key
    is_json: bool = False

    @classmethod
    def of(cls, root: Span, text: str) -> "Style":
        steps: list[int] = []
        dashes: list[int] = []
        for span in root.walk():
            for key, value in span.entries:
                if value.children and not value.is_flow:
                    indents = steps if value.kind == "map" else dashes
                    indents.append(indent_of(value, text) - column_of(text, key.start))
        step = steps[0] if steps else 2
        is_json = root.is_flow and bool(root.entries) and all(key.style == '"' for key, _ in root.entries)
        return cls(step, dashes[0] if dashes else step, is_json)

    def block(self, value: Any) -> list[str]:
        """The lines of a map or a list that is not empty."""
        lines = []
        if isinstance(value, Mapping):
            for key, child in value.items():
                beside, below = self.after_key(child)
                lines += [f"{self.flow(key)}: {beside}".rstrip(), *below]
        else:
            for child in value:
                first, *rest = self.block(child) if _has_entries(child) else [self.flow(child)]
                lines += [f"- {first}", *indented(rest, 2)]
        return lines

    def after_key(self, value: Any) -> tuple[str, list[str]]:
        """What stands beside a key, and the lines below it."""
        if _has_entries(value):
            return "", indented(self.block(value), self.step if isinstance(value, Mapping) else self.dash)
        beside, *below = yamlio.dump({"key": value}).removeprefix("key: ").removesuffix("\n").split("\n")
        return beside, below

    def flow(self, value: Any) -> str:
        """On one line."""
        if isinstance(value, Mapping):
            return "{" + ", ".join(f"{self.flow(key)}: {self.flow(child)}" for key, child in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self.flow, value)) + "]"
        is_plain = isinstance(value, str) and _PLAIN_IN_FLOW.fullmatch(value) and yamlio.dump([value]) == f"- {value}\n"
        return str(value) if is_plain and not self.is_json else json.dumps(value, ensure_ascii=False)


def indent_of(block: Span, text: str) -> int:
    """The column of a map's keys, or of a list's dashes."""
    first = block.children[0].start
    return column_of(text, first if block.kind == "map" else text.rindex("-", 0, first))


def indented(lines: list[str], columns: int) -> list[str]:
    return [" " * columns + line if line else line for line in lines]


def _has_entries(value: Any) -> bool:
    return isinstance(value, Mapping | list) and bool(value)
