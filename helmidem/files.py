"""Reading and writing the user's files, with errors that name them."""

import os
import sys
from pathlib import Path

from helmidem.errors import HelmidemError


def read(path: str | os.PathLike[str], what: str = "file") -> bytes:
    try:
        if path != "-":
            return Path(path).read_bytes()
        if sys.stdin is None:
            raise HelmidemError(f"cannot read the {what}: standard input is closed")
        return sys.stdin.buffer.read()
    except OSError as error:
        raise HelmidemError(f"cannot read the {what} {path}: {error.strerror}") from None


def write(path: str | os.PathLike[str], text: str | bytes, *, executable: bool = False) -> None:
    """Replace the file whole, or leave it as it was. One that exists keeps its mode."""
    target = Path(path)
    data = text.encode(errors="replace") if isinstance(text, str) else text
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be swapped
            target.write_bytes(data)
            return
        target = target.resolve()
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            partial.unlink(missing_ok=True)  # a link of that name must not be written through
            partial.touch(0o777 if executable else 0o666, exist_ok=False)
            partial.write_bytes(data)
            if target.exists():
                partial.chmod(target.stat().st_mode)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise HelmidemError(f"cannot write {path}: {error.strerror}") from None
