"""Edits to a YAML file that leave every other byte of it as it was.

A library that loads and dumps would lay the whole file out anew. So ruamel.yaml only says where things are, and
each result is read back: it must hold the wanted data and nothing else.
"""

import re
from collections.abc import Mapping
from typing import Any

from ruamel.yaml.error import YAMLError

from helmidem import yamlio
from helmidem.editing.yaml_spans import Span, documents_in, line_end
from helmidem.editing.yaml_splices import Append, Splice, Splicer, changed
from helmidem.editing.yaml_style import Style
from helmidem.errors import HelmidemError
from helmidem.model.release import ValuesTarget

_BOM = "\ufeff"


class NotEditableError(HelmidemError):
    """The edit cannot be made without changing something else."""


def edited(content: bytes, target: ValuesTarget, change: Mapping[str, Any]) -> bytes:
    """The file with `change` merged in at the target. See `yaml_splices.changed` for what a change is."""
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise NotEditableError(f"{target.file} is not UTF-8; save it as UTF-8") from None
    bom, text = (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)
    newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
    try:
        return (bom + _Editor(target, newline).edit(text, change)).encode()
    except YAMLError:  # its text would quote a line, which may hold a secret
        raise NotEditableError(f"{target.file} is YAML that cannot be edited in place") from None


class _Editor:
    """Edits at one target."""

    def __init__(self, target: ValuesTarget, newline: str) -> None:
        self._target = target
        self._newline = newline

    def edit(self, text: str, change: Mapping[str, Any]) -> str:
        roots, documents = documents_in(text), yamlio.load_all(text, self._target.file)
        index = self._document(text, roots)
        if index is None:
            return self._appended(text, change)
        if self._target.form == "text":
            return self._edit_text(text, roots[index], index, change)
        return self._merged(text, roots[index], index, documents, self._nested(change, documents[index]))

    def _document(self, text: str, roots: list[Span]) -> int | None:
        """In a values file the last document wins, so that is the one to edit."""
        maps = [index for index, root in enumerate(roots) if root.kind == "map"]
        if self._target.at:
            begun = [index for index in maps if text.count("\n", 0, roots[index].start) < self._target.line]
            return begun[-1] if begun else next(iter(maps), None)
        return maps[-1] if maps else None

    def _nested(self, change: Any, document: Any = None) -> Any:
        """The change as seen from the document's root. An index at which there is no item yet adds one."""
        at = self._target.at
        for depth, step in reversed(list(enumerate(at))):
            is_new_item = isinstance(step, int) and _data_at(document, at[: depth + 1]) is None
            change = Append([changed(None, change)]) if is_new_item else {step: change}
        return change

    def _merged(self, text: str, root: Span, index: int, documents: list[Any], change: Any) -> str:
        wanted = [changed(data, change) if at == index else data for at, data in enumerate(documents)]
        is_json = self._target.file.endswith(".json")
        splicer = Splicer(text, Style(is_json=True) if is_json else Style.of(root, text))
        if text[root.start : root.end] == "{}" and not is_json:
            splices = [Splice(root.start, root.end, "\n".join(splicer.lines(change)))]
        else:
            splices = list(splicer.within(root, documents[index], change))
        result, done = "", 0
        for splice in sorted(splices, key=lambda splice: splice.start):
            result += text[done : splice.start] + splice.text.replace("\n", self._newline)
            done = splice.end
        return self._verified(result + text[done:], wanted)

    def _appended(self, text: str, change: Mapping[str, Any]) -> str:
        """For a file with nothing but comments."""
        if text and not text.endswith("\n"):
            text += self._newline
        lines = Splicer(text, Style()).lines(self._nested(change))
        result = text + "".join(line + self._newline for line in lines)
        return self._verified(result, [*yamlio.load_all(text)[:-1], changed(None, self._nested(change))])

    def _edit_text(self, text: str, root: Span, index: int, change: Mapping[str, Any]) -> str:
        """The values are YAML inside a string."""
        documents = yamlio.load_all(text, self._target.file)
        inner = _Editor(ValuesTarget(self._target.file), self._newline)
        span = _span_at(root, self._target.at)
        if span and span.style == "|" and isinstance(yamlio.load(span.text, self._target.file), dict):
            # The block's lines are a YAML document as they stand, only indented.
            start, end = line_end(text, span.start), line_end(text, span.end)
            result = text[:start] + inner.edit(text[start:end], change) + text[end:]
            new_text = _data_at(yamlio.load_all(result, self._target.file)[index], self._target.at)
            documents[index] = changed(documents[index], self._nested(new_text, documents[index]))
            return self._verified(result, documents)
        old_text = _data_at(documents[index], self._target.at) or ""
        new_text = _Editor(ValuesTarget(self._target.file), "\n").edit(old_text, change)
        if not text.endswith("\n"):  # or a block that ends the file would lose its last line break
            text += self._newline
        return self._merged(text, root, index, documents, self._nested(new_text, documents[index]))

    def _verified(self, text: str, wanted: list[Any]) -> str:
        try:
            if yamlio.load_all(text) == wanted:
                return text
        except HelmidemError:
            pass
        has_alias = re.search(r"[\s\[{]\*\w", text)
        cause = ": an anchor there is used elsewhere" if has_alias else ""
        raise NotEditableError(f"{self._target.file} cannot be edited without changing something else in it{cause}")


def _span_at(root: Span, path: tuple[str | int, ...]) -> Span | None:
    span = root
    for step in path:
        if isinstance(step, int) and span.kind == "list" and step < len(span.children):
            span = span.children[step]
        elif entry := span.entry(str(step)):
            _, span = entry
        else:
            return None
    return span


def _data_at(data: Any, path: tuple[str | int, ...]) -> Any:
    for step in path:
        children = dict(enumerate(data)) if isinstance(data, list) else data
        data = children.get(step) if isinstance(children, dict) else None
    return data
