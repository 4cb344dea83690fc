"""Changed files as one diff that `git apply` takes."""

import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise

from helmidem.model.edits import FileEdit

CONTEXT = 3
_NO_LINE_BREAK = b"\n\\ No newline at end of file\n"

IsSecret = Callable[[bytes], bool]


class LineMatcher(SequenceMatcher[bytes]):
    """Compares each YAML document with its counterpart alone. On many that are alike, difflib takes cubic time."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, old, new, autojunk=False)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        old_documents, new_documents = _documents_in(self._old), _documents_in(self._new)
        if len(old_documents) != len(new_documents):
            return super().get_matching_blocks()
        blocks: list[Match] = []
        for old, new in zip(old_documents, new_documents, strict=True):
            matcher = SequenceMatcher(None, self._old[old], self._new[new], autojunk=False)
            for old_line, new_line, size in matcher.get_matching_blocks()[:-1]:
                block = Match(old.start + old_line, new.start + new_line, size)
                if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == (block.a, block.b):
                    last = blocks.pop()
                    block = Match(last.a, last.b, last.size + size)
                blocks.append(block)
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _documents_in(lines: Sequence[bytes]) -> list[slice]:
    starts = [number for number, line in enumerate(lines) if line.startswith(b"---")]
    return [slice(start, end) for start, end in pairwise([0, *starts, len(lines)])]


def diff_of(edits: Iterable[FileEdit], is_secret: IsSecret = lambda line: False) -> bytes:
    """The unified diff. It is bytes, since a BOM and the line ends are part of what must match."""
    parts = []
    for edit in edits:
        parts += [header_of(edit), *_hunks(lines_of(edit.old or b""), lines_of(edit.new), is_secret)]
    return b"".join(parts)


def header_of(edit: FileEdit) -> bytes:
    """The two lines that name the file. git reads a name up to a tab."""
    old_name, new_name = "/dev/null" if edit.old is None else quoted(f"a/{edit.file}"), quoted(f"b/{edit.file}")
    old_name, new_name = (f"{name}\t" if " " in name and name[0] != '"' else name for name in (old_name, new_name))
    return f"--- {old_name}\n+++ {new_name}\n".encode(errors="surrogateescape")


def lines_of(content: bytes) -> list[bytes]:
    """The lines as git counts them: only a line feed ends one."""
    return io.BytesIO(content).readlines()


def _hunks(old: Sequence[bytes], new: Sequence[bytes], is_secret: IsSecret) -> Iterator[bytes]:
    """Where the file holds a secret, they show the least that git needs: no line before a change, and one after it."""
    is_guarded = any(map(is_secret, old))
    for group in LineMatcher(old, new).get_grouped_opcodes(1 if is_guarded else CONTEXT):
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


def quoted(name: str) -> str:
    """A file's name as git wants it: in quotes if it holds a quote or a control character."""
    if not name.isprintable() or '"' in name or "\\" in name:
        return json.dumps(name, ensure_ascii=False)
    return name
