"""The Kubernetes objects in deployers' files."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from helmidem import values
from helmidem.boundary import Boundary
from helmidem.errors import HelmidemError
from helmidem.inputs.yaml_node import YamlNode, parts_in, parts_of

__all__ = ["UNRESOLVED_TEXT", "DeployerObject", "Shelf", "YamlNode", "parts_in"]

# Set in place of a value that cannot be read, so that the chart does not fall back on generating one.
UNRESOLVED_TEXT = "unresolved"
_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"
_KIND = re.compile(rb"""kind["']?\s*:\s*(?:&\S+\s+)?["']?(\w+)""")


@dataclass(frozen=True, eq=False)
class DeployerObject:
    """A Kubernetes object as it is deployed, with the files that it was made from."""

    root: YamlNode
    overlay: str = ""  # the outermost kustomization that it was reached through
    applier: DeployerObject | None = None  # the Flux Kustomization that applies it
    read_from: tuple[Path, ...] = ()
    unresolved: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()  # what was substituted into it from Secrets
    notes: tuple[str, ...] = ()
    text: str = ""  # as kustomize printed it
    cluster: str = ""  # the outermost file from which Flux Kustomizations lead to it
    was_encrypted: bool = False  # it holds made-up text
    generated_by: str = ""  # the chart that rendered it, if it is in no file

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
    def has_spec(self) -> bool:
        return bool(values.dig(self.root.value, "spec"))

    @property
    def is_encrypted(self) -> bool:
        return "sops" in self.root.value

    def changed(self, body: Mapping[str, Any]) -> DeployerObject:
        return replace(self, root=replace(self.root, value=body))

    def lacking(self, *unresolved: str) -> DeployerObject:
        return replace(self, unresolved=(*self.unresolved, *unresolved))


class Shelf:
    """The files read so far. One is parsed once, and only if its text names a kind that is asked for."""

    def __init__(self, boundary: Boundary) -> None:
        self.boundary = boundary
        self.broken: dict[Path, HelmidemError] = {}
        self._contents: dict[Path, bytes] = {}
        self._kinds: dict[Path, set[str]] = {}
        self._parts: dict[Path, list[YamlNode]] = {}
        self._documents: dict[Path, list[DeployerObject]] = {}

    def glance(self, file: Path) -> bytes:
        """A file's text, to tell by a pattern whose it is. It has no BOM, and is empty if it cannot be read."""
        if file not in self._contents:
            try:
                content = self.boundary.read(file) if file.is_file() else b""
            except HelmidemError as error:
                self.broken[file], content = error, b""
            self._contents[file] = content.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS)  # UTF-16 is YAML too
        return self._contents[file]

    def kinds_in(self, file: Path) -> set[str]:
        if file not in self._kinds:
            self._kinds[file] = kinds_named(self.glance(file))
        return self._kinds[file]

    def parts(self, file: Path) -> list[YamlNode]:
        if file not in self._parts:
            self._parts[file] = parts_of(self.boundary.read(file), file)
        return self._parts[file]

    def first_part(self, file: Path) -> YamlNode:
        return next(iter(self.parts(file)), YamlNode(None, file))

    def holds(self, kinds: Collection[str]) -> bool:
        """Whether any file met so far names one of the kinds."""
        return any(not found.isdisjoint(kinds) for found in self._kinds.values())

    def documents(self, file: Path, kinds: Collection[str]) -> list[DeployerObject]:
        if self.kinds_in(file).isdisjoint(kinds):
            return []
        if file not in self._documents:
            try:
                self._documents[file] = [found for part in self.parts(file) for found in objects_in(part)]
            except HelmidemError as error:
                self.broken[file], self._documents[file] = error, []
        return [document for document in self._documents[file] if document.kind in kinds]


def kinds_named(text: bytes) -> set[str]:
    """Those of its objects, and maybe more."""
    return {kind.decode() for kind in _KIND.findall(text)}


def objects_in(part: YamlNode) -> Iterator[DeployerObject]:
    if isinstance(part.value, dict):
        if str(part.value.get("kind")).endswith("List") and isinstance(part.value.get("items"), list):
            yield from (found for item in part["items"].items for found in objects_in(replace(item, path="")))
        else:
            yield DeployerObject(part, read_from=(part.file,))
