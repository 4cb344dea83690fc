"""A text as lines, each with the words in it that are random or that pass with time."""

import hashlib
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from helmidem.support.base64_text import decoded

TELLING = 8  # characters; texts may have a shorter part in common by chance
_PEM = re.compile(r"-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \1-----(?:\\n)?", re.S)
_WORD = re.compile(r"[\w+/.$-]+=*")
_CERTIFICATE = "PEM.CERTIFICATE."
_QUOTES = "\"'"


class Line(NamedTuple):
    """One line of what an object saw before the change."""

    text: str
    random: tuple[str, ...] = ()  # its words that another draw changes
    passes: bool = False  # the clock, the revision or an order changes it
    lasting_words: tuple[str, ...] = ()  # the others, but for those that may be part of a time, such as UTC

    def filled_in(self, line: str, renamed: Mapping[str, Collection[str]]) -> list[str] | None:
        """What `line` has in place of each random word, or None if it differs in more than those and in these names."""
        bounds = [0, *(at for word in _WORD.finditer(self.text) if word[0] in self.random for at in word.span()), None]
        constants = [self.text[start:end] for start, end in zip(bounds[::2], bounds[1::2], strict=True)]
        # A chart may quote a value that it did not quote before.
        first, *others = (_with_names(text.strip(_QUOTES) if self.random else text, renamed) for text in constants)
        # The groups are atomic, or a line with many random words that does not match would take for ever.
        between = "".join(f"(?>(.*?){constant})" for constant in others[:-1])
        found = re.fullmatch(f"[{_QUOTES}]?{first}{between}(.*){others[-1]}[{_QUOTES}]?" if others else first, line)
        return [text.strip(_QUOTES) for text in found.groups()] if found else None


def marked_lines(text: str, redrawn: str, later: str) -> list[Line]:
    """Mark a text by how it is with another draw of the random calls, and at a later time and revision."""
    other_words, later_words, later_lines = words_of(redrawn), words_of(later), set(lines_of(later))
    marked = []
    for line in lines_of(text):
        words = _WORD.findall(line)
        random = tuple(word for word in words if word not in other_words)
        lasting = tuple(word for word in words if word in later_words and word not in random and word != word.upper())
        marked.append(Line(line, random, line not in later_lines, lasting))
    return marked


def lines_of(text: str) -> list[str]:
    """The lines that hold anything. A PEM block becomes one word, since charts indent and quote it as they like."""
    return [line.strip() for line in _PEM.sub(_as_one_word, text).splitlines() if line.strip()]


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(_PEM.sub(_as_one_word, text)))


def readings(word: str) -> list[str]:
    """The word as it is, and what it holds under one and two layers of base64."""
    once = decoded(word) or ""
    return [word, *("\n".join(lines_of(text)) for text in (once, decoded(once) or "") if text)]


def is_certificate(word: str) -> bool:
    """Whether it is a certificate, which is public, and not a key."""
    return any(text.startswith(_CERTIFICATE) for text in readings(word))


def is_pem(word: str) -> bool:
    return any(text.startswith("PEM.") for text in readings(word))


def _as_one_word(block: re.Match[str]) -> str:
    content = re.sub(r"\\n|\s", "", block[2])
    return f"PEM.{block[1].replace(' ', '-')}.{hashlib.sha256(content.encode()).hexdigest()[:16]}"


def _with_names(text: str, renamed: Mapping[str, Collection[str]]) -> str:
    """A pattern for the text, in which each name may stay or give way to one of its successors."""
    names = sorted((name for name in renamed if name and name in text), key=len, reverse=True)
    parts = re.split(f"({'|'.join(map(re.escape, names))})", text) if names else [text]
    return "".join(f"(?:{'|'.join(map(re.escape, (part, *renamed.get(part, ()))))})" for part in parts)
