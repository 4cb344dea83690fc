"""Decides what a run may read and run. Every path, variable or program that a checked file names goes through here."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from wcmatch import glob

from helmidem.support import files
from helmidem.support.errors import HelmidemError, RefusedError

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Boundary:
    """The edge of a run: the repository, unless the user trusts its files, less the configuration's `exclude`."""

    trust: bool = False  # the files may lead anywhere, expand variables and run commands
    untrusted: bool = False  # stricter than the default: not even a helmfile that the user names is run
    # These three hold no links.
    roots: tuple[Path, ...] = ()
    named: tuple[Path, ...] = ()
    excluded: tuple[Path, ...] = ()

    @classmethod
    def around(
        cls,
        named: Iterable[PathLike] = (),
        *,
        trust: bool = False,
        untrusted: bool = False,
        exclude: Iterable[PathLike] = (),
    ) -> "Boundary":
        """Return the boundary for the paths that the user `named`.

        Such a path outranks an exclusion that it lies in.
        """
        if trust and untrusted:
            raise HelmidemError("pass --trust or --untrusted, not both")
        paths = [Path(path) for path in named]
        roots = tuple(dict.fromkeys(_root_of(path, untrusted) for path in paths or [Path()]))
        real_paths = tuple(map(_real, paths))
        excluded = [
            place for place in map(_real, exclude) if not any(path.is_relative_to(place) for path in real_paths)
        ]
        return cls(trust=trust, untrusted=untrusted, roots=roots, named=real_paths, excluded=tuple(excluded))

    def with_root(self, folder: PathLike) -> "Boundary":
        """Return the same boundary, with one more folder inside it."""
        return replace(self, roots=(*self.roots, _real(folder)))

    @property
    def how_to_allow(self) -> str:
        """Return the end of each refusal: what the user can do about it."""
        return f"if you trust these files, pass --trust{' in place of --untrusted' if self.untrusted else ''}"

    def excludes(self, path: PathLike) -> bool:
        """Tell whether a search must leave the path unopened.

        A checked release may still name it as its chart or values.
        """
        if not self.excluded:
            return False
        real = _real(path)
        return any(real.is_relative_to(place) for place in self.excluded)

    def admits(self, path: PathLike) -> bool:
        """Tell whether the path may be read or written, wherever its links lead."""
        if self.trust:
            return True
        real = _real(path)
        # A CI job's checkout keeps its token in .git/config.
        return any(
            real.is_relative_to(root) and ".git" not in map(str.lower, real.parts[len(root.parts) :])
            for root in self.roots
        )

    def follow(self, path: PathLike) -> Path:
        """Return the same path, once it is known that it may be opened. Call it before a program is given the path."""
        if not self.admits(path):
            raise RefusedError(f"{path} leads out of the repository's files, so it is not opened; {self.how_to_allow}")
        return Path(path)

    def follow_named(self, path: PathLike) -> None:
        """Check a file that the user named. It may lie anywhere, but a link in the repository may be a stranger's."""
        for step in (Path(path), *Path(path).parents):
            if os.path.islink(step) and self.admits(step.parent):  # noqa: PTH114 (never raises)
                self.follow(step)

    def read(self, path: PathLike, what: str = "file") -> bytes:
        return files.read(self.follow(path), what)

    def entries(self, folder: PathLike) -> list[Path]:
        """Return what a search may look at in a folder, in order of name."""
        listed = sorted(self.follow(folder).iterdir())
        return [entry for entry in listed if self.admits(entry) and not self.excludes(entry)]

    def glob(self, pattern: str, folder: Path) -> list[Path]:
        """Return what a shell's pattern matches, with `**`. Nothing behind a link that may not be followed is given."""
        found = {folder / name for name in glob.glob(pattern, flags=glob.GLOBSTAR, root_dir=folder)}
        if pattern.strip("/") == "**":
            found.add(folder)
        return sorted((path for path in found if self.admits(path) or self.admits(path.parent)), key=str)

    @property
    def environment(self) -> Mapping[str, str]:
        """Return the variables that a file may expand."""
        return os.environ if self.trust else {}

    def withholds(self, variable: str) -> bool:
        """Tell whether the variable is set, and is kept from the files."""
        return variable in os.environ and not self.trust

    def require_runnable(self, file: PathLike) -> None:
        """Call it before running a program that executes the file, or what the file names."""
        if self.excludes(file):
            raise RefusedError(f"{file} is excluded, so it is not run")
        if self.untrusted:
            raise RefusedError(f"{file} can run commands, so it is not read; if you trust it, leave out --untrusted")
        if not (self.trust or _real(file) in self.named):
            raise RefusedError(
                f"{file} can run commands, so it is not read; if you trust it, name it on the command line "
                "or pass --trust"
            )

    def require_fetchable(self, url: str) -> None:
        """Call it before fetching values. Their text can reach the report, and their scheme can start a plugin."""
        if not self.trust:
            raise RefusedError(f"values from a URL ({url.partition(':')[0]}://…) are not fetched; {self.how_to_allow}")


UNRESTRICTED = Boundary(trust=True)  # for helmidem's own files


def repository_root(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if os.path.lexists(folder / ".git")), None)


def _root_of(named: Path, untrusted: bool) -> Path:
    """Return the named path's repository; without git, its chart or its folder. It may itself be a stranger's link."""
    here, path = Path.cwd(), Path(os.path.abspath(named))  # noqa: PTH100 (resolve() would follow that link)
    if (own := repository_root(here)) and path.is_relative_to(own):
        return own
    if untrusted and path.is_relative_to(here) and not _real(path).is_relative_to(here):
        return here
    if root := repository_root(path):
        return _real(root)
    path = _real(path)
    if root := repository_root(path):
        return root
    if charts := [folder for folder in path.parents if os.path.lexists(folder / "Chart.yaml")]:
        return charts[-1]
    if os.path.isdir(path):  # noqa: PTH112 (never raises)
        return path
    return here if path.is_relative_to(here) else path.parent


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))
