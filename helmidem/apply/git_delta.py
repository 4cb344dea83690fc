"""An edit as a binary patch of git's. It names what stays by position, and so quotes nothing of the old file."""

import base64
import hashlib
import string
import zlib
from collections.abc import Iterator
from itertools import accumulate

from helmidem.apply.private_text import MASK
from helmidem.support.diffs import LineMatcher, lines_of, quoted

_LINE_LENGTHS = string.ascii_uppercase + string.ascii_lowercase  # "A" starts a line of one byte
_COPY = b"\xff"  # followed by an offset of four bytes and a length of three
_LONGEST_COPY, _LONGEST_INSERT = 0xFFFFFF, 0x7F


def delta_patch(file: str, old: bytes, new: bytes, masked_new: bytes) -> bytes | None:
    """None if it would have to hold a masked byte. `file` leads from the top of the repository."""
    delta = _size(len(old)) + _size(len(new))
    old_done = 0
    for old_start, old_end, new_start, new_end in _changes(old, new):
        if MASK in masked_new[new_start:new_end]:
            return None
        delta += _copying(old_done, old_start) + _inserting(new[new_start:new_end])
        old_done = old_end
    delta += _copying(old_done, len(old))
    lines = [
        f"diff --git {quoted(f'a/{file}')} {quoted(f'b/{file}')}",
        f"index {_blob_id(old)}..{_blob_id(new)}",
        "GIT binary patch",
        f"delta {len(delta)}",
    ]
    for piece in _pieces(zlib.compress(delta), len(_LINE_LENGTHS)):
        lines.append(_LINE_LENGTHS[len(piece) - 1] + base64.b85encode(piece, pad=True).decode())
    return "\n".join([*lines, "", ""]).encode(errors="surrogateescape")


def _changes(old: bytes, new: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Where each run of changed lines starts and ends in both, without the bytes at its ends that stay."""
    old_lines, new_lines = lines_of(old), lines_of(new)
    old_at, new_at = ([0, *accumulate(map(len, lines))] for lines in (old_lines, new_lines))
    for operation, *numbers in LineMatcher(old_lines, new_lines).get_opcodes():
        if operation != "equal":
            old_start, old_end = (old_at[number] for number in numbers[:2])
            new_start, new_end = (new_at[number] for number in numbers[2:])
            head = _common_length(old[old_start:old_end], new[new_start:new_end])
            tail = _common_length(old[old_start + head : old_end][::-1], new[new_start + head : new_end][::-1])
            yield old_start + head, old_end - tail, new_start + head, new_end - tail


def _common_length(first: bytes, second: bytes) -> int:
    """How many bytes at their starts are the same."""
    shortest = min(len(first), len(second))
    return next((index for index in range(shortest) if first[index] != second[index]), shortest)


def _copying(start: int, end: int) -> bytes:
    return b"".join(
        _COPY + offset.to_bytes(4, "little") + min(_LONGEST_COPY, end - offset).to_bytes(3, "little")
        for offset in range(start, end, _LONGEST_COPY)
    )


def _inserting(content: bytes) -> bytes:
    return b"".join(bytes([len(piece)]) + piece for piece in _pieces(content, _LONGEST_INSERT))


def _size(number: int) -> bytes:
    """Seven bits a byte, the lowest first. The eighth says that more follow."""
    rest, lowest = divmod(number, 0x80)
    return bytes([lowest | 0x80]) + _size(rest) if rest else bytes([lowest])


def _blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def _pieces(content: bytes, length: int) -> list[bytes]:
    return [content[start : start + length] for start in range(0, len(content), length)]
