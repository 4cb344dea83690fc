"""Edits to a YAML file that leave every other byte of it as it was.

A library that loads and dumps would lay the whole file out anew. So the parser only says where things are, and
each result is read back: it must hold the wanted data and nothing else.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

from helmidem.apply.yaml_spans import Span, documents_in, line_end
from helmidem.apply.yaml_splices import Append, Splicer, changed
from helmidem.apply.yaml_style import Style
from helmidem.model.release import ValuesTarget
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError
from helmidem.support.text import TextEdit, edited

_BOM = "\ufeff"
_DOCUMENT_START = re.compile(r"(?m)^(?=---\s)")
_DIRECTIVE = re.compile(r"(?m)^%")  # it belongs to the document after it
_CONTENT = re.compile(r"(?m)^(?:--- )?[ \t]*+(?!---)[^#\s]")


class NotEditableError(HelmidemError):
    """The edit cannot be made without changing something else."""


def with_changes(content: bytes, changes: Sequence[tuple[ValuesTarget, Mapping[str, Any]]]) -> bytes:
    """The file with each change merged in at its target. See `yaml_splices.changed` for what a change is.

    Only the target's own document is parsed, since a file may hold hundreds of Applications.
    """
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise NotEditableError(f"{changes[0][0].file} is not UTF-8; save it as UTF-8") from None
    bom, text = (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)
    newline = "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"
    documents, first_lines = _documents(text) if all(target.at for target, _ in changes) else ((text,), (1,))
    pieces = list(documents)
    # From the end, so that each target's line is still right when its turn comes.
    for target, change in sorted(changes, key=lambda pair: -pair[0].line):
        index = max(bisect_right(first_lines, target.line) - 1, 0)
        in_piece = target._replace(line=target.line - first_lines[index] + 1)
        pieces[index] = _with_change(pieces[index], in_piece, change, newline)
    return (bom + "".join(pieces)).encode()


@lru_cache(maxsize=8)
def _documents(text: str) -> tuple[Sequence[str], Sequence[int]]:
    """Cut a file where its documents start. Returns the pieces, and the number of the first line of each."""
    pieces = [""]
    for piece in [text] if _DIRECTIVE.search(text) else _DOCUMENT_START.split(text):
        if _CONTENT.search(pieces[-1]) and _CONTENT.search(piece):
            pieces.append("")
        pieces[-1] += piece
    return pieces, list(accumulate((piece.count("\n") for piece in pieces[:-1]), initial=1))


def _with_change(text: str, target: ValuesTarget, change: Mapping[str, Any], newline: str) -> str:
    result = _Editor(target, newline).edit(text, change)
    if _comments_in(text) - _comments_in(result):
        raise NotEditableError(f"{target.file} has a comment inside a value that the edit replaces")
    return result


def _comments_in(text: str) -> Counter[str]:
    """Also those on the first line of a block of text, and inside one that may be YAML itself."""
    scalars = [span for root in documents_in(text) for span in root.walk() if span.kind == "scalar"]
    emptied = [TextEdit(span.start, span.end, "") for span in scalars if span.style not in ("|", ">")]
    return Counter(comment.strip() for comment in re.findall(r"(?<!\S)#.*", edited(text, emptied)))


class _Editor:
    """Edits at one target."""

    def __init__(self, target: ValuesTarget, newline: str) -> None:
        self._target = target
        self._newline = newline

    def edit(self, text: str, change: Mapping[str, Any]) -> str:
        documents, roots = yamlio.load_all(text, self._target.file), documents_in(text)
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
            is_new_item = isinstance(step, int) and values.dig(document, *at[: depth + 1]) is None
            change = Append([changed(None, change)]) if is_new_item else {step: change}
        return change

    def _merged(self, text: str, root: Span, index: int, documents: list[Any], change: Any) -> str:
        wanted = [changed(data, change) if at == index else data for at, data in enumerate(documents)]
        is_json = self._target.file.endswith(".json")
        splicer = Splicer(text, Style(is_json=True) if is_json else Style.of(root, text))
        if text[root.start : root.end] == "{}" and not is_json:
            splices = [TextEdit(root.start, root.end, "\n".join(splicer.lines(change)))]
        else:
            splices = list(splicer.within(root, documents[index], change))
        splices = [splice._replace(text=splice.text.replace("\n", self._newline)) for splice in splices]
        return self._verified(edited(text, splices), wanted)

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
            new_text = values.dig(yamlio.load_all(result, self._target.file), index, *self._target.at)
            documents[index] = changed(documents[index], self._nested(new_text, documents[index]))
            return self._verified(result, documents)
        old_text = values.dig(documents, index, *self._target.at) or ""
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
