"""The repository as it was at a revision, laid out so that every relative path means there what it means here."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.ci import config_file, read_files
from helmidem.ci.config import Config
from helmidem.ci.request import Request
from helmidem.model.options import Options
from helmidem.model.release import Release
from helmidem.support import values, yamlio
from helmidem.support.boundary import repository_root
from helmidem.support.errors import HelmidemError
from helmidem.tools import git


class OldCheckout:
    """A copy of the revision. Neither the working tree nor the repository is written to."""

    def __init__(self, revision: str, paths: Sequence[str], session: Session) -> None:
        self._here, self._session = Path.cwd(), session
        self._root = _repository_of(paths)
        with chdir(self._root):
            self.difference = git.difference_from(revision)
        self._mirror = session.helm.new_folder().resolve()
        copy = self._copy_of(self._root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        git.at_revision(self._root, self.difference.commit, session.helm.new_folder()).rename(copy)
        # The readers ask the repository for its remotes, and for the tags that a source is pinned to.
        (copy / ".git").write_text(f"gitdir: {git.folder_of(self._root)}\n", errors="surrogateescape")
        self._copy_of(self._here).mkdir(parents=True, exist_ok=True)

    def _copy_of(self, path: str | Path) -> Path:
        full = self._full(path)
        return self._mirror / full.relative_to(full.anchor)

    def _full(self, path: str | Path) -> Path:
        full = Path(os.path.normpath(self._here / path))
        return full if full.is_relative_to(self._root) else full.resolve()

    def _holds(self, path: str | Path) -> bool:
        return self._full(path).is_relative_to(self._root) and os.path.lexists(self._copy_of(path))

    def _name_of(self, path: str | Path) -> str:
        return os.path.relpath(self._full(path), self._here)

    @contextmanager
    def entered(self) -> Iterator[None]:
        with chdir(self._copy_of(self._here)):
            yield

    def add_ignored_files(self, releases: Iterable[Release]) -> None:
        """Copy in what the releases read and git ignores: a values file, or a dependency that Helm has downloaded."""
        changed = {*self.difference.tracked, *self.difference.untracked}
        for release in releases:
            files = [*map(Path, read_files.inputs_of(release)), *self._same_dependencies(release)]
            for file in map(self._full, files):
                copy = self._copy_of(file)
                is_ignored = file.is_relative_to(self._root) and file not in changed and not os.path.lexists(copy)
                if is_ignored and file.is_file() and copy.resolve().is_relative_to(self._mirror):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(self._session.boundary.follow(file), copy)

    def _same_dependencies(self, release: Release) -> Iterator[Path]:
        """The archives in charts/ that the old chart asks for too. One that was packed from a folder may differ."""
        if not (release.path and self._holds(release.path) and Path(release.path, "charts").is_dir()):
            return
        old, new = _dependencies(self._copy_of(release.path)), _dependencies(Path(release.path))
        for name, entries in new.items():
            if old.get(name) == entries and not any(url.startswith("file://") for _, url in entries):
                archives = Path(release.path, "charts").glob("*.tgz")
                yield from (archive for archive in archives if archive.name.startswith(f"{name}-"))

    def request_like(self, request: Request, options: Options) -> Request | None:
        """The same request of the old side, or None if none of its paths was there. Call it while it is entered."""
        is_local = {path: os.path.lexists(self._here / path) or self._holds(path) for path in request.paths}
        paths = [self._name_of(path) if is_local[path] else path for path in request.paths]
        paths = [old for old, path in zip(paths, request.paths, strict=True) if self._holds(path) or not is_local[path]]
        if request.paths and not paths:
            return None
        return Request(self._config_like(request.config, options), paths, find_helm=request.find_helm)

    def _config_like(self, config: Config, options: Options) -> Config:
        """The old configuration says how a chart was deployed. The new one says what to leave out."""
        old = config
        if config.file and self._holds(config.file):
            old = config_file.load(self._name_of(config.file), trust=options.trust, untrusted=options.untrusted)
        paths = tuple(path for path in dict.fromkeys([*old.paths, *config.paths]) if os.path.lexists(path))
        return replace(old, paths=paths, exclude=config.exclude, skip=())

    def options_like(self, options: Options) -> Options:
        """The same flags, with the old side's files. A file that is not in git serves both sides."""

        def old_name(file: str) -> str:
            if self._holds(file):
                return self._name_of(file)
            return file if "://" in file else str(self._here / file)

        def old_pair(pair: str) -> str:
            files = values.files_in(pair)
            return f"{pair.partition('=')[0]}={values.escaped(old_name(files[0]))}" if len(files) == 1 else pair

        named = [name for argument in options.values for name in _names_in(os.fspath(argument))]
        is_new = {name: self._full(name) in self.difference.tracked and not self._holds(name) for name in named}
        return replace(
            options,
            values=[old_name(name) for name in named if not is_new[name]],
            set_file=[old_pair(pair) for argument in options.set_file for pair in values.pairs_in(argument)],
            helm=self._session.helm.program,
            keep=options.keep and str(self._here / options.keep),
        )


def _names_in(argument: str) -> list[str]:
    return [argument] if os.path.lexists(argument) else argument.split(",")


def _repository_of(paths: Sequence[str]) -> Path:
    local = [Path(path).resolve() for path in paths if os.path.lexists(path)] or [Path.cwd()]
    roots = set(map(repository_root, local))
    if len(roots) > 1:
        raise HelmidemError("preview compares one git repository with its past; name paths in one of them")
    if not (root := roots.pop()):
        raise HelmidemError(f"preview reads the old side from git, and {local[0]} is in no git repository")
    return root


def _dependencies(chart: Path) -> dict[str, list[tuple[str, str]]]:
    """The version and the repository of each dependency, as the chart and its lock file give them."""
    found: dict[str, list[tuple[str, str]]] = {}
    for name in ("Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock"):
        try:
            listed = values.dig(yamlio.load((chart / name).read_bytes()), "dependencies")
        except (HelmidemError, OSError):
            continue
        for entry in listed if isinstance(listed, list) else ():
            wanted, version, url = (str(values.dig(entry, key)) for key in ("name", "version", "repository"))
            found.setdefault(wanted, []).append((version, url))
    return found
