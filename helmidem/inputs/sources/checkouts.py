"""Finds the checkout on disk that stands for a git source. Nothing is ever cloned."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.session import Session
from helmidem.inputs.files import paths
from helmidem.inputs.sources.revisions import DEFAULT_BRANCHES, Revisions
from helmidem.model.gap import Gap
from helmidem.support.errors import HelmidemError, MissingRevisionError
from helmidem.support.logins import without_login


class LocalCopy(NamedTuple):
    """The folder that stands for a git repository, with what is in doubt about that."""

    root: Path
    notes: tuple[str, ...] = ()
    unresolved: tuple[Gap, ...] = ()


class _Checkout(NamedTuple):
    """A git work tree."""

    root: Path
    remotes: frozenset[str]
    branch: str


class Checkouts:
    """The checkouts that hold the paths that the user named."""

    def __init__(self, named: Iterable[Path], session: Session) -> None:
        self.revisions = Revisions(session)
        self._known: dict[Path, _Checkout | None] = {}
        self._named = list(dict.fromkeys(filter(None, map(self._holding, named))))

    def find(self, url: str, revision: str, path: str, near: Path) -> LocalCopy:
        """Return the repository at `url`: its working tree for a branch, and a copy for a tag or a commit."""
        found, shown = self._working_tree(url, revision, path, near), without_login(url)
        if not found.unresolved and (pin := self.revisions.pin(found.root, revision)):
            return LocalCopy(pin.copy, (*found.notes, f"{shown} was read at the revision {pin.revision}"))
        branch, checkout = revision.removeprefix("refs/heads/"), self._holding(found.root)
        if branch in (*DEFAULT_BRANCHES, checkout and checkout.branch):
            return found
        note = f"{shown} was read from the working tree, not at the revision {branch}"
        return found._replace(notes=(note, *found.notes))

    def local_root(self, url: str | None, revision: str, path: str, near: Path) -> Path | None:
        """Return the root that `find` gives, if there is good reason to think it local. No `url` means `near`'s own."""
        try:
            found = self._working_tree(url or "", revision, path, near)
        except HelmidemError:
            return None
        is_guess = url and found.notes and paths.normal(Path(path)) == Path()  # every repository has a "."
        if (url and found.unresolved) or is_guess:
            return None
        pin = self.revisions.pin(found.root, revision)
        return pin.copy if pin else found.root

    def _working_tree(self, url: str, revision: str, path: str, near: Path) -> LocalCopy:
        """Return the checkout of `url`, or else the one that holds the deployer's file `near`, if `path` is in it."""
        near = self.revisions.in_working_tree(near)
        own, wanted, shown = self._holding(near), _identity(url), without_login(url)
        if same := next((known for known in (own, *self._named) if known and wanted in known.remotes), None):
            return LocalCopy(same.root)
        # Outside git there is no telling where the repository starts.
        roots = [own.root] if own else [paths.like(near, folder) for folder in _folders_above(near)[:-1]]
        root = next((root for root in roots if (root / path.lstrip("/")).exists()), None)
        if not root and own and self._holds_at(own.root, revision, path):
            root = own.root
        if not root:
            raise HelmidemError(f"{path} of {shown} is not in the local checkout; clone it and name its folder too")
        # A fork or a mirror keeps the repository's name.
        if own and own.remotes and wanted.rpartition("/")[2] not in {url.rpartition("/")[2] for url in own.remotes}:
            return LocalCopy(root, unresolved=(Gap("other-repository", shown),))
        return LocalCopy(root, (f"the local files were taken for {shown}",))

    def _holds_at(self, root: Path, revision: str, path: str) -> bool:
        try:
            pin = self.revisions.pin(root, revision)
        except MissingRevisionError:
            return False
        return pin is not None and (pin.copy / path.lstrip("/")).exists()

    def folder_holding(self, path: str, near: Path) -> Path | None:
        """Return the nearest folder above `near`, within its checkout, from which `path` leads to a folder."""
        near = self.revisions.in_working_tree(near)
        own = self._holding(near)
        for folder in _folders_above(near)[:-1]:
            if (folder / path.lstrip("/")).is_dir():
                return paths.like(near, folder)
            if own and folder == paths.normal(own.root.absolute()):
                break
        return None

    def top_of(self, file: Path) -> Path | None:
        own = self._holding(self.revisions.in_working_tree(file))
        return own.root if own else None

    def names_of(self, file: Path) -> set[str]:
        """Return what the repository that holds a file is called at its remotes."""
        own = self._holding(self.revisions.in_working_tree(file))
        return {url.rpartition("/")[2] for url in own.remotes} if own else set()

    def _holding(self, path: Path) -> _Checkout | None:
        folder = path if path.is_dir() else path.parent
        if folder not in self._known:
            root = next((above for above in _folders_above(folder / "_") if (above / ".git").exists()), None)
            self._known[folder] = _read(paths.like(path, root)) if root else None
        return self._known[folder]


def path_in_repository(root: Path, base: Path, path: str) -> Path:
    """Resolve `path` from `base`, or from the root if it starts with a slash.

    Deployers read nothing outside the root.
    """
    place = paths.normal(root / path.lstrip("/") if path.startswith("/") else base / path)
    if not place.resolve().is_relative_to(root.resolve()):
        raise HelmidemError(f"{path} leads out of the repository, where its deployer reads nothing; keep a copy inside")
    return place


def _folders_above(file: Path) -> list[Path]:
    return list(paths.normal(file.absolute()).parents)


def _read(root: Path) -> _Checkout:
    own = root / _text(root / ".git").removeprefix("gitdir: ") if (root / ".git").is_file() else root / ".git"
    config = _text(own / _text(own / "commondir") / "config")  # a linked work tree shares the main one's
    remotes = re.findall(r'(?m)^\s*\[remote ".*\n(?:\s*[^\s\[].*\n)*?\s*url\s*=\s*(\S+)', config)
    return _Checkout(root, frozenset(map(_identity, remotes)), _text(own / "HEAD").removeprefix("ref: refs/heads/"))


def _text(file: Path) -> str:
    return file.read_text(errors="replace").strip() if file.is_file() else ""


def _identity(url: str) -> str:
    """Normalize a git URL, so that a repository's HTTPS and SSH addresses are equal."""
    bare = re.sub(r"^(\w+://)?([^/]*@)?([^/:]*)(:\d+(?=/))?[:/]*", r"\3/", url.strip().lower())
    return bare.rstrip("/").removesuffix(".git")
