"""Templates that make elliptic-curve keys in place of RSA keys, one of which can take as long as a whole render.

The keys and certificates are real and new on each render, so what moves in the chart moves in such a copy.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING

from helmidem.templates.sources import File, Source, edited

if TYPE_CHECKING:
    from helmidem.templates.calls import Mention

_MAKE_THEIR_OWN_KEY = ("genCA", "genSelfSignedCert", "genSignedCert")
_MAY_MAKE_A_KEY = re.compile(rb"gen(?:CA|SelfSignedCert|SignedCert|PrivateKey)\s")


def with_quick_keys(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {
        path: _rewritten(content) if path.startswith("templates/") and _MAY_MAKE_A_KEY.search(content) else content
        for path, content in files.items()
    }


@lru_cache(maxsize=64)
def _rewritten(content: bytes) -> bytes:
    from helmidem.templates.calls import calls_in  # a plain chart does not pay for the import

    text = content.decode(errors="surrogateescape")
    edits = [edit for call in calls_in(Source(File("template", "", text, []), text)) for edit in _quicker(call)]
    return edited(text, edits).encode(errors="surrogateescape")


def _quicker(call: "Mention") -> Iterator[tuple[int, int, str]]:
    """No edits for a call whose text may be printed, or whose last argument comes through a pipe."""
    word, end, text = call.operand, call.arguments_end, call.source.text
    if end is None or call.in_literal or text[: word.start].rstrip().endswith("|"):
        return
    if call.name in _MAKE_THEIR_OWN_KEY:
        yield word.start, word.end, f"{call.name}WithKey"
        yield end, end, " (genPrivateKey `ecdsa`)"
    elif call.name == "genPrivateKey" and text[word.end : end].strip() == '"rsa"':
        yield end - len('"rsa"'), end, "`ecdsa`"
