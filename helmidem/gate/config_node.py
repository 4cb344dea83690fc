"""Reading a YAML file of settings strictly, with errors that name the line."""

from collections.abc import Collection
from typing import NamedTuple

import yaml

from helmidem import yamlio
from helmidem.errors import HelmidemError


class ConfigNode(NamedTuple):
    """A setting, with the file that it stands in and what an error calls it."""

    file: str
    name: str
    node: yaml.Node

    @property
    def place(self) -> str:
        return f"{self.file}:{self.node.start_mark.line + 1}"

    def refused(self, problem: str) -> HelmidemError:
        return HelmidemError(f"{self.place}: {problem}")

    def keys(self, known: Collection[str]) -> dict[str, "ConfigNode"]:
        """The entries of a map, without those that are left empty."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.refused(f"{self.name} must be a map, with keys from: {', '.join(known)}")
        found: dict[str, ConfigNode] = {}
        for key_node, node in self.node.value:
            key = ConfigNode(self.file, "key", key_node)
            if (name := key.choice(known)) in found:
                raise key.refused(f"{name} is set twice; keep one")
            found[name] = ConfigNode(self.file, name, node)
        return {name: setting for name, setting in found.items() if yamlio.construct(setting.node) is not None}

    def items(self) -> list["ConfigNode"]:
        """The entries of a list. Anything else is a list of one."""
        if not isinstance(self.node, yaml.SequenceNode):
            return [self]
        return [ConfigNode(self.file, f"each entry of {self.name}", node) for node in self.node.value]

    def text(self) -> str:
        """As it is written, so that an id of digits or the version 1.30 is not taken for a number."""
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value.strip():
            raise self.refused(f"{self.name} must be text")
        return " ".join(str(self.node.value).strip().splitlines())

    def texts(self) -> dict[str, str]:
        """A map with any keys, each with its text as it is written."""
        entries = self.node.value if isinstance(self.node, yaml.MappingNode) else None
        if entries is None or not all(isinstance(node, yaml.ScalarNode) for entry in entries for node in entry):
            raise self.refused(f"{self.name} must be a map of names to text")
        return {key.value: node.value for key, node in entries}

    def switch(self) -> bool:
        if not isinstance(value := yamlio.construct(self.node), bool):
            raise self.refused(f"{self.name} must be true or false")
        return value

    def choice(self, known: Collection[str]) -> str:
        if (text := self.text()) in known:
            return text
        raise self.refused(unknown(self.name.removeprefix("each entry of ").removesuffix("s"), text, known))


def unknown(what: str, text: str, known: Collection[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(text.lower(), known, n=1)
    return f"unknown {what} {text!r}; " + (f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(known)}")
