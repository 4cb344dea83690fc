"""The files that a kustomization's paths lead to: those on disk, or those of an artifact that Flux puts together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from helmidem.inputs.files import globs, paths
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.support.boundary import Boundary


class SourceFiles:
    """The files on disk."""

    def __init__(self, boundary: Boundary) -> None:
        self.boundary = boundary
        self.read_from: set[Path] = set()  # the files that have so far decided which others it has

    def ignores(self, file: Path) -> bool:
        """Tell whether a file on disk is left out."""
        return False

    def follow(self, path: Path) -> Path:
        """Return the path as reports show it, once it is known that it may be opened."""
        return self.boundary.follow(paths.normal(path))

    def is_dir(self, path: Path) -> bool:
        return path.is_dir()

    def parts_at(self, path: Path) -> Sequence[Path]:
        """Return the user's file that stands at a path, followed by any that are merged into it. Empty if none does."""
        return [path] if path.is_file() and not self.ignores(path) else []

    def entries(self, folder: Path) -> list[Path]:
        listed = sorted(self.follow(folder).iterdir())
        return [
            entry for entry in listed if self.boundary.admits(entry) and (entry.is_dir() or not self.ignores(entry))
        ]

    def files_under(self, folder: Path) -> Iterator[Path]:
        for entry in self.entries(folder):
            if not self.is_dir(entry):
                yield entry
            elif not entry.is_symlink():
                yield from self.files_under(entry)


class Artifact(SourceFiles):
    """What the `copy` rules of an ArtifactGenerator make. Its paths start at `root`, and are on no disk."""

    def __init__(self, boundary: Boundary, name: str, generator: DeployerObject) -> None:
        super().__init__(boundary)
        self.root, self.generator = Path(f"@{name}"), generator
        self.not_copied: list[tuple[YamlNode, DeployerObject | None]] = []  # rules, each with the source that it needs
        self.merged_into_nothing: set[Path] = set()  # or into a file of a source that is not here
        self._parts: dict[Path, list[Path]] = {}
        self._entries: dict[Path, set[Path]] = defaultdict(set)

    def follow(self, path: Path) -> Path:
        return paths.normal(path)

    def is_dir(self, path: Path) -> bool:
        return path in self._entries

    def parts_at(self, path: Path) -> Sequence[Path]:
        return self._parts.get(path, [])

    def entries(self, folder: Path) -> list[Path]:
        return sorted(self._entries.get(folder, ()))

    def copy(self, rule: YamlNode, source: SourceFiles, root: Path) -> None:
        """Apply a rule whose source starts at `root`. It works as source-watcher's does, which is much like `cp -r`."""
        pattern, to = path_after_alias(rule["from"]), path_after_alias(rule["to"])
        start = globs.fixed_start(pattern) if globs.is_glob(pattern) else pattern
        origin, destination = source.follow(root / start), paths.normal(self.root / to)
        is_file = bool(source.parts_at(origin))
        if not (is_file or source.is_dir(origin)):
            raise rule["from"].fault(f"names {origin}, which does not exist")
        for file in [origin] if is_file else source.files_under(origin):
            below = PurePosixPath(file.relative_to(origin))
            name = start / below
            if is_file:
                place = destination / name.name if to.endswith("/") or self.is_dir(destination) else destination
            elif not globs.is_glob(pattern):
                place = destination / PurePosixPath(pattern).name / below
            elif pattern == f"{start}**":
                place = destination / below
            elif any(globs.glob_matches(pattern, str(matched)) for matched in (name, *name.parents[:-1])):
                place = destination / name
            else:
                continue
            if not any(_is_excluded(name, below, excluded) for excluded in rule["exclude"].texts):
                merges = rule["strategy"].text == "Merge" and (is_file or globs.is_glob(pattern))
                self._put(place, source.parts_at(file), merges=merges)

    def _put(self, place: Path, parts: Sequence[Path], *, merges: bool) -> None:
        if not merges:
            self.merged_into_nothing.discard(place)
        elif place not in self._parts:
            self.merged_into_nothing.add(place)
        self._parts[place] = [*(self.parts_at(place) if merges else ()), *parts]
        for entry in (place, *place.parents[:-2]):
            self._entries[entry.parent].add(entry)


def path_after_alias(address: YamlNode) -> str:
    """Return the path of an `@alias/path`."""
    return address.required.partition("/")[2].lstrip("/")


def _is_excluded(name: PurePosixPath, below_start: PurePosixPath, pattern: str) -> bool:
    candidates = [name, below_start] if "/" in pattern else [PurePosixPath(name.name)]
    return any(globs.glob_matches(pattern, str(candidate)) for candidate in candidates)
