"""Templates that make elliptic-curve keys in place of RSA keys, one of which can take as long as a whole render.

The keys and certificates are real and new on each render, so what moves in the chart moves in such a copy.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from helmidem.chart.templates.calls import Mention, calls_in
from helmidem.chart.templates.sources import Source
from helmidem.chart.tree import Chart, FileChanges
from helmidem.support.text import TextEdit, edited

_MAKE_THEIR_OWN_KEY = ("genCA", "genSelfSignedCert", "genSignedCert")
_MAY_MAKE_A_KEY = re.compile(rb"gen(?:CA|SelfSignedCert|SignedCert|PrivateKey)\s")


def quick_keys(chart: Chart) -> FileChanges:
    """The templates that make RSA keys, rewritten to make elliptic-curve keys."""
    return {
        (part, path): _rewritten(content)
        for part in chart.walk()
        for path, content in part.files.items()
        if path.startswith("templates/") and _MAY_MAKE_A_KEY.search(content) and _rewritten(content) != content
    }


@lru_cache(maxsize=64)
def _rewritten(content: bytes) -> bytes:
    text = content.decode(errors="surrogateescape")
    edits = [edit for call in calls_in(Source.of_text(text)) for edit in _quicker(call)]
    return edited(text, edits).encode(errors="surrogateescape")


def _quicker(call: Mention) -> Iterator[TextEdit]:
    """The edits that make this call use an elliptic-curve key.

    No edits for a call whose text may be printed, or whose last argument comes through a pipe.
    """
    word, end, text = call.operand, call.arguments_end, call.source.text
    if end is None or call.in_literal or text[: word.start].rstrip().endswith("|"):
        return
    if call.name in _MAKE_THEIR_OWN_KEY:
        yield TextEdit(word.start, word.end, f"{call.name}WithKey")
        yield TextEdit(end, end, " (genPrivateKey `ecdsa`)")
    elif call.name == "genPrivateKey" and text[word.end : end].strip() == '"rsa"':
        yield TextEdit(end - len('"rsa"'), end, "`ecdsa`")
