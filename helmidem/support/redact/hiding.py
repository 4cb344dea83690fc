"""Finding private text in a message: whole, line by line, escaped or encoded, and word by word."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote_plus

from helmidem.support.base64_text import decoded
from helmidem.support.logins import HIDDEN
from helmidem.support.redact.texts import NAME, WORD, KnownTexts

_SHORTEST = 4  # hiding every "a" or "42" would ruin the message and protect nothing
_SHORTEST_PART = 6  # of a word that is cut out of a longer one
_END = 8  # characters at either end of a word that has been joined to other text
_ESCAPE_OR_WORD = re.compile(r"\\(?:[nrt]|u[0-9A-Fa-f]{4}|x[0-9a-f]{2})|%[0-9A-F]{2}|([^\W_]+)")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{8,}={0,2}")
_TEMPLATE_FILE = re.compile(r"(?<![\w./-])[\w./-]{1,200}/templates/[\w./-]+\.(?:ya?ml|tpl|txt|json)(?::\d+)*")
_FIELD_PATH = re.compile(r"(?:\.(?:Values|Release|Chart|Capabilities|Files)|interface \{\})(?:\.\w+)+")
# Helm quotes whole maps, and the start of a scalar, where YAML does not fit.
_QUOTED_BY_YAML = (re.compile(r"interface ?\{\}\{(.*)"), re.compile(r"!!\w+ (`[^`]*`)"))
_ESCAPES_OF_GO_JSON = {ord(sign): f"\\u{ord(sign):04x}" for sign in "<>&"}
_ESCAPES_OF_GO_HTML = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&#34;", "'": "&#39;"})


class _Mask:
    """The characters of a message that are to be hidden."""

    def __init__(self, message: str, known: KnownTexts) -> None:
        self.message = message
        self._hidden = bytearray(len(message))
        self._places = self._marked(found for path in (_TEMPLATE_FILE, _FIELD_PATH) for found in path.finditer(message))
        words = (word for word in WORD.finditer(message) if word[0].lower() in known.public_words)
        names = (name for name in NAME.finditer(message) if name[0].lower() in known.public_names)
        self._public = self._marked([*words, *names])

    def _marked(self, matches: Iterable[re.Match[str]]) -> bytearray:
        marks = bytearray(len(self.message))
        for found in matches:
            marks[found.start() : found.end()] = b"\1" * len(found[0])
        return marks

    def cover(self, start: int, end: int, *, even_if_public: bool = False) -> None:
        """Unless it is all within a file's or a value's path, or within one public word or name."""
        is_public = all(self._public[start:end]) and not (even_if_public and self._stands_alone(start, end))
        if not is_public and not all(self._places[start:end]):
            self._hidden[start:end] = b"\1" * (end - start)

    def _stands_alone(self, start: int, end: int) -> bool:
        """Whether this public text is a whole word or name, and no part of a longer one."""
        return not (any(self._public[start - 1 : start]) or any(self._public[end : end + 1]))

    def cover_text(self, text: str, *, even_if_public: bool) -> None:
        start = self.message.find(text)
        while start >= 0:
            self.cover(start, start + len(text), even_if_public=even_if_public)
            start = self.message.find(text, start + len(text))

    def is_covered(self, start: int, end: int) -> bool:
        return all(self._hidden[start:end])

    def applied(self) -> str:
        pieces, shown_from = [], 0
        for run in re.finditer(b"\1+", self._hidden):
            pieces.append(self.message[shown_from : run.start()])
            shown_from = run.end()
        return HIDDEN.join([*pieces, self.message[shown_from:]])


def hide(message: str, known: KnownTexts) -> str:
    mask = _Mask(message, known)
    texts = {text for whole in known.private | known.credentials for text in _parts(whole) if len(text) >= _SHORTEST}
    for text in texts:
        for form in _forms(text):
            mask.cover_text(form, even_if_public=text in known.credentials)
    for fragment in known.fragments:
        for found in re.finditer(rf"(?<![^\W_]){re.escape(fragment)}(?![^\W_])", message):
            mask.cover(*found.span())
    for quotation in _QUOTED_BY_YAML:
        for found in quotation.finditer(message):
            mask.cover(*found.span(1))
    for found in _BASE64.finditer(message):
        if (plain := decoded(found[0])) and any(text in plain for text in texts):
            mask.cover(*found.span())
    _cover_words(mask, texts, known)
    return mask.applied()


def _parts(text: str) -> Iterator[str]:
    """What a template or a parser may make of a text."""
    yield text
    yield from (line.strip() for line in text.splitlines())
    if _BASE64.fullmatch(text) and (plain := decoded(text)):
        yield plain
    if text.isascii() and text.isdigit() and len(text) > 6:  # Helm holds a file's numbers as floats
        yield f"{text[0]}.{text[1:]}".rstrip("0").rstrip(".") + f"e+{len(text) - 1:02}"


def _forms(text: str) -> set[str]:
    """The ways in which Go, and Helm's functions, print a text."""
    quoted = _quoted(text)
    content = text.encode(errors="replace")
    return {
        text,
        text.upper(),
        text.lower(),
        text.replace("'", "''"),
        text.replace("'", "\\'"),
        text.translate(_ESCAPES_OF_GO_HTML),
        quoted,
        quoted.translate(_ESCAPES_OF_GO_JSON),
        _quoted(quoted),
        quote_plus(content),
        content.hex(),
        base64.b64encode(content).decode(),
        base64.b32encode(content).decode(),
    }


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).removeprefix('"').removesuffix('"')


def _cover_words(mask: _Mask, texts: set[str], known: KnownTexts) -> None:
    """What is left of a text that was cut, split or escaped in some other way."""
    everything = "\n".join(texts).lower()
    private_words = set(WORD.findall(everything))
    for found in _ESCAPE_OR_WORD.finditer(mask.message):
        word = (found[1] or "").lower()
        if len(word) < _SHORTEST or mask.is_covered(*found.span(1)) or word in known.public_words:
            continue
        is_cut = len(word) >= _SHORTEST_PART and word in everything
        is_joined = len(word) > _END and (word[:_END] in everything or word[-_END:] in everything)
        if not known.is_complete or word in private_words or is_cut or is_joined:
            mask.cover(*found.span(1))
