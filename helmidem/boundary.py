"""What a run may read and run. Every path, variable or program that a checked file names goes through here."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from helmidem import files
from helmidem.errors import RefusedError

PathLike = str | os.PathLike[str]
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True, kw_only=True)
class Boundary:
    """The edge of a run: the configuration's `exclude` and, for a stranger's files, the repository."""

    untrusted: bool = False
    roots: tuple[Path, ...] = ()  # with no link in them, as are `excluded`
    excluded: tuple[Path, ...] = ()

    @classmethod
    def around(
        cls, named: Iterable[PathLike] = (), *, untrusted: bool = False, exclude: Iterable[PathLike] = ()
    ) -> "Boundary":
        """For a run on the paths that the user `named`. Such a path outranks an exclusion that it lies in."""
        paths = [Path(path) for path in named]
        roots = [_root_of(path) for path in paths or [Path()]] if untrusted else []
        places = [_real(place) for place in exclude]
        real_paths = [_real(path) for path in paths] if places else []
        excluded = [place for place in places if not any(path.is_relative_to(place) for path in real_paths)]
        return cls(untrusted=untrusted, roots=tuple(dict.fromkeys(roots)), excluded=tuple(excluded))

    def excludes(self, path: PathLike) -> bool:
        """Whether a search must leave the path unopened. A checked release may still name it as its chart or values."""
        if not self.excluded:
            return False
        real = _real(path)
        return any(real.is_relative_to(place) for place in self.excluded)

    def admits(self, path: PathLike) -> bool:
        """Whether the path may be read, wherever its links lead."""
        if not self.untrusted:
            return True
        real = _real(path)
        in_repository = any(real.is_relative_to(root) for root in self.roots)
        # A CI job's checkout keeps its token in .git/config.
        return in_repository and ".git" not in map(str.lower, real.parts)

    def follow(self, path: PathLike) -> Path:
        """The same path, once it is known that it may be read. Call it before a program is given the path."""
        if not self.admits(path):
            raise RefusedError(f"{path} leads out of the repository's files, so it is not read under --untrusted")
        return Path(path)

    def follow_named(self, path: PathLike) -> None:
        """For a file that the user named. It may lie anywhere, but one in the repository may be a stranger's link."""
        folders_above = Path(os.path.abspath(path)).parents  # noqa: PTH100 (resolve() would follow that link)
        if any(_real(folder) in self.roots for folder in folders_above):
            self.follow(path)

    def follow_tree(self, path: PathLike) -> Path:
        """As `follow`, for a file or for a folder with all that is in it, since Helm and kustomize follow links."""
        waiting, seen = [self.follow(path)], set()
        while self.untrusted and waiting:
            folder = waiting.pop()
            if folder.is_dir() and _real(folder) not in seen:
                seen.add(_real(folder))
                waiting += [self.follow(entry) for entry in _listing(folder) if entry.name != ".git"]
        return Path(path)

    def read(self, path: PathLike, what: str = "file") -> bytes:
        return files.read(self.follow(path), what)

    def entries(self, folder: PathLike) -> list[Path]:
        """What a search may look at in a folder, in order of name."""
        return [entry for entry in _listing(self.follow(folder)) if self.admits(entry) and not self.excludes(entry)]

    def glob(self, pattern: str, folder: Path) -> list[Path]:
        """What a shell's pattern matches, with `**`. It does not look behind a link that may not be followed."""
        found = [folder]
        for part in Path(pattern).parts:
            if part == "**":
                found = [below for path in found for below in self._tree(path, set())]
            elif _WILDCARD.search(part):
                found = [entry for path in found for entry in self._matches(path, part)]
            else:
                found = [path / part for path in found if os.path.lexists(path / part)]
        return sorted({path for path in found if path.is_dir() or not pattern.endswith("/")}, key=str)

    def _matches(self, folder: Path, pattern: str) -> list[Path]:
        names = glob.glob(pattern, root_dir=folder) if self.admits(folder) else []  # noqa: PTH207 (skips dot files)
        return [folder / name for name in names]

    def _tree(self, path: Path, seen: set[Path]) -> Iterator[Path]:
        yield path
        if _real(path) not in seen:
            seen.add(_real(path))
            for entry in self._matches(path, "*"):
                yield from self._tree(entry, seen)

    @property
    def environment(self) -> Mapping[str, str]:
        """The variables that a file may expand. For a stranger's, none is set."""
        return {} if self.untrusted else os.environ

    def require_runnable(self, file: PathLike) -> None:
        """Call it before running a program that executes the file, or what the file names."""
        if self.excludes(file):
            raise RefusedError(f"{file} is excluded, so it is not run")
        if self.untrusted:
            raise RefusedError(f"{file} can run commands, so it is not read under --untrusted")

    def require_fetchable(self, url: str) -> None:
        """Call it before fetching values. Their text can reach the report, and their scheme can start a plugin."""
        if self.untrusted:
            raise RefusedError(f"values from a URL ({url.partition(':')[0]}://…) are not fetched under --untrusted")


def repository_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if os.path.lexists(folder / ".git")), None)


def _root_of(named: Path) -> Path:
    """The named path's repository; without git, the named folder. It may itself be a stranger's link."""
    here, path = Path.cwd(), Path(os.path.abspath(named))  # noqa: PTH100 (resolve() would follow that link)
    if (own := repository_root(here)) and path.is_relative_to(own):
        return own
    if path.is_relative_to(here) and not _real(path).is_relative_to(here):
        return here
    if root := repository_root(path):
        return _real(root)
    if path.is_dir():
        return _real(path)
    return here if path.is_relative_to(here) else _real(path.parent)


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _listing(folder: Path) -> list[Path]:
    return sorted(folder.iterdir())
