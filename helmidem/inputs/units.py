"""Which files are deployed together: the outermost kustomizations, and the trees of Flux Kustomizations."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from helmidem import values
from helmidem.errors import HelmidemError
from helmidem.helm.program import Helm
from helmidem.inputs import flux_kustomization
from helmidem.inputs.checkouts import Checkouts
from helmidem.inputs.documents import DeployerObject, Shelf
from helmidem.inputs.flux_objects import HOLDERS, Objects, substituted
from helmidem.inputs.kustomize import FILE_NAMES, Overlay
from helmidem.model.release import PassedOver
from helmidem.threads import parallel_map

_SOURCES = ("GitRepository", "OCIRepository", "Bucket")


@dataclass(frozen=True, eq=False)
class Unit:
    """What is deployed in one piece: a plain file, or an overlay, which a Flux Kustomization may apply."""

    file: Path
    overlay: Overlay | None = None
    appliers: tuple[DeployerObject, ...] = ()  # the Flux Kustomizations that lead to it, the outermost first
    cluster: str = ""

    @property
    def files(self) -> Sequence[Path]:
        return self.overlay.files if self.overlay else (self.file,)

    @property
    def label(self) -> str:
        if self.appliers:
            return f"{self.appliers[-1].root.file.parent.name}/{self.appliers[-1].name}"
        return str(self.file.parent) if self.overlay else ""


class Layout:
    """The units that the files make up. A file that one unit takes in is no unit of its own."""

    def __init__(self, files: Sequence[Path], shelf: Shelf, checkouts: Checkouts, helm: Helm) -> None:
        self._files = [
            file for file in files if file.suffix.lower() in (".yaml", ".yml", ".json") or file.name in FILE_NAMES
        ]
        self.shelf, self._checkouts, self._helm = shelf, checkouts, helm
        self.passed_over: list[PassedOver] = []
        self.failures: list[tuple[Path, Exception]] = []

    @cached_property
    def units(self) -> list[Unit]:
        outermost = self._outermost()
        waiting = {unit: self._reach(unit) for unit in outermost if self.has_appliers(unit)}
        applied: list[Unit] = []
        taken_in: set[Path] = set()
        # Parents first, since they may patch their children. A cluster's first Kustomization also applies itself.
        while waiting:
            children = {
                unit
                for unit in waiting
                for other in waiting
                if other is not unit and unit.file.resolve() in waiting[other]
            }
            top = next((unit for unit in waiting if unit not in children), next(iter(waiting)))
            tree = self._applied_from(replace(top, cluster=str(top.file)), applied)
            applied += tree
            taken_in |= {file.resolve() for unit in tree if unit.overlay for file in _taken_in_by(unit.overlay)}
            waiting = {
                unit: reach
                for unit, reach in waiting.items()
                if unit is not top and unit.file.resolve() not in taken_in
            }
        return applied + [unit for unit in outermost if unit.file.resolve() not in taken_in]

    def documents(self, unit: Unit, kinds: Collection[str]) -> list[DeployerObject]:
        """A unit's objects, before any `postBuild`."""
        if not unit.overlay:
            return [replace(document, cluster=unit.cluster) for document in self.shelf.documents(unit.file, kinds)]
        documents = [
            replace(found, overlay=unit.label, cluster=unit.cluster) for found in unit.overlay.documents(kinds)
        ]
        if not unit.appliers:
            return documents
        applier = unit.appliers[-1]
        return [
            replace(
                document.lacking(*applier.unresolved),
                applier=applier,
                read_from=document.read_from + applier.read_from,
                secrets=applier.secrets,
                notes=applier.notes,
            )
            for document in documents
        ]

    def has_appliers(self, unit: Unit) -> bool:
        return any(self._appliers_as_written(unit))

    def _outermost(self) -> list[Unit]:
        units, taken_in = [], set()
        for file in self._files:
            if file.name not in FILE_NAMES or flux_kustomization.GROUP.encode() + b"/" in self._head(file):
                units.append(Unit(file))
            elif file.resolve() not in taken_in:
                try:
                    overlay = Overlay(self.shelf.first_part(file), file.parent, self.shelf, self._helm)
                except HelmidemError as error:
                    self.shelf.broken[file] = error
                    continue
                if DeployerObject(overlay.stage.layers[0].source).kind == "Component":
                    overlay.stage.is_whole = False  # what it patches is in the kustomizations that use it
                units.append(Unit(file, overlay))
                taken_in |= {other.resolve() for other in overlay.files} - {file.resolve()}
        return [unit for unit in units if unit.file.resolve() not in taken_in]

    def _head(self, file: Path) -> bytes:
        """Its `apiVersion` line. People also give a Flux Kustomization's file the name of a kustomization."""
        return next((line for line in self.shelf.glance(file).splitlines() if line.startswith(b"apiVersion")), b"")

    def _appliers_as_written(self, unit: Unit) -> Iterator[DeployerObject]:
        stage = unit.overlay.stage if unit.overlay else None
        for file in [stage.files[name] for name in stage.resources] if stage else unit.files:
            for document in self.shelf.documents(file, ("Kustomization",)):
                if document.group == flux_kustomization.GROUP:
                    yield document

    def _reach(self, unit: Unit) -> set[Path]:
        """The files that a unit's Flux Kustomizations seem to apply. It decides only where the building starts."""
        reached = set()
        for applier in self._appliers_as_written(unit):
            try:
                if overlay := self._overlay_of(applier):
                    reached |= {file.resolve() for file in _taken_in_by(overlay)}
            except Exception:
                continue  # reported when it is applied
        return reached

    def _applied_from(self, top: Unit, earlier: Sequence[Unit]) -> list[Unit]:
        tree: list[Unit] = []
        seen: set[tuple[Path, str, str]] = set()
        level = [top]
        while level := [unit for unit in level if self.has_appliers(unit)]:
            parallel_map(lambda unit: unit.overlay and unit.overlay.built, level)
            appliers = [(parent, applier) for parent in level for applier in self.documents(parent, ("Kustomization",))]
            if any("${" in applier.text and applier.applier for _, applier in appliers):
                built = [found for unit in (*earlier, *tree) for found in self.documents(unit, HOLDERS)]
                names = {(found.kind, found.name) for found in built}
                rest = [found for found in self._as_written(HOLDERS) if (found.kind, found.name) not in names]
                holders = Objects(built + rest)
                appliers = [(parent, substituted(applier, holders)) for parent, applier in appliers]
            level = []
            for parent, applier in appliers:
                identity = (applier.root.file.resolve(), applier.namespace, applier.name)
                if applier.group == flux_kustomization.GROUP and identity not in seen:
                    seen.add(identity)
                    level += self._applied_by(applier, parent)
            tree += level
        return tree

    def _applied_by(self, applier: DeployerObject, parent: Unit) -> list[Unit]:
        try:
            if overlay := self._overlay_of(applier):
                return [Unit(overlay.file, overlay, (*parent.appliers, applier), parent.cluster)]
            reason = flux_kustomization.why_passed_over(applier, self._source_of(applier))
            self.passed_over.append(PassedOver(str(applier.root.file), applier.root.line, reason))
        except Exception as error:
            self.failures.append((applier.root.file, error))
        return []

    def _overlay_of(self, applier: DeployerObject) -> Overlay | None:
        folder = flux_kustomization.folder_of(applier, self._source_of(applier), self._checkouts)
        if not folder:
            return None
        return Overlay(
            flux_kustomization.kustomization_for(applier, folder, self.shelf), folder, self.shelf, self._helm
        )

    def _source_of(self, applier: DeployerObject) -> DeployerObject | None:
        """Each cluster may have one of that name, and the nearest is meant."""
        reference, home = applier.spec["sourceRef"], applier.root.file.absolute()
        named = self._sources.get((reference["kind"].text, reference["name"].text), ())
        return max(named, key=lambda source: len(os.path.commonpath([home, source.root.file.absolute()])), default=None)

    @cached_property
    def _sources(self) -> dict[tuple[str, str], list[DeployerObject]]:
        sources = defaultdict(list)
        for source in self._as_written(_SOURCES):
            sources[source.kind, source.name].append(source)
        for generator in self._as_written(("ArtifactGenerator",)):
            artifacts = values.dig(generator.root.value, "spec", "artifacts")
            for artifact in artifacts if isinstance(artifacts, list) else ():
                sources["ExternalArtifact", str(values.dig(artifact, "name"))].append(generator)
        return sources

    def _as_written(self, kinds: Collection[str]) -> list[DeployerObject]:
        return [document for file in self._files for document in self.shelf.documents(file, kinds)]


def _taken_in_by(overlay: Overlay) -> list[Path]:
    """A kustomization that Flux generates is placed at the Flux Kustomization's file, which it does not take in."""
    is_listed = overlay.file.name in FILE_NAMES and overlay.file.parent == overlay.folder
    if is_listed or overlay.file in overlay.stage.files.values():
        return overlay.files
    return [file for file in overlay.files if file != overlay.file]
