"""The Kubernetes objects in the files given, as kustomize and Flux deploy them."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from helmidem.errors import HelmidemError
from helmidem.helm.program import Helm
from helmidem.inputs import encrypted
from helmidem.inputs.checkouts import Checkouts
from helmidem.inputs.documents import DeployerObject, Shelf
from helmidem.inputs.flux_objects import HOLDERS, Objects, substituted
from helmidem.inputs.units import Layout
from helmidem.threads import parallel_map


class Manifests:
    """The deployed objects. One that several overlays take in stands once for each."""

    def __init__(self, files: Sequence[Path], shelf: Shelf, checkouts: Checkouts, helm: Helm) -> None:
        self.layout = Layout(files, shelf, checkouts, helm)
        self.asked_for: dict[str, str] = {}  # the API group of each kind that makes releases
        self._followed: Sequence[DeployerObject] | None = None

    def with_followed(self, documents: Sequence[DeployerObject]) -> Manifests:
        """A view in which `documents` alone make releases. They can still refer to all the others."""
        view = copy.copy(self)
        view._followed = documents
        return view

    def deploying(self, group: str, kind: str) -> list[DeployerObject]:
        """The objects of a kind that makes releases. A broken file that may hold one is reported."""
        self.asked_for[kind] = group
        documents = self.of_kinds(kind) if self._followed is None else self._followed
        return [document for document in documents if (document.group, document.kind) == (group, kind)]

    def of_kinds(self, *kinds: str) -> list[DeployerObject]:
        documents = [
            substituted(document, self._holders) if document.applier and "$" in document.text else document
            for document in self._unsubstituted(kinds)
        ]
        documents = [_without_encryption(document) for document in documents]
        return documents + [document for document in self._followed or () if document.kind in kinds]

    def failed_builds(self) -> Iterator[tuple[Path, HelmidemError]]:
        """The overlays that may hold a release and cannot be built. What a missing file would hold is unknown."""
        for unit in self.layout.units:
            if overlay := unit.overlay:
                is_unknown = bool(overlay.stage.faults) and self.layout.shelf.holds(self.asked_for)
                may_hold = not overlay.kinds.isdisjoint(self.asked_for) or self.layout.has_appliers(unit)
                if (is_unknown or may_hold) and isinstance(overlay.built, HelmidemError):
                    yield overlay.file, overlay.built

    @cached_property
    def _holders(self) -> Objects:
        return Objects(self._unsubstituted(HOLDERS))

    def _unsubstituted(self, kinds: Collection[str]) -> list[DeployerObject]:
        units = self.layout.units
        overlays = [unit.overlay for unit in units if unit.overlay and not unit.overlay.kinds.isdisjoint(kinds)]
        parallel_map(lambda overlay: overlay.built, overlays)
        return [document for unit in units for document in self.layout.documents(unit, kinds)]


def _without_encryption(document: DeployerObject) -> DeployerObject:
    """A ConfigMap or a Secret is left to whoever reads an entry, since that may be a whole file of values."""
    if not document.is_encrypted or document.kind in HOLDERS:
        return document
    made_up = encrypted.without_encryption(document.root.map, str(document.root.file))
    document = document.changed(made_up.tree).lacking(*made_up.unresolved)
    return replace(document, notes=document.notes + made_up.notes, was_encrypted=True)
