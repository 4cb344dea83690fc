"""Represents the Kubernetes objects in deployers' files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.model.gap import Gap
from helmidem.support import values

# Set in place of a value that cannot be read, so that the chart does not fall back on generating one.
UNRESOLVED_TEXT = "unresolved"
_KIND = re.compile(rb"""kind["']?\s*:\s*(?:&\S+\s+)?["']?(\w+)""")


@dataclass(frozen=True, eq=False)
class DeployerObject:
    """A Kubernetes object as it is deployed, with the files that it was made from."""

    root: YamlNode
    overlay: str = ""  # the outermost kustomization that it was reached through
    applier: DeployerObject | None = None  # the Flux Kustomization that applies it
    read_from: tuple[Path, ...] = ()
    written_in: tuple[Path, ...] = ()  # of those: its file, its patches, and the kustomizations that lead to it
    is_named: bool = True  # else it was found in the checkout around the paths that the user named
    unresolved: tuple[Gap, ...] = ()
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

    def lacking(self, *unresolved: Gap) -> DeployerObject:
        return replace(self, unresolved=(*self.unresolved, *unresolved))


def kinds_named(text: bytes) -> set[str]:
    """Return the kinds of the objects in a YAML text, and maybe more, without parsing it."""
    return {kind.decode() for kind in _KIND.findall(text)}


def objects_in(part: YamlNode) -> Iterator[DeployerObject]:
    if isinstance(part.value, dict):
        if str(part.value.get("kind")).endswith("List") and isinstance(part.value.get("items"), list):
            yield from (found for item in part["items"].items for found in objects_in(replace(item, path="")))
        else:
            yield DeployerObject(part, read_from=(part.file,), written_in=(part.file,))
