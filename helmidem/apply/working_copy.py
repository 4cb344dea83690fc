"""A private copy of the user's files, in which edits are tried."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import chdir, contextmanager
from itertools import islice
from pathlib import Path

from helmidem.inputs.unchecked.hidden import FOLDERS_OF_TOOLS
from helmidem.support import limits
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError

MOST_FILES = 100_000


class WorkingCopy:
    """Each file stands under `root` at its own full path, so that every relative path means what it did."""

    def __init__(self, root: Path, boundary: Boundary) -> None:
        self._boundary = boundary
        self._root = root.resolve()
        self._cwd = Path.cwd()
        self._added: set[Path] = set()
        self._add_entry(self._cwd)

    def add(self, path: str | Path) -> None:
        """A file, or a folder with all that is in it."""
        place = self._cwd / path
        for entry in [place, *_entries(place, self._boundary, lambda _: True, set())]:
            self._add_entry(entry)

    def add_searched(self, folder: str | Path, *, with_hidden: bool = False) -> list[Path] | None:
        """Copy what a search of the folder may read. Returns its hidden entries, or None if it has too many files."""
        wanted = _may_be_read if with_hidden else _is_searched
        entries = list(islice(_entries(self._cwd / folder, self._boundary, wanted, set()), MOST_FILES + 1))
        if len(entries) > MOST_FILES:
            return None
        for entry in [self._cwd / folder, *entries]:
            self._add_entry(entry)
        return [entry for entry in entries if entry.name.startswith(".")]

    def write(self, file: str, content: bytes) -> None:
        place = self._mirror((self._cwd / file).resolve())
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_bytes(content)

    def place_of(self, path: str) -> str:
        """The full path of a file's copy."""
        return str(self._mirror(self._cwd / path))

    def path_to(self, path: str | os.PathLike[str]) -> str:
        """What to call a file of the user's while the copy is entered."""
        return str(self._mirror(Path(path))) if Path(path).is_absolute() else os.fspath(path)

    def as_the_users(self, text: str) -> str:
        """The text, with the user's paths in place of the copy's."""
        return text.replace(str(self._root), "")

    @contextmanager
    def entered(self) -> Iterator[None]:
        with chdir(self._mirror(self._cwd)):
            yield

    def _mirror(self, path: Path) -> Path:
        return self._root / path.relative_to(path.anchor)

    def _add_entry(self, path: Path) -> None:
        """With the folders above it. A link becomes one to the copy of its target, so no write can leave the copy."""
        if path in self._added or path == path.parent:
            return
        self._added.add(path)
        self._add_entry(path.parent)
        copy = self._mirror(Path(os.path.realpath(path.parent)) / path.name)
        if os.path.lexists(copy):
            return
        try:
            if path.is_symlink():
                target = Path(os.path.realpath(path))
                self._add_entry(target)
                copy.symlink_to(self._mirror(target))
            elif path.is_dir():
                copy.mkdir()
                if (path / ".git").exists():  # readers tell a checkout by it, and only read it
                    (copy / ".git").symlink_to(path / ".git")
            elif path.is_file() and os.access(path, os.R_OK):
                copy.touch(path.stat().st_mode & 0o700 | 0o600)
                shutil.copyfile(path, copy)
        except OSError as error:
            raise HelmidemError(f"cannot copy {path} to a temporary folder: {error.strerror}") from None


def _entries(folder: Path, boundary: Boundary, wanted: Callable[[Path], bool], seen: set[Path]) -> Iterator[Path]:
    """All that is `wanted` below a folder, and all of each chart there."""
    if not folder.is_dir() or folder.resolve() in seen:
        return
    seen.add(folder.resolve())
    wanted = (lambda _: True) if (folder / "Chart.yaml").is_file() else wanted
    for entry in _listing(folder):
        if entry.is_symlink() and boundary.admits(folder) and not boundary.admits(entry):
            continue
        if wanted(entry):
            yield entry
            yield from _entries(entry, boundary, wanted, seen)


def _listing(folder: Path) -> Iterable[Path]:
    return [entry for entry in folder.iterdir() if entry.name != ".git"] if os.access(folder, os.R_OK | os.X_OK) else []


def _is_searched(entry: Path) -> bool:
    return _may_be_read(entry) and not (entry.name.startswith(".") and entry.is_dir())


def _may_be_read(entry: Path) -> bool:
    if entry.is_dir():
        return not FOLDERS_OF_TOOLS.fullmatch(entry.name) and entry.name != "__pycache__"
    return entry.is_file() and entry.stat().st_size <= 8 * limits.MIB
