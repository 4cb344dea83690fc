"""Finds the folder of this repository that is published as an OCI artifact."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from helmidem.chart.mirrors import mirrored
from helmidem.inputs.files import paths
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.sources.checkouts import Checkouts
from helmidem.model.options import Mirror
from helmidem.model.release import Remote

_PIPELINES = (".github/**/*.y*ml", ".forgejo/**/*.y*ml", ".gitea/**/*.y*ml", ".gitlab-ci.yml", ".taskfiles/**/*.y*ml")
_VARIABLE = re.compile(r"\$?\{\{.*?\}\}|\$\(.*?\)|\$\{.*?\}|\$\w+")
_PUSH = re.compile(r"flux push artifact\s(?:.|\n\s*(?=--|oci:|\*))*")


class PublishedFolders:
    """What the repository tells of where its artifacts are pushed from."""

    def __init__(
        self, files: Sequence[Path], file_cache: FileCache, checkouts: Checkouts, mirrors: Sequence[Mirror]
    ) -> None:
        self._files, self._file_cache, self._checkouts, self._mirrors = files, file_cache, checkouts, mirrors
        self._pushes: dict[Path, list[tuple[str, str]]] = {}

    def root_of(self, url: str, path: str, near: Path) -> Path | None:
        """Return the folder that an OCIRepository's artifact is made of. `path` is one that the artifact holds."""
        if (found := mirrored(Remote(url), self._mirrors)) and found.mirror.folder:
            return paths.like(near, found.mirror.folder / found.rest)
        *owners, name = url.rstrip("/").lower().split("/")
        is_ours = not self._checkouts.names_of(near).isdisjoint([*owners, name])
        pushed = self._pushed_from(url.rstrip("/"), near, is_ours=is_ours)
        # Every artifact has a ".", so that path is no sign that a folder of the artifact's name is meant.
        is_telling = paths.normal(Path(path.lstrip("/"))) != Path()
        namesakes = self._folders.get(name, []) if is_ours or is_telling else []
        for candidates in (pushed, namesakes):
            holding = {folder for folder in candidates if (folder / path.lstrip("/")).exists()}
            if len(holding) == 1:
                return holding.pop()
        return None

    def _pushed_from(self, url: str, near: Path, *, is_ours: bool) -> Iterator[Path]:
        """Yield the `--path` of each `flux push artifact` that may make the artifact."""
        top, name = self._checkouts.top_of(near) or Path(), url.rpartition("/")[2]
        if top not in self._pushes:
            pipelines = [file for pattern in _PIPELINES for file in self._file_cache.boundary.glob(pattern, top)]
            self._pushes[top] = [push for file in (*pipelines, *self._files) for push in self._pushes_in(file)]
        for pattern, folder in self._pushes[top]:
            if fnmatchcase(url, pattern) and (is_ours or pattern.endswith(f"/{name}")):
                yield paths.normal(top / folder.replace("*", name))

    def _pushes_in(self, file: Path) -> Iterator[tuple[str, str]]:
        """Yield the URL and the folder of each push, with `*` for what a variable holds."""
        if b"flux push artifact" not in (content := self._file_cache.read(file)):
            return
        text = _VARIABLE.sub("*", re.sub(r"""\\\r?\n|["']""", "", content.decode(errors="replace")))
        for command in _PUSH.findall(text):
            url, folder = (
                re.search(r"oci://[^\s/]*(/[^\s:]*)?", command),
                re.search(r"\s(?:--path|-f)[= ]+(\S+)", command),
            )
            if folder:
                yield url[0] if url else "*", folder[1]

    @cached_property
    def _folders(self) -> dict[str, list[Path]]:
        """The folders that hold the files, by name."""
        by_name: dict[str, list[Path]] = {}
        for folder in {folder for file in self._files for folder in file.parents}:
            by_name.setdefault(folder.name.lower(), []).append(folder)
        return by_name
