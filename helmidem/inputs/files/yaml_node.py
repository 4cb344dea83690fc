"""Wraps a value in a YAML file, with getters whose errors name the file, the line and the key."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from helmidem.model.release import ValueInput
from helmidem.support import files, limits, values, yamlio
from helmidem.support.errors import HelmidemError, LimitError


@dataclass(frozen=True, eq=False)
class YamlNode:
    """A value with its place in a file. What is missing is a node too, whose value is None."""

    value: Any
    file: Path
    line: int = 1
    path: str = ""
    node: yaml.Node | None = None  # what it was read from; patches and templates may have changed it since
    keys: tuple[str | int, ...] = ()  # the keys and list indexes that lead to it in its document

    def __bool__(self) -> bool:
        return bool(self.value)

    def __getitem__(self, key: str) -> YamlNode:
        pairs = self.node.value if isinstance(self.node, yaml.MappingNode) else ()
        name, node = next(((name, node) for name, node in reversed(pairs) if name.value == key), (None, None))
        line = name.start_mark.line + 1 if name else self.line
        path = f"{self.path}.{key}".removeprefix(".")
        return YamlNode(self.map.get(key), self.file, line, path, node, (*self.keys, key))

    def at(self, *keys: str) -> YamlNode:
        found = self
        for key in keys:
            found = found[key]
        return found

    def fault(self, problem: str) -> HelmidemError:
        return HelmidemError(f"{self.file}:{self.line}: {self.path or 'the document'} {problem}")

    @property
    def map(self) -> dict[str, Any]:
        if not isinstance(self.value, dict | None):
            raise self.fault("must be a map")
        return self.value or {}

    @property
    def items(self) -> list[YamlNode]:
        if not isinstance(self.value, list | None):
            raise self.fault("must be a list")
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else []
        items = []
        for index, value in enumerate(self.value or []):
            node = nodes[index] if index < len(nodes) else None
            line = node.start_mark.line + 1 if node else self.line
            items.append(YamlNode(value, self.file, line, f"{self.path}[{index}]", node, (*self.keys, index)))
        return items

    @property
    def text(self) -> str:
        if isinstance(self.value, float):  # as a number, the version 1.10 would be 1.1
            raise self.fault("must be a string; put it in quotes")
        if isinstance(self.value, dict | list):
            raise self.fault("must be a string")
        if "\0" in str(self.value):
            raise self.fault("holds a NUL character")
        if self.value is None:
            return ""
        return self.value if isinstance(self.value, str) else json.dumps(self.value)

    @property
    def texts(self) -> list[str]:
        return [item.text for item in self.items]

    @property
    def required(self) -> str:
        if not self.text:
            raise self.fault("is missing")
        return self.text

    @property
    def flag(self) -> bool:
        if not isinstance(self.value, bool | None):
            raise self.fault("must be true or false")
        return bool(self.value)

    def as_values(self) -> ValueInput:
        """Return a map, or a string of YAML, as a values file whose lines are those of the deployer's file."""
        if isinstance(self.value, str):
            is_block = isinstance(self.node, yaml.ScalarNode) and self.node.style == "|"
            lines_above = self.line if is_block else self.line - 1
            text = "\n" * lines_above + self.value.removeprefix("\ufeff")
        else:
            text = self._as_written() or "\n" * self.line + yamlio.dump(self.map)
        content = text.encode(errors="replace")
        values.from_file(content, str(self.file))
        return ValueInput("--values", str(self.file), content)

    def _as_written(self) -> str | None:
        if not isinstance(self.node, yaml.MappingNode) or not self.file.is_file():
            return None
        start, end = self.node.start_mark, self.node.end_mark
        lines = files.read(self.file).decode("utf-8-sig", errors="replace").split("\n")
        text = "\n" * start.line + "".join(f"{line}\n" for line in lines[start.line : end.line])
        try:
            return text if yamlio.load(text) == self.value else None
        except HelmidemError:  # it uses an anchor from outside itself
            return None


def parts_in(file: Path) -> list[YamlNode]:
    """Return the documents of a file that hold anything."""
    return parts_of(files.read(file), file)


def parts_of(content: bytes | str, file: Path) -> list[YamlNode]:
    nodes = yamlio.compose_all(content, str(file))
    parts = [YamlNode(yamlio.construct(node), file, node.start_mark.line + 1, "", node) for node in nodes]
    if sum(_size(part.value, {}) for part in parts) > limits.OUTPUT_BYTES // 100:
        raise LimitError(f"{file}: too large, once its YAML aliases are written out")
    return [part for part in parts if part.value is not None]


def _size(tree: Any, known: dict[int, int]) -> int:
    if isinstance(tree, dict | list) and id(tree) not in known:
        known[id(tree)] = 1 + sum(_size(child, known) for child in (tree.values() if isinstance(tree, dict) else tree))
    return known.get(id(tree), 1)
