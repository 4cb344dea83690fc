"""Changed files as one diff that `git apply` takes."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from helmidem.model.edits import FileEdit

_CONTEXT = 3
_NO_LINE_BREAK = b"\n\\ No newline at end of file\n"

IsSecret = Callable[[bytes], bool]


def diff_of(edits: Iterable[FileEdit], is_secret: IsSecret = lambda line: False) -> bytes:
    """Bytes, since a BOM and the line ends are part of what must match."""
    parts = []
    for edit in edits:
        old_name = "/dev/null" if edit.old is None else _quoted(f"a/{edit.file}")
        parts.append(f"--- {old_name}\n+++ {_quoted(f'b/{edit.file}')}\n".encode(errors="surrogateescape"))
        parts += _hunks(io.BytesIO(edit.old or b"").readlines(), io.BytesIO(edit.new).readlines(), is_secret)
    return b"".join(parts)


def _hunks(old: Sequence[bytes], new: Sequence[bytes], is_secret: IsSecret) -> Iterator[bytes]:
    """Where the file holds a secret, they show the least that git needs: no line before a change, and one after it."""
    is_guarded = any(map(is_secret, old))
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(1 if is_guarded else _CONTEXT):
        operation, old_start, _, new_start, _ = group[0]
        if operation == "equal" and is_secret(old[old_start]) and len(old) > 1:
            group, old_start, new_start = group[1:], old_start + 1, new_start + 1
        _, _, old_end, _, new_end = group[-1]
        yield f"@@ -{_range(old_start, old_end - old_start)} +{_range(new_start, new_end - new_start)} @@\n".encode()
        for operation, old_from, old_to, new_from, new_to in group:
            if operation == "equal":
                yield from _marked(b" ", old[old_from:old_to])
            else:
                yield from _marked(b"-", old[old_from:old_to])
                yield from _marked(b"+", new[new_from:new_to])


def _marked(mark: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    return (mark + (line if line.endswith(b"\n") else line + _NO_LINE_BREAK) for line in lines)


def _range(start: int, count: int) -> str:
    return f"{start + 1 if count else start},{count}"


def _quoted(name: str) -> str:
    """git reads a name up to a tab, and wants one with a quote or a control character in quotes."""
    if not name.isprintable() or '"' in name or "\\" in name:
        return json.dumps(name, ensure_ascii=False)
    return f"{name}\t" if " " in name else name
