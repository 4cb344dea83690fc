"""Tells which files of a checkout Flux leaves out of a source's artifact."""

from pathlib import Path, PurePosixPath

from helmidem.inputs.files import globs, paths
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.source_files import SourceFiles

_FILE_NAME = ".sourceignore"


class SourceIgnore(SourceFiles):
    """The files under a root, without those that `.sourceignore`, `ignore` or `sparseCheckout` leaves out."""

    def __init__(self, root: Path, source: DeployerObject | None, file_cache: FileCache) -> None:
        super().__init__(file_cache.boundary)
        self._root, self._file_cache = paths.normal(root), file_cache
        self._own_rules = source.spec["ignore"].text if source else ""
        self._kept_folders = [folder.strip("/") for folder in source.spec["sparseCheckout"].texts] if source else []

    def ignores(self, file: Path) -> bool:
        """Apply the rules from the root down, and the source's own last. The last one that matches decides."""
        try:
            relative = PurePosixPath(paths.normal(file.absolute()).relative_to(paths.normal(self._root.absolute())))
        except ValueError:
            return False
        if self._kept_folders and not any(map(relative.is_relative_to, self._kept_folders)):
            return True
        texts = [(folder, self._rules_in(folder)) for folder in reversed(relative.parents)]
        is_ignored = False
        for folder, text in [*texts, (PurePosixPath(), self._own_rules)]:
            for rule in map(str.rstrip, text.splitlines()):
                if rule and not rule.startswith("#"):
                    is_ignored = _applied(rule, relative.relative_to(folder), is_ignored)
        return is_ignored

    def _rules_in(self, folder: PurePosixPath) -> str:
        file = self._root / folder / _FILE_NAME
        if content := self._file_cache.read(file):
            self.read_from.add(file)
        return content.decode(errors="replace")


def _applied(rule: str, path: PurePosixPath, is_ignored: bool) -> bool:
    """Apply one line, which is written as in .gitignore. Unlike git, Flux takes a file back from an ignored folder."""
    pattern = rule.removeprefix("!").rstrip("/")
    pattern = pattern.lstrip("/") if "/" in pattern else f"**/{pattern}"
    places = [*path.parents[:-1], *([] if rule.endswith("/") else [path])]
    return not rule.startswith("!") if any(globs.glob_matches(pattern, str(place)) for place in places) else is_ignored
