"""Works out which files are deployed together: the outermost kustomizations, and the trees of Flux Kustomizations."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.inputs.files import paths
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.flux_keys import unknown_keys
from helmidem.inputs.objects.flux_kustomization import GROUP, kustomization_for
from helmidem.inputs.objects.flux_sources import FluxSources
from helmidem.inputs.objects.overlays import Overlay
from helmidem.inputs.objects.post_build import substituted
from helmidem.inputs.objects.references import CONFIG_KINDS, ObjectsByName
from helmidem.inputs.objects.sandbox import FILE_NAMES
from helmidem.inputs.objects.source_files import Artifact, SourceFiles
from helmidem.inputs.sources.checkouts import Checkouts
from helmidem.model.gap import Gap
from helmidem.support.errors import HelmidemError
from helmidem.support.threads import parallel_map


@dataclass(frozen=True, eq=False)
class DeploymentUnit:
    """What is deployed in one piece: a plain file, or an overlay, which a Flux Kustomization may apply."""

    file: Path
    overlay: Overlay | None = None
    applier: DeployerObject | None = None  # the Flux Kustomization that applies it
    parent: DeploymentUnit | None = None  # the unit that holds that one
    cluster: str = ""
    source: SourceFiles | None = None  # what its Flux Kustomization sees

    @property
    def files(self) -> Sequence[Path]:
        return self.overlay.files if self.overlay else (self.file,)

    @property
    def place(self) -> Path:
        """What it is made from, whoever applies it."""
        return self.overlay.folder if self.overlay else self.file

    @property
    def lineage(self) -> Iterator[DeploymentUnit]:
        yield self
        if self.parent:
            yield from self.parent.lineage

    @property
    def label(self) -> str:
        if self.applier:
            return f"{paths.normal(self.applier.root.file.absolute()).parent.name}/{self.applier.name}"
        return str(self.file.parent) if self.overlay else ""


@dataclass
class Layout:
    """The units, and the Flux Kustomizations that could not be followed, each with the reason."""

    units: list[DeploymentUnit] = field(default_factory=list)
    not_followed: list[tuple[DeployerObject, Gap | Exception]] = field(default_factory=list)
    others: list[DeploymentUnit] = field(default_factory=list)  # those that the run does not need


class DeploymentUnits:
    """The units that the files make up. A file that one unit takes in is no unit of its own."""

    def __init__(self, files: Sequence[Path], file_cache: FileCache, checkouts: Checkouts, session: Session) -> None:
        self.files = [
            file for file in files if file.suffix.lower() in (".yaml", ".yml", ".json") or file.name in FILE_NAMES
        ]
        self.file_cache, self._helm = file_cache, session.helm
        self.sources = FluxSources(files, file_cache, checkouts, session.options.mirrors)
        # One path for a file, whichever link leads to it and at whichever git revision it is read.
        self.identity = cache(lambda file: checkouts.revisions.in_working_tree(file).resolve())
        self._overlays: dict[tuple[Path, int, str], Overlay] = {}

    def layout(self, is_built: Callable[[DeploymentUnit], bool] = lambda _: True) -> Layout:
        """Follow the Flux Kustomizations. Those in a unit that `is_built` denies are taken as they are written."""
        layout = Layout()
        taken_in: set[Path] = set()
        waiting = list(self._reach)
        while waiting:
            # Parents first, since they may patch their children. A cluster's first Kustomization also applies itself.
            reached = {file for unit in waiting for file in self._reach[unit] - {self.identity(unit.file)}}
            tops = [unit for unit in waiting if self.identity(unit.file) not in reached] or waiting[:1]
            for top in tops:
                if self.identity(top.file) not in taken_in:
                    tree = self._applied_from(replace(top, cluster=str(top.file)), layout, is_built)
                    taken_in.update(self.identity(file) for unit in tree for file in _taken_in_by(unit))
            done = taken_in | {self.identity(top.file) for top in tops}
            waiting = [unit for unit in waiting if self.identity(unit.file) not in done]
        sources = {self.identity(unit.place): unit.source for unit in layout.units if unit.source}
        rest = [unit for unit in self._outermost if self.identity(unit.file) not in taken_in]
        layout.units += [unit for unit in rest if not self._is_ignored(unit.file, sources)]
        return layout

    def _is_ignored(self, file: Path, sources: Mapping[Path, SourceFiles]) -> bool:
        """Tell whether a file lies in a folder that Flux applies, and is left out of that folder's source."""
        return any(sources[folder].ignores(file) for folder in self.identity(file).parents if folder in sources)

    def documents(self, unit: DeploymentUnit, kinds: Collection[str], *, built: bool = True) -> list[DeployerObject]:
        """Return a unit's objects, before any `postBuild`. Unless they are `built`, they are as they are written."""
        if not unit.overlay:
            return [replace(document, cluster=unit.cluster) for document in self.file_cache.documents(unit.file, kinds)]
        documents = unit.overlay.documents(kinds) if built else unit.overlay.as_written(kinds)
        documents = [replace(document, overlay=unit.label, cluster=unit.cluster) for document in documents]
        if not (applier := unit.applier):
            return documents
        return [
            replace(
                document.lacking(*applier.unresolved),
                applier=applier,
                read_from=document.read_from + applier.read_from,
                written_in=document.written_in + applier.written_in,
                secrets=applier.secrets,
                notes=applier.notes,
            )
            for document in documents
        ]

    def appliers_in(self, unit: DeploymentUnit, *, built: bool = False) -> list[DeployerObject]:
        """Return a unit's Flux Kustomizations."""
        return [found for found in self.documents(unit, ("Kustomization",), built=built) if found.group == GROUP]

    @cached_property
    def _outermost(self) -> list[DeploymentUnit]:
        units, taken_in = [], set()
        for file in self.files:
            if file.name not in FILE_NAMES or GROUP.encode() + b"/" in self._head(file):
                units.append(DeploymentUnit(file))
            elif self.identity(file) not in taken_in:
                try:
                    overlay = Overlay(self.file_cache.first_node(file), file.parent, self.file_cache, self._helm)
                except HelmidemError as error:
                    self.file_cache.broken[file] = error
                    continue
                if DeployerObject(overlay.sandbox.layers[0].source).kind == "Component":
                    overlay.sandbox.is_whole = False  # what it patches is in the kustomizations that use it
                units.append(DeploymentUnit(file, overlay))
                taken_in |= set(map(self.identity, overlay.files)) - {self.identity(file)}
        return [unit for unit in units if self.identity(unit.file) not in taken_in]

    def _head(self, file: Path) -> bytes:
        """Return a file's `apiVersion` line, which tells a Flux Kustomization from a kustomization of kustomize."""
        return next((line for line in self.file_cache.read(file).splitlines() if line.startswith(b"apiVersion")), b"")

    @cached_property
    def _reach(self) -> dict[DeploymentUnit, set[Path]]:
        """For each outermost unit with Flux Kustomizations, the files that they seem to apply. It decides the order."""
        reach = {}
        for unit in self._outermost:
            if appliers := self.appliers_in(unit):
                children = [child for applier in appliers for child in self._applied_by(applier, unit, Layout())]
                reach[unit] = {self.identity(file) for child in children for file in _taken_in_by(child)}
        return reach

    def _applied_from(
        self, top: DeploymentUnit, layout: Layout, is_built: Callable[[DeploymentUnit], bool]
    ) -> list[DeploymentUnit]:
        """Add to the layout all that a unit leads to, and return that."""
        first = len(layout.units)
        seen: set[tuple[Path, str, str]] = set()
        level = [top]
        while level := list(filter(self.appliers_in, level)):
            parallel_map(lambda unit: unit.overlay and unit.overlay.built, list(filter(is_built, level)))
            appliers = [(unit, found) for unit in level for found in self.appliers_in(unit, built=is_built(unit))]
            if any("${" in applier.text and applier.applier for _, applier in appliers):
                holders = self._holders(list(filter(is_built, layout.units)))
                appliers = [(parent, substituted(applier, holders)) for parent, applier in appliers]
            level = []
            for parent, applier in appliers:
                if (identity := (self.identity(applier.root.file), applier.namespace, applier.name)) not in seen:
                    seen.add(identity)
                    level += self._applied_by(applier, parent, layout)
            layout.units += level
        return layout.units[first:]

    def _holders(self, units: Sequence[DeploymentUnit]) -> ObjectsByName:
        """Return the ConfigMaps and Secrets of the units met so far, and the others as they are written."""
        built = [found for unit in units for found in self.documents(unit, CONFIG_KINDS)]
        names = {(found.kind, found.name) for found in built}
        written = [found for file in self.files for found in self.file_cache.documents(file, CONFIG_KINDS)]
        return ObjectsByName(built + [found for found in written if (found.kind, found.name) not in names])

    def _applied_by(self, applier: DeployerObject, parent: DeploymentUnit, layout: Layout) -> list[DeploymentUnit]:
        """Return the unit that a Flux Kustomization applies, if it is here. What is not is noted in the layout."""
        try:
            reference, path = applier.spec["sourceRef"], applier.spec["path"].text or "./"
            source = self.sources.local(reference, applier, path)
            lacks_files = bool(source and isinstance(source.files, Artifact) and source.files.not_copied)
            if lacks_files or not source:
                gap = Gap(
                    "remote-kustomization", applier.name, f"{path} of {self.sources.described(reference, applier)}"
                )
                layout.not_followed.append((applier, gap))
            if not source or (lacks_files and not source.files.is_dir(source.place_of(path))):
                return []
            key = (applier.root.file, applier.root.line, json.dumps([applier.namespace, applier.spec.value]))
            if key not in self._overlays:
                folder = source.place_of(path)
                spec = kustomization_for(applier, folder, source.files, self.file_cache)
                self._overlays[key] = Overlay(spec, folder, self.file_cache, self._helm, source.files)
            unknown = [
                gap
                for found in (applier, self.sources.find(reference, applier))
                if found
                for gap in unknown_keys(found)
            ]
        except Exception as error:
            layout.not_followed.append((applier, error))
            return []
        read_from = (*applier.read_from, *source.read_from, *sorted(source.files.read_from))
        applier, overlay = replace(applier, read_from=read_from).lacking(*unknown), self._overlays[key]
        return [DeploymentUnit(overlay.file, overlay, applier, parent, parent.cluster, source.files)]


def _taken_in_by(unit: DeploymentUnit) -> list[Path]:
    """Return the files that a unit deploys. The file of the Flux Kustomization that stands for its list is not one."""
    is_listed = unit.applier is None or unit.file != unit.applier.root.file
    if is_listed or (unit.overlay and unit.file in unit.overlay.sandbox.files.values()):
        return list(unit.files)
    return [file for file in unit.files if file != unit.file]
