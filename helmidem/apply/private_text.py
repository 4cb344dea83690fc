"""What a diff may not show of a file. Any value or comment of the user's may be a secret, whatever its key is."""

import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from helmidem.apply.yaml_spans import Span, documents_in, line_end
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError
from helmidem.support.text import exact_text_of

MASK = b"\0"
_LONGEST_HARMLESS = 3  # characters, as in a count of replicas
# An object's type, or keys and actions with no quoted text in them but the name of a helper.
_HARMLESS_TEMPLATE_LINE = re.compile(
    rb"""(apiVersion|kind): [\w./]+\s*"""
    rb"""|\s*(---|(- )?[\w./-]+:)?\s*(\{\{([^"`{}]|(?<=include )"[\w.-]+"|(?<=template )"[\w.-]+")*\}\}\s*)*"""
)

Stretch = tuple[int, int]


def masked_template(content: bytes, other: bytes) -> bytes:
    """The template with MASK for each line that `other` has too. Reports quote the lines that change anyway."""
    unchanged = set(other.split(b"\n"))
    return b"\n".join(
        MASK * len(line) if line in unchanged and not _HARMLESS_TEMPLATE_LINE.fullmatch(line) else line
        for line in content.split(b"\n")
    )


def masked_yaml(content: bytes, other: bytes, *, is_new: bool, secrets: Collection[str] = ()) -> bytes:
    """The file with MASK for each byte of a value or comment. `other` is its other side in the diff.

    The new side shows what the edit brings, unless that is one of `secrets`.
    """
    text = exact_text_of(content)
    try:
        private = list(_Side(text, exact_text_of(other), is_new, secrets).private())
    except (HelmidemError, UnicodeError):
        private = [(0, len(text))]
    pieces = [character.encode(errors="surrogateescape") for character in text]
    for start, end in private:
        pieces[start:end] = [piece if piece in b"\r\n" else MASK * len(piece) for piece in pieces[start:end]]
    masked = b"".join(pieces)
    return content[: len(content) - len(masked)] + masked  # with its byte order mark


class _Side(NamedTuple):
    """One side of an edit to a YAML text."""

    text: str
    other: str
    is_new: bool
    secrets: Collection[str]

    def private(self) -> Iterator[Stretch]:
        roots, others = documents_in(self.text), yamlio.load_all(self.other)
        for index, root in enumerate(roots):
            yield from self._values(root, values.dig(others, index))
        yield from self._comments([span for root in roots for span in root.walk() if span.kind == "scalar"])

    def _values(self, span: Span, counterpart: Any) -> Iterator[Stretch]:
        """`counterpart` is what the other side holds in the same place."""
        if span.kind == "scalar":
            yield from self._scalar(span, counterpart)
        for key, child in span.entries:
            yield from self._values(child, counterpart if key.text == "<<" else values.dig(counterpart, key.text))
        for index, item in enumerate(span.children if span.kind == "list" else ()):
            yield from self._values(item, values.dig(counterpart, index))

    def _scalar(self, span: Span, counterpart: Any) -> Iterator[Stretch]:
        value = span.text if span.style else yamlio.plain_scalar(span.text)
        is_changed = counterpart not in (value, span.text)
        held_values = isinstance(counterpart, str) and "\n" in span.text and bool(counterpart)
        if is_changed and held_values and span.style == "|" and _is_map(span.text) and _is_map(counterpart):
            start = line_end(self.text, span.start)  # YAML inside a string, as an Application's `values`
            inner = self._replace(text=self.text[start : span.end], other=counterpart)
            yield from ((start + first, start + last) for first, last in inner.private())
        elif self.is_new and is_changed and not held_values:
            if any(secret in span.text or secret in self.text[span.start : span.end] for secret in self.secrets):
                yield span.start, span.end
        elif not isinstance(value, bool | None) and len(span.text) > _LONGEST_HARMLESS:
            yield span.start, span.end

    def _comments(self, scalars: list[Span]) -> Iterator[Stretch]:
        starts, ends = [0, *(span.end for span in scalars)], [*(span.start for span in scalars), len(self.text)]
        for start, end in zip(starts, ends, strict=True):
            for comment in re.compile(r"#([^\r\n]+)").finditer(self.text, start, end):
                if not self.is_new or comment[0] in self.other:
                    yield comment.span(1)


def _is_map(text: str) -> bool:
    try:
        return isinstance(yamlio.load(text), dict)
    except HelmidemError:
        return False
