"""Cuts a text of values as the deployers do that parse it themselves. Helm alone merges several YAML documents."""

import re

_MARKER = re.compile(rb"(?m)^(?:---|\.\.\.)(?=\s|\Z)")
_CONTENT = re.compile(rb"(?m)^[ \t]*[^\s#%]")


def first_document(content: bytes) -> bytes:
    """Return the text up to the end of its first YAML document, so that its lines keep their numbers."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    ends = (marker.start() for marker in _MARKER.finditer(content) if _CONTENT.search(content, 0, marker.start()))
    return content[: next(ends, None)]
