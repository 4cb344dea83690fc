"""Which of several lines with one key wrote a field: each gets a mark of its own, and Helm renders the chart."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from helmidem.chart.pack import helm_template
from helmidem.chart.templates.quick_keys import quick_keys
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Step
from helmidem.chart.tree import Chart
from helmidem.checks.cluster.objects import is_from_crds_folder, with_source
from helmidem.checks.subject import Subject
from helmidem.manifests import pointers
from helmidem.manifests.render import Document, Render, Resource
from helmidem.support.errors import HelmidemError
from helmidem.support.text import TextEdit, edited

_MARK = "--line-mark-"


class TemplateKey(NamedTuple):
    """A key in the text of a template."""

    source: Source
    start: int  # with its opening quote, if it has one
    key_end: int

    @classmethod
    def find(cls, source: Source, key: str) -> Iterator["TemplateKey"]:
        for found in re.finditer(rf"""(?<![\w./$"'-])(["']?{re.escape(key)})["']? *:(?![\w/])""", source.text):
            start = found.start()
            in_comment = "#" in source.text[source.text.rfind("\n", 0, start) + 1 : start]
            if not in_comment and not any(step.start <= start < step.end for step in source.steps):
                yield cls(source, start, found.end(1))

    @property
    def line_start(self) -> int:
        return self.source.text.rfind("\n", 0, self.start) + 1

    @property
    def block_end(self) -> int:
        """The end of its line, and of the lines after it that hold its value."""
        text, depth = self.source.text, self.start - self.line_start
        inner = rf" {{{depth}}}(?: +\S|- ).*"
        printed = r"[ \t]*\{\{-?+ *+(?!(?:if|else|end|with|range|define)\b)[^\s/$].*"
        has_value = re.compile(r"[^:]*: *[^\s|>#]").match(text, self.key_end)
        more = "" if has_value else rf"(?:\n(?:{inner}|{printed}))*"
        block = re.compile(rf".*{more}\n?").match(text, self.start)
        assert block
        return block.end()

    def steps(self) -> list[Step]:
        """The actions that print its value."""
        end = self.block_end
        return [step for step in self.source.steps if self.start <= step.start < end]

    def block_around(self) -> Step | None:
        """The innermost `if`, `else`, `with` or `range` that holds it."""
        before = [step for step in self.source.steps if step.end <= self.start]
        if not before:
            return None
        return before[-1] if before[-1].keyword not in ("", "end") else before[-1].parent


class MarkedRender:
    """The release as it renders with these keys marked. Nothing is rendered until something is asked."""

    def __init__(self, subject: Subject, keys: Sequence[TemplateKey]) -> None:
        self._subject = subject
        self._keys = list({(key.source.file.shown, key.start): key for key in keys}.values())

    def writer_of(self, resource: Resource, pointer: str) -> TemplateKey | None:
        """Find the marked key that the field comes from, if any. Raises HelmidemError if the marks break the chart."""
        node: Any = self._twin(resource).body
        mark = ""
        for key in pointers.split(pointer):
            if isinstance(node, list) and key.isdecimal() and int(key) < len(node):
                node = node[int(key)]
                continue
            names = [name for name in node if name.partition(_MARK)[0] == key] if isinstance(node, dict) else []
            if not names:
                raise HelmidemError("the marked chart does not render the field")
            node, mark = node[names[-1]], names[-1].partition(_MARK)[2]
        return self._keys[int(mark)] if mark.isdecimal() else None

    def _twin(self, resource: Resource) -> Resource:
        """The object at the same place among those of its file and kind. Its name may be marked, or random."""
        if is_from_crds_folder(resource):
            file = next(key.source.file for key in self._keys if key.source.file.name == resource.source)
            texts = file.text, self._marked_files[file.chart, file.path or ""].decode(errors="replace")
            plain, marked = (with_source(text, resource.source) for text in texts)
        elif self._render is None:
            raise HelmidemError("the marked chart does not render")
        else:
            plain, marked = self._subject.render.documents, self._render.documents
        before, after = _alike(plain, resource), _alike(marked, resource)
        same = [index for index, other in enumerate(before) if other is resource]
        same += [index for index, other in enumerate(before) if other.key == resource.key]
        if not same or len(before) != len(after):
            raise HelmidemError("the marked chart renders other objects")
        return after[same[0]]

    @cached_property
    def _marked_files(self) -> dict[tuple[Chart, str], bytes]:
        edits = defaultdict(list)
        for index, key in enumerate(self._keys):
            edits[key.source.file.chart, key.source.file.path or ""].append(
                TextEdit(key.key_end, key.key_end, f"{_MARK}{index}")
            )
        return {
            (chart, path): edited(chart.text(path), marks).encode(errors="surrogateescape")
            for (chart, path), marks in edits.items()
        }

    @cached_property
    def _render(self) -> Render | None:
        subject = self._subject
        try:
            marked = subject.chart.edited(self._marked_files)
            return Render(helm_template(subject.helm, marked.edited(quick_keys(marked)), subject.release))
        except HelmidemError:
            return None


def _alike(documents: Sequence[Document], resource: Resource) -> list[Resource]:
    own = (document for document in documents if f"# Source: {resource.source}" in document.text)
    return [other for document in own for other in document.resources if other.kind in (resource.kind, "")]
