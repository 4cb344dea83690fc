"""Reads and parses each file of a run once."""

from collections.abc import Collection
from pathlib import Path

from helmidem.inputs.files.documents import DeployerObject, kinds_named, objects_in
from helmidem.inputs.files.yaml_node import YamlNode, parts_of
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError

_BYTE_ORDER_MARKS = b"\xef\xbb\xbf\xff\xfe"


class FileCache:
    """The files read so far. One is parsed once, and only if its text names a kind that is asked for."""

    def __init__(self, boundary: Boundary) -> None:
        self.boundary = boundary
        self.broken: dict[Path, HelmidemError] = {}
        self._contents: dict[Path, bytes] = {}
        self._kinds: dict[Path, set[str]] = {}
        self._nodes: dict[Path, list[YamlNode]] = {}
        self._documents: dict[Path, list[DeployerObject]] = {}

    def read(self, file: Path) -> bytes:
        """Return a file's text, to tell by a pattern whose it is. It has no BOM, and is empty if it cannot be read."""
        if file not in self._contents:
            try:
                content = self.boundary.read(file) if file.is_file() else b""
            except HelmidemError as error:
                self.broken[file], content = error, b""
            self._contents[file] = content.replace(b"\0", b"").lstrip(_BYTE_ORDER_MARKS)  # UTF-16 is YAML too
        return self._contents[file]

    def kinds_in(self, file: Path) -> set[str]:
        if file not in self._kinds:
            self._kinds[file] = kinds_named(self.read(file))
        return self._kinds[file]

    def nodes(self, file: Path) -> list[YamlNode]:
        if file not in self._nodes:
            self._nodes[file] = parts_of(self.boundary.read(file), file)
        return self._nodes[file]

    def first_node(self, file: Path) -> YamlNode:
        return next(iter(self.nodes(file)), YamlNode(None, file))

    def holds(self, kinds: Collection[str]) -> bool:
        """Tell whether any file met so far names one of the kinds."""
        return any(not found.isdisjoint(kinds) for found in self._kinds.values())

    def documents(self, file: Path, kinds: Collection[str]) -> list[DeployerObject]:
        if self.kinds_in(file).isdisjoint(kinds):
            return []
        if file not in self._documents:
            try:
                self._documents[file] = [found for part in self.nodes(file) for found in objects_in(part)]
            except HelmidemError as error:
                self.broken[file], self._documents[file] = error, []
        return [document for document in self._documents[file] if document.kind in kinds]
