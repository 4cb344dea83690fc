"""The objects in deployers' files, with getters whose errors name the file, the line and the key."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from helmidem import files, limits, values, yamlio
from helmidem.errors import HelmidemError, LimitError
from helmidem.model import ValueInput

_KIND = re.compile(rb"""kind["']?\s*:\s*(?:&\S+\s+)?["']?(\w+)""")


@dataclass(frozen=True, eq=False)
class YamlNode:
    """A value in a file. What is missing is a Part too, whose value is None."""

    value: Any
    file: Path
    line: int = 1
    path: str = ""
    node: yaml.Node | None = None  # what it was read from; patches and templates may have changed it since

    def __bool__(self) -> bool:
        return bool(self.value)

    def __getitem__(self, key: str) -> YamlNode:
        pairs = self.node.value if isinstance(self.node, yaml.MappingNode) else ()
        name, node = next((pair for pair in reversed(pairs) if pair[0].value == key), (None, None))
        line = name.start_mark.line + 1 if name else self.line
        return YamlNode(self.map.get(key), self.file, line, f"{self.path}.{key}".removeprefix("."), node)

    def at(self, *keys: str) -> YamlNode:
        return self[keys[0]].at(*keys[1:]) if keys else self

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
        listed = self.value or []
        nodes = self.node.value if isinstance(self.node, yaml.SequenceNode) else []
        return [
            YamlNode(value, self.file, node.start_mark.line + 1 if node else self.line, f"{self.path}[{index}]", node)
            for index, (value, node) in enumerate(zip(listed, nodes + [None] * len(listed), strict=False))
        ]

    @property
    def text(self) -> str:
        if isinstance(self.value, dict | list | float):  # as a number, the version 1.10 would be 1.1
            raise self.fault("must be a string" + "; put it in quotes" * isinstance(self.value, float))
        if "\0" in str(self.value):
            raise self.fault("holds a NUL character")
        return "" if self.value is None else self.value if isinstance(self.value, str) else json.dumps(self.value)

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
        """A map, or a string of YAML, as a values file whose lines are those of the deployer's file."""
        if isinstance(self.value, str):
            is_block = isinstance(self.node, yaml.ScalarNode) and self.node.style == "|"
            text = "\n" * (self.line - 1 + is_block) + self.value.removeprefix("\ufeff")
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
        text = "\n".join([""] * start.line + lines[start.line : end.line] + [""])
        try:
            return text if yamlio.load(text) == self.value else None
        except HelmidemError:  # it uses an anchor from outside itself
            return None


@dataclass(frozen=True, eq=False)
class DeployerObject:
    """A Kubernetes object."""

    root: YamlNode
    overlay: str = ""  # the outermost kustomization that it was reached through
    applier: DeployerObject | None = None  # the Flux Kustomization that applies it
    read_from: tuple[Path, ...] = ()
    unresolved: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()  # what was substituted into it from Secrets

    def _word(self, *path: str) -> str:
        return str(values.dig(self.root.value, *path) or "")

    @property
    def api_version(self) -> str:
        return self._word("apiVersion")

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def kind(self) -> str:
        return self._word("kind")

    @property
    def name(self) -> str:
        return self._word("metadata", "name")

    @property
    def namespace(self) -> str:
        return self._word("metadata", "namespace")

    @property
    def spec(self) -> YamlNode:
        return self.root["spec"]

    @property
    def is_encrypted(self) -> bool:
        return "sops" in self.root.value

    def changed(self, body: Mapping[str, Any]) -> DeployerObject:
        return replace(self, root=replace(self.root, value=body))

    def lacking(self, *unresolved: str) -> DeployerObject:
        return replace(self, unresolved=(*self.unresolved, *unresolved))


def parts_in(file: Path) -> list[YamlNode]:
    nodes = yamlio.compose_all(files.read(file), str(file))
    parts = [YamlNode(yamlio.construct(node), file, node.start_mark.line + 1, "", node) for node in nodes]
    if sum(_size(part.value, {}) for part in parts) > limits.OUTPUT_BYTES // 100:
        raise LimitError(f"{file}: too large, once its YAML aliases are written out")
    return [part for part in parts if part.value is not None]


def _size(tree: Any, known: dict[int, int]) -> int:
    if isinstance(tree, dict | list) and id(tree) not in known:
        known[id(tree)] = 1 + sum(_size(child, known) for child in (tree.values() if isinstance(tree, dict) else tree))
    return known.get(id(tree), 1)


class Shelf:
    """Parses a file once, and only if its text names a kind that is asked for."""

    def __init__(self) -> None:
        self.broken: dict[Path, HelmidemError] = {}
        self._kinds: dict[Path, set[str]] = {}
        self._documents: dict[Path, list[DeployerObject]] = {}

    def kinds_in(self, file: Path) -> set[str]:
        if file not in self._kinds:
            try:
                text = file.read_bytes().replace(b"\0", b"") if file.is_file() else b""  # UTF-16 is YAML too
            except OSError as error:
                self.broken[file], text = HelmidemError(f"cannot read {file}: {error.strerror}"), b""
            self._kinds[file] = {kind.decode() for kind in _KIND.findall(text)}
        return self._kinds[file]

    def holds(self, kinds: Collection[str]) -> bool:
        """Whether any file met so far names one of the kinds."""
        return any(not found.isdisjoint(kinds) for found in self._kinds.values())

    def documents(self, file: Path, kinds: Collection[str]) -> list[DeployerObject]:
        if self.kinds_in(file).isdisjoint(kinds):
            return []
        if file not in self._documents:
            try:
                self._documents[file] = [found for part in parts_in(file) for found in _objects(part)]
            except HelmidemError as error:
                self.broken[file], self._documents[file] = error, []
        return [document for document in self._documents[file] if document.kind in kinds]


def _objects(part: YamlNode) -> Iterator[DeployerObject]:
    if isinstance(part.value, dict):
        if str(part.value.get("kind")).endswith("List") and isinstance(part.value.get("items"), list):
            yield from (found for item in part["items"].items for found in _objects(replace(item, path="")))
        else:
            yield DeployerObject(part, read_from=(part.file,))
