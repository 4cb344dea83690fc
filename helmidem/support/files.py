"""Reading the user's files, with errors that name them."""

import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from helmidem.support.errors import HelmidemError

PathLike = str | os.PathLike[str]

# One entry for each open `watching` block: the digest of each file when it was first read, by its real path.
_watches: list[dict[str, bytes]] = []


def read(path: PathLike, what: str = "file") -> bytes:
    """The content of a file, or of standard input if the path is "-". An error calls it `what`."""
    try:
        if path != "-":
            return _watched(path, Path(path).read_bytes())
        if sys.stdin is None:
            raise HelmidemError(f"cannot read the {what}: standard input is closed")
        return sys.stdin.buffer.read()
    except OSError as error:
        raise HelmidemError(f"cannot read the {what} {path}: {error.strerror}") from None


@contextmanager
def watching() -> Iterator[None]:
    """Remember what each file held when this block first read it, so that an edit can tell if it was saved since."""
    _watches.append({})
    try:
        yield
    finally:
        _watches.pop()


def is_as_first_read(path: PathLike, content: bytes) -> bool:
    """False if a `watching` block has read something else from this file."""
    digest = hashlib.sha256(content).digest()
    return all(first.get(os.path.realpath(path), digest) == digest for first in _watches)


def _watched(path: PathLike, content: bytes) -> bytes:
    for first in _watches:
        first.setdefault(os.path.realpath(path), hashlib.sha256(content).digest())
    return content
