"""Finds the local files behind a Flux `sourceRef`: a checkout, a published folder, or a generated artifact."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.inputs.files import globs
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.flux_kustomization import revision_of
from helmidem.inputs.objects.source_files import Artifact, SourceFiles, path_after_alias
from helmidem.inputs.objects.source_ignore import SourceIgnore
from helmidem.inputs.sources.checkouts import Checkouts, path_in_repository
from helmidem.inputs.sources.published import PublishedFolders
from helmidem.model.options import Mirror
from helmidem.support import values
from helmidem.support.logins import without_login

_KINDS = ("GitRepository", "OCIRepository", "Bucket", "HelmChart", "ArtifactGenerator")
_BOOTSTRAPPED = "flux-system"  # as `flux bootstrap` and the Flux operator name the repository itself
_CAPTURE = re.compile(r"\{(\w+)\}")  # in a `pathPattern`, and in the artifacts that are made for it


class LocalSource(NamedTuple):
    """The files of a source, and the path at which they start."""

    files: SourceFiles
    root: Path
    read_from: tuple[Path, ...]  # the files that define the source

    def place_of(self, path: str) -> Path:
        if isinstance(self.files, Artifact):
            return self.files.follow(self.root / path.lstrip("/"))
        return path_in_repository(self.root, self.root, path)


class FluxSources:
    """The sources among some files, as they are written. Nothing is built to find one."""

    def __init__(
        self, files: Sequence[Path], file_cache: FileCache, checkouts: Checkouts, mirrors: Sequence[Mirror]
    ) -> None:
        self._files, self._file_cache, self._checkouts = files, file_cache, checkouts
        self._published = PublishedFolders(files, file_cache, checkouts, mirrors)
        self._files_under = cache(partial(SourceIgnore, file_cache=file_cache))
        self._artifacts: dict[tuple[DeployerObject, str], Artifact | None] = {}

    def local(self, reference: YamlNode, owner: DeployerObject, path: str) -> LocalSource | None:
        """Return the files that a reference leads to, if they are here. `path` is one that they should hold."""
        if reference["kind"].text == "ExternalArtifact":
            artifact = self.artifact(reference, owner, path)
            return LocalSource(artifact, artifact.root, artifact.generator.read_from) if artifact else None
        source = self.find(reference, owner)
        root = self._root_of(reference, source, path, owner.root.file)
        if not root:
            return None
        return LocalSource(self._files_under(root, source), root, source.read_from if source else ())

    def described(self, reference: YamlNode, owner: DeployerObject) -> str:
        source = self.find(reference, owner)
        url = without_login(source.spec["url"].text) if source else ""
        return url or f"{reference['kind'].text} {reference['name'].text}"

    def find(self, reference: YamlNode, owner: DeployerObject) -> DeployerObject | None:
        named = self._by_name.get((reference["kind"].text, reference["name"].text), ())
        return next(iter(self._nearest_first(named, reference, owner)), None)

    def artifact(self, reference: YamlNode, owner: DeployerObject, path: str = ".") -> Artifact | None:
        """Return the ExternalArtifact that a reference names, if an ArtifactGenerator among the files makes it."""
        name = reference["name"].text
        generators = [*self._by_name.get(("ExternalArtifact", name), ()), *self._by_name.get(("pathPattern", ""), ())]
        for generator in self._nearest_first(generators, reference, owner):
            if (generator, name) not in self._artifacts:
                self._artifacts[generator, name] = None  # this ends a circle of artifacts
                try:
                    self._artifacts[generator, name] = self._generated(generator, name, path)
                except Exception:
                    del self._artifacts[generator, name]
                    raise
            if artifact := self._artifacts[generator, name]:
                return artifact
        return None

    def _nearest_first(
        self, sources: Sequence[DeployerObject], reference: YamlNode, owner: DeployerObject
    ) -> list[DeployerObject]:
        """Each cluster may have a source of that name. A kustomization may yet change its namespace."""
        home = self._checkouts.revisions.in_working_tree(owner.root.file).resolve()
        namespace = reference["namespace"].text or owner.namespace

        def nearness(source: DeployerObject) -> tuple[bool, int]:
            return source.namespace in (namespace, ""), len(os.path.commonpath([home, source.root.file.resolve()]))

        return sorted(sources, key=nearness, reverse=True)

    @cached_property
    def _by_name(self) -> dict[tuple[str, str], list[DeployerObject]]:
        sources = defaultdict(list)
        for source in (found for file in self._files for found in self._file_cache.documents(file, _KINDS)):
            sources[source.kind, source.name].append(source)
            if values.dig(source.root.value, "spec", "pathPattern"):
                sources["pathPattern", ""].append(source)
            for name in artifact_names(source):
                sources["ExternalArtifact", name].append(source)
        return sources

    def _root_of(self, reference: YamlNode, source: DeployerObject | None, path: str, near: Path) -> Path | None:
        kind, is_own = reference["kind"].text, reference["name"].text == _BOOTSTRAPPED
        url = source.spec["url"].text if source else ""
        if kind == "HelmChart":
            return None
        if kind == "GitRepository" and (is_own or source):
            root = self._checkouts.local_root(
                None if is_own else url, revision_of(source) if source else "", path, near
            )
            if root or not is_own:
                return root
        if kind == "OCIRepository" and url and (root := self._published.root_of(url, path, near)):
            return root
        # An artifact is pushed from some folder of the repository, and paths start there.
        root = self._checkouts.folder_holding(path, near)
        folder = root and path_in_repository(root, root, path)
        # Every artifact has a ".", and only a cluster's first Kustomization applies the folder that it lies in.
        is_chance = folder and near.resolve().is_relative_to(folder.resolve()) and (folder == root or not is_own)
        return None if is_chance else root

    def _generated(self, generator: DeployerObject, name: str, path: str) -> Artifact | None:
        for captures in self._captures(generator):
            for made in generator.spec["artifacts"].items:
                if _filled(made["name"].text, captures).lower() == name:
                    artifact = Artifact(self._file_cache.boundary, name, generator)
                    for rule in made["copy"].items:
                        self._copy(replace(rule, value=_filled(rule.map, captures)), artifact, path)
                    return artifact
        return None

    def _copy(self, rule: YamlNode, artifact: Artifact, path: str) -> None:
        """Apply a rule. One that copies a whole source names no folder by which to know it, so `path` serves."""
        reference, pattern = _aliased(rule["from"], artifact.generator), path_after_alias(rule["from"])
        start = globs.fixed_start(pattern) if globs.is_glob(pattern) else pattern
        source = self.local(
            reference,
            artifact.generator,
            start or os.path.relpath(path.lstrip("/") or ".", path_after_alias(rule["to"]) or "."),
        )
        if source and rule["strategy"].text in ("", "Overwrite", "Merge") and "${" not in pattern + rule["to"].text:
            source.place_of(start)  # refuses a path that leads out of the source
            artifact.copy(rule, source.files, source.root)
            artifact.not_copied += source.files.not_copied if isinstance(source.files, Artifact) else []
        else:
            artifact.not_copied.append((rule, self.find(reference, artifact.generator)))

    def _captures(self, generator: DeployerObject) -> list[dict[str, str]]:
        """Return the captures of each folder that the `pathPattern` matches. With no pattern there is one empty set."""
        pattern = generator.spec["pathPattern"]
        if not pattern:
            return [{}]
        path = path_after_alias(pattern)
        source = self.local(_aliased(pattern, generator), generator, globs.fixed_start(path) or ".")
        return list(_matches(source.files, source.root, Path(path).parts, {})) if source else []


def artifact_names(generator: DeployerObject) -> list[str]:
    """Return the names of the artifacts that an ArtifactGenerator lists. Any other object has none."""
    artifacts = values.dig(generator.root.value, "spec", "artifacts")
    return [str(values.dig(artifact, "name")) for artifact in artifacts] if isinstance(artifacts, list) else []


def _aliased(address: YamlNode, generator: DeployerObject) -> YamlNode:
    """Return the entry of `sources` that an `@alias/path` starts with."""
    alias = address.required.partition("/")[0].removeprefix("@")
    for source in generator.spec["sources"].items:
        if source["alias"].text == alias:
            return source
    raise address.fault(f"starts with @{alias}, which is no alias in spec.sources")


def _matches(files: SourceFiles, folder: Path, steps: Sequence[str], found: dict[str, str]) -> Iterator[dict[str, str]]:
    if not steps:
        yield found
        return
    pieces = _CAPTURE.split(steps[0])  # text and the names of captures, in turn
    pattern = "(.+)".join(re.escape(text).replace(r"\*", ".*") for text in pieces[::2])
    for entry in filter(files.is_dir, files.entries(folder)):
        if match := re.fullmatch(pattern, entry.name):
            yield from _matches(files, entry, steps[1:], found | dict(zip(pieces[1::2], match.groups(), strict=True)))


def _filled(setting: Any, captures: dict[str, str]) -> Any:
    if isinstance(setting, dict):
        return {key: _filled(child, captures) for key, child in setting.items()}
    return _CAPTURE.sub(lambda tag: captures.get(tag[1], tag[0]), setting) if isinstance(setting, str) else setting
