"""Every text that Helm may evaluate: templates and, through `tpl`, values and files."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import yaml

from helmidem.chart.templates import syntax
from helmidem.chart.tree import Chart, Mount
from helmidem.model.findings import Location
from helmidem.model.release import ValuePath
from helmidem.support import yamlio
from helmidem.support.text import TextEdit, edited


@dataclass(eq=False)
class File:
    """A chart's file, or one of the user's values files or flags."""

    kind: Literal["template", "values", "text"]
    shown: str
    text: str
    mounts: list[Mount]  # where its chart is used; the top chart for the user's input
    path: str | None = None  # in its chart
    input_index: int | None = None  # in the release's values

    @property
    def chart(self) -> Chart:
        return self.mounts[0].chart

    @property
    def is_flag(self) -> bool:
        return self.input_index is not None and self.shown.startswith("--set")

    @property
    def name(self) -> str:
        """The file's name as Helm gives it, which a dependency's new version does not change."""
        return self.mounts[0].source + self.path if self.path else "values"

    @cached_property
    def searchable(self) -> str:
        """The part that may hold actions, for a quick look before any parsing."""
        if self.kind == "template":
            return self.text
        return "\n".join(re.findall(r"(?s)\{\{.*?(?:\}\}[^\n]*|\Z)", self.text)).replace("\\", "")

    @cached_property
    def sources(self) -> list["Source"]:
        if self.kind != "values":
            return [Source(self, self.text)]
        seen: set[int] = set()
        # In `--set-json key=JSON`, only the JSON is YAML.
        text = re.sub(r"^[^={]*=", lambda key: " " * len(key[0]), self.text) if self.is_flag else self.text
        return [source for node in yamlio.compose_all(text, self.shown) for source in self._scalars(node, (), seen)]

    def _scalars(self, node: yaml.Node, path: ValuePath, seen: set[int]) -> Iterator["Source"]:
        if id(node) in seen:
            return
        seen.add(id(node))
        if isinstance(node, yaml.MappingNode):
            for key, child in node.value:
                yield from self._scalars(key, path, seen)
                yield from self._scalars(child, (*path, str(key.value)), seen)
        elif isinstance(node, yaml.SequenceNode):
            for child in node.value:
                yield from self._scalars(child, path, seen)
        elif "{{" in node.value:
            yield Source(self, node.value, path, (node.start_mark.index, node.end_mark.index))

    def with_sources(self, texts: Mapping["Source", str]) -> str:
        """The file, with other text for some of its sources."""
        if self.kind != "values":
            return texts.get(self.sources[0], self.text)
        edits = []
        for source in self.sources:
            if source in texts:
                written = self.text[slice(*source.span)]
                anchor = re.match(r"([&!]\S+\s+)*", written)
                scalar = json.dumps(texts[source], ensure_ascii=False) + "\n" * written.endswith("\n")
                edits.append(TextEdit(source.span[0] + (anchor.end() if anchor else 0), source.span[1], scalar))
        return edited(self.text, edits)


@dataclass(eq=False)
class Source:
    """One template text: a whole file, or a string in a values file."""

    file: File
    text: str
    value_path: ValuePath = ()
    span: tuple[int, int] = (0, 0)  # of that string, in its file

    @classmethod
    def of_text(cls, text: str) -> "Source":
        """A template's text by itself, apart from any release."""
        return cls(File("template", "", text, []), text)

    @cached_property
    def steps(self) -> tuple[syntax.Step, ...]:
        return syntax.steps(self.text)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column in the file."""
        if self.file.kind == "values":
            offset = self._unquoted(offset)
        text = self.file.text
        return text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)

    def location(self, offset: int) -> Location:
        return Location(self.file.shown, self.position(offset)[0])

    def _unquoted(self, offset: int) -> int:
        """Where an offset in a value's string lies in the values file.

        Quoting and indentation shift a string's text, so count occurrences of the word that starts here.
        """
        word = re.compile(r"\w+").search(self.text, offset)
        if not word:
            return self.span[0]
        found = list(re.compile(word[0]).finditer(self.file.text, *self.span))
        earlier = self.text.count(word[0], 0, word.start())
        return found[earlier].start() - (word.start() - offset) if earlier < len(found) else self.span[0]
