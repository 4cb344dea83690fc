"""Gives readers the Kubernetes objects of a repository, as kustomize and Flux deploy them."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.commit import Commit, concerned_by
from helmidem.inputs.objects.focus import Focus
from helmidem.inputs.objects.post_build import substituted
from helmidem.inputs.objects.references import CONFIG_KINDS, ObjectsByName
from helmidem.inputs.objects.sandbox import OverlayFault
from helmidem.inputs.objects.units import DeploymentUnit, DeploymentUnits
from helmidem.inputs.sources.checkouts import Checkouts
from helmidem.inputs.values import encrypted
from helmidem.model.gap import Gap
from helmidem.model.release import PassedOver
from helmidem.support.threads import parallel_map


class DeployedObjects:
    """The deployed objects. One that several overlays take in stands once for each.

    Only those that `files` deploy, and that the `commit` may affect, make releases. They are read in the context of
    the files `around` them.
    """

    def __init__(
        self,
        files: Sequence[Path],
        file_cache: FileCache,
        checkouts: Checkouts,
        session: Session,
        around: Sequence[Path] = (),
        commit: Commit | None = None,
    ) -> None:
        in_order = sorted([*files, *around], key=lambda file: file.resolve()) if around else files
        self._units = DeploymentUnits(in_order, file_cache, checkouts, session)
        self.files, self.sources = in_order, self._units.sources  # both of the whole checkout
        self.focus = Focus(self._units, files if around else None, commit and concerned_by(commit, self._units))
        self.asked_for: dict[str, str] = {}  # the API group of each kind that makes releases
        self._followed: Sequence[DeployerObject] | None = None
        self._near_holders = cache(lambda: ObjectsByName(self._built(self.focus.layout.units, CONFIG_KINDS)))
        self._all_holders = cache(lambda: ObjectsByName(self._built(self.focus.whole_layout.units, CONFIG_KINDS)))

    def with_followed(self, documents: Sequence[DeployerObject]) -> DeployedObjects:
        """Return a view in which `documents` alone make releases. They can still refer to all the others."""
        view = copy.copy(self)
        view._followed = documents
        return view

    def deploying(self, group: str, kind: str) -> list[DeployerObject]:
        """Return the objects of a kind that makes releases. A broken file that may hold one is reported."""
        self.asked_for[kind] = group
        documents = self.in_focus(kind) if self._followed is None else self._followed
        return [document for document in documents if (document.group, document.kind) == (group, kind)]

    def in_focus(self, *kinds: str) -> list[DeployerObject]:
        """Return the objects that the run is about."""
        documents = filter(self.focus.holds, self._built(self.units_in_focus, kinds))
        return self._finished(documents, self._near_holders)

    def referred_to(self, *kinds: str) -> list[DeployerObject]:
        """Return at least the objects that Flux's objects in focus refer to by name."""
        if self._followed is not None:
            return self.of_kinds(*kinds)
        return self._finished(self._built(self.focus.layout.units, kinds), self._near_holders)

    def of_kinds(self, *kinds: str) -> list[DeployerObject]:
        """Return the objects of the whole checkout. Each overlay that may hold one is built for this."""
        documents = self._finished(self._built(self.focus.whole_layout.units, kinds), self._all_holders)
        return documents + [document for document in self._followed or () if document.kind in kinds]

    @cached_property
    def units_in_focus(self) -> list[DeploymentUnit]:
        return list(filter(self.focus.touches, self.focus.layout.units))

    @property
    def all_units(self) -> list[DeploymentUnit]:
        """The units of the whole checkout. Those out of focus were found with no build."""
        return [*self.focus.layout.units, *self.focus.layout.others]

    def files_read_in_part(self) -> set[Path]:
        """Return the files with releases that are out of focus, as a base has for its other overlays."""
        units = [] if self.focus.is_whole else self.all_units
        written = (found for unit in units for found in self._units.documents(unit, self.asked_for, built=False))
        return {document.root.file for document in written if not self.focus.holds(document)}

    def faults(self) -> Iterator[OverlayFault]:
        """Yield what is broken in the overlays that may hold a release. What a missing file would hold is unknown."""
        has_releases = self._units.file_cache.holds(self.asked_for)
        for unit in self.units_in_focus:
            if not (overlay := unit.overlay):
                continue
            holds_some = not overlay.kinds.isdisjoint(self.asked_for) or self._units.appliers_in(unit)
            if holds_some or has_releases or overlay.sandbox.charts:
                faults = overlay.faults if holds_some else overlay.sandbox.faults
                yield from (fault for fault in faults if self._is_in_focus(fault.file, unit))

    def left_out_of_overlays(self) -> Iterator[PassedOver]:
        for unit in self.units_in_focus:
            entries = unit.overlay.sandbox.passed_over if unit.overlay else ()
            yield from (entry for entry in entries if self._is_in_focus(Path(entry.file), unit))

    def not_followed(self) -> list[tuple[DeployerObject, Gap | Exception]]:
        """Return the Flux Kustomizations in focus that could not be followed, each with the reason."""
        return [(applier, why) for applier, why in self.focus.layout.not_followed if self.focus.holds(applier)]

    def _is_in_focus(self, file: Path, unit: DeploymentUnit) -> bool:
        """Tell whether the user named a file of a unit, or what deploys that file."""
        layers = unit.overlay.sandbox.layers if unit.overlay else []
        above = [other.source.file for layer in layers if layer.source.file == file for other in layer.lineage]
        return self.focus.is_named([file, unit.file, *above, *(unit.applier.written_in if unit.applier else ())])

    def _built(self, units: Sequence[DeploymentUnit], kinds: Collection[str]) -> list[DeployerObject]:
        overlays = [unit.overlay for unit in units if unit.overlay and not unit.overlay.kinds.isdisjoint(kinds)]
        parallel_map(lambda overlay: overlay.built, list(dict.fromkeys(overlays)))
        documents = [document for unit in units for document in self._units.documents(unit, kinds)]
        return [
            found if self.focus.is_named(found.written_in) else replace(found, is_named=False) for found in documents
        ]

    def _finished(
        self, documents: Iterable[DeployerObject], holders: Callable[[], ObjectsByName]
    ) -> list[DeployerObject]:
        """Put in the variables of `postBuild`, and made-up text for what is encrypted."""
        return [
            _without_encryption(substituted(found, holders()) if found.applier and "$" in found.text else found)
            for found in documents
        ]


def _without_encryption(document: DeployerObject) -> DeployerObject:
    """Put made-up text in place of an object's encrypted values.

    A ConfigMap or a Secret is left to whoever reads an entry, since that may be a whole file of values.
    """
    if not document.is_encrypted or document.kind in CONFIG_KINDS:
        return document
    made_up = encrypted.without_encryption(document.root.map, str(document.root.file))
    document = document.changed(made_up.tree).lacking(*made_up.unresolved)
    return replace(document, notes=document.notes + made_up.notes, was_encrypted=True)
