"""Bytes as text, and edits to a text."""

import base64
import codecs
import json
from collections.abc import Iterable
from typing import NamedTuple


class TextEdit(NamedTuple):
    """New text for the characters from `start` up to `end`."""

    start: int
    end: int
    text: str

    def overlaps(self, other: "TextEdit") -> bool:
        return self != other and self.start < other.end and other.start < self.end


def text_of(content: bytes) -> str:
    """A file's text, to search or to show. It has no byte order mark, and a byte that is no character is replaced."""
    return content.decode(json.detect_encoding(content), errors="replace")


def exact_text_of(content: bytes) -> str:
    """A chart file's text as Helm takes it: UTF-8 without a byte order mark, with every other byte kept."""
    return content.decode("utf-8-sig", errors="surrogateescape")


def from_base64(text: str) -> str | None:
    """What the base64 in a Secret or a values file stands for, or None if the text is not base64."""
    try:
        return base64.b64decode("".join(text.split()), validate=True).decode(errors="replace")
    except ValueError:
        return None


def to_base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()


def edited(text: str, edits: Iterable[TextEdit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with the edits made. Insertions at one place keep their order."""
    pieces = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, text[start:end]])


def edited_file(content: bytes, edits: Iterable[TextEdit]) -> bytes:
    """The file with edits made to its `exact_text_of`. Its byte order mark and its kind of line end stay."""
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    if b"\r\n" in content:
        edits = [edit._replace(text=edit.text.replace("\r\n", "\n").replace("\n", "\r\n")) for edit in edits]
    return mark + edited(exact_text_of(content), edits).encode(errors="surrogateescape")
