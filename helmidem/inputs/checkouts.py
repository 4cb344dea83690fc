"""Git sources, taken from the checkouts on disk. Nothing is ever cloned."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from helmidem.errors import HelmidemError
from helmidem.inputs import paths
from helmidem.logins import without_login


class LocalCopy(NamedTuple):
    """The folder that stands for a git repository, with what is in doubt about that."""

    root: Path
    notes: tuple[str, ...] = ()
    unresolved: tuple[str, ...] = ()


class _Checkout(NamedTuple):
    """A git work tree."""

    root: Path
    remotes: frozenset[str]
    branch: str


class Checkouts:
    """The checkouts that hold the paths that the user named."""

    def __init__(self, named: Iterable[Path]) -> None:
        self._known: dict[Path, _Checkout | None] = {}
        self._named = list(dict.fromkeys(filter(None, map(self._holding, named))))

    def find(self, url: str, revision: str, path: str, near: Path) -> LocalCopy:
        """The checkout of `url`, or else the one that holds the deployer's file `near`, if `path` is in it."""
        own, wanted, shown = self._holding(near), _identity(url), without_login(url)
        known = [checkout for checkout in (own, *self._named) if checkout]
        notes = []
        if revision not in ("", "HEAD", "main", "master", *(checkout.branch for checkout in known)):
            notes.append(f"{shown} was read from the working tree, not at the revision {revision}")
        if same := next((checkout for checkout in known if wanted in checkout.remotes), None):
            return LocalCopy(same.root, tuple(notes))
        # Outside git there is no telling where the repository starts.
        roots = [own.root] if own else [_like(near, folder) for folder in _folders_above(near)[:-1]]
        root = next((root for root in roots if (root / path.lstrip("/")).exists()), None)
        if not root:
            raise HelmidemError(f"{path} of {shown} is not in the local checkout; clone it and name its folder too")
        # A fork or a mirror keeps the repository's name.
        if own and own.remotes and wanted.rpartition("/")[2] not in {url.rpartition("/")[2] for url in own.remotes}:
            doubt = f"{shown} is not a remote of this checkout, whose files were used in its place"
            return LocalCopy(root, tuple(notes), (f"{doubt}; clone it and name its folder too",))
        return LocalCopy(root, (*notes, f"the local files were taken for {shown}"))

    def local_root(self, url: str | None, path: str, near: Path) -> Path | None:
        """As `find`, but None unless there is good reason to think it local. No `url` means `near`'s own."""
        try:
            found = self.find(url or "", "", path, near)
        except HelmidemError:
            return None
        is_guess = url and found.notes and paths.normal(Path(path)) == Path()  # every repository has a "."
        return None if (url and found.unresolved) or is_guess else found.root

    def folder_holding(self, path: str, near: Path) -> Path | None:
        """The nearest folder above `near`, within its checkout, from which `path` leads to a folder."""
        own = self._holding(near)
        for folder in _folders_above(near)[:-1]:
            if (folder / path.lstrip("/")).is_dir():
                return _like(near, folder)
            if own and folder == paths.normal(own.root.absolute()):
                break
        return None

    def _holding(self, path: Path) -> _Checkout | None:
        folder = path if path.is_dir() else path.parent
        if folder not in self._known:
            root = next((above for above in _folders_above(folder / "_") if (above / ".git").exists()), None)
            self._known[folder] = _read(_like(path, root)) if root else None
        return self._known[folder]


def inside(root: Path, base: Path, path: str) -> Path:
    """`path` from `base`, or from the root if it starts with a slash. Deployers read nothing outside the root."""
    place = paths.normal(root / path.lstrip("/") if path.startswith("/") else base / path)
    if not place.resolve().is_relative_to(root.resolve()):
        raise HelmidemError(f"{path} leads out of the repository")
    return place


def _folders_above(file: Path) -> list[Path]:
    return list(paths.normal(file.absolute()).parents)


def _like(example: Path, folder: Path) -> Path:
    return folder if example.is_absolute() else Path(os.path.relpath(folder))


def _read(root: Path) -> _Checkout:
    own = root / _text(root / ".git").removeprefix("gitdir: ") if (root / ".git").is_file() else root / ".git"
    config = _text(own / _text(own / "commondir") / "config")  # a linked work tree shares the main one's
    remotes = re.findall(r'(?m)^\s*\[remote ".*\n(?:\s*[^\s\[].*\n)*?\s*url\s*=\s*(\S+)', config)
    return _Checkout(root, frozenset(map(_identity, remotes)), _text(own / "HEAD").removeprefix("ref: refs/heads/"))


def _text(file: Path) -> str:
    return file.read_text(errors="replace").strip() if file.is_file() else ""


def _identity(url: str) -> str:
    """The same for a repository's HTTPS and SSH addresses."""
    bare = re.sub(r"^(\w+://)?([^/]*@)?([^/:]*)(:\d+(?=/))?[:/]*", r"\3/", url.strip().lower())
    return bare.rstrip("/").removesuffix(".git")
