"""Narrows a checkout to what a run is about, so that no more overlays are built than that needs."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.names import REFERRING_KINDS, Names, names_defined_by, names_referred_to
from helmidem.inputs.objects.units import DeploymentUnit, DeploymentUnits, Layout

# In a patch, these can lead a Flux Kustomization to other files than it names. A JSON patch's own `path` has a slash.
_REDIRECTS = re.compile(rb"""sourceRef|components|/spec/path|\bpath["']?: *+["']?+(?!/)""")


class Focus:
    """The objects that the `named` files deploy, or that the `changed` ones have a part in. None is no limit."""

    def __init__(
        self, units: DeploymentUnits, named: Collection[Path] | None, changed: Collection[Path] | None
    ) -> None:
        self._units = units
        self._named = None if named is None else set(map(units.identity, named))
        self._changed = None if changed is None else set(map(units.identity, changed))

    @property
    def is_whole(self) -> bool:
        return self._named is None and self._changed is None

    def is_named(self, files: Iterable[Path]) -> bool:
        """Tell whether any of the files lies at a path that the user named."""
        return self._meets(self._named, files)

    def holds(self, document: DeployerObject) -> bool:
        return self.is_named(document.written_in) and self._meets(self._changed, document.read_from)

    def touches(self, unit: DeploymentUnit) -> bool:
        """Tell whether any of a unit's objects may be in focus."""
        written_in, read_from = (unit.applier.written_in, unit.applier.read_from) if unit.applier else ((), ())
        return self.is_named([*unit.files, *written_in]) and self._meets(self._changed, [*unit.files, *read_from])

    @cached_property
    def whole_layout(self) -> Layout:
        return self._units.layout()

    @cached_property
    def layout(self) -> Layout:
        """The units in focus, those that lead to them, and those that may hold an object that they refer to.

        Each round builds the units found so far, and so learns of more.
        """
        if self.is_whole:
            return self.whole_layout
        if self._changed == set():
            return Layout()
        needed: set[Path] = set()
        while True:
            layout = self._units.layout(lambda unit: unit.place in needed)
            built = [unit for unit in layout.units if unit.place in needed]
            referred_to = Names(name for unit in built for name in self._names_referred_to(unit))
            wanted = [
                unit
                for unit in layout.units
                if self.touches(unit)
                or self._may_redirect(unit)
                or referred_to.meet(names_defined_by(unit, self._units))
            ]
            if needed >= (places := {above.place for unit in wanted for above in unit.lineage}):
                return Layout(built, layout.not_followed, [unit for unit in layout.units if unit.place not in needed])
            needed.update(places)

    def _meets(self, wanted: set[Path] | None, files: Iterable[Path]) -> bool:
        return wanted is None or not wanted.isdisjoint(map(self._units.identity, files))

    def _names_referred_to(self, unit: DeploymentUnit) -> Iterator[str]:
        if unit.applier:
            yield from names_referred_to(unit.applier)
        for document in self._units.documents(unit, REFERRING_KINDS if self.touches(unit) else ("HelmChart",)):
            if document.kind == "HelmChart" or (document.kind == "HelmRelease" and self.holds(document)):
                yield from names_referred_to(document)

    def _may_redirect(self, unit: DeploymentUnit) -> bool:
        """Tell whether its Flux Kustomizations, once built, may apply other files than they do as written."""
        appliers = self._units.appliers_in(unit)
        if not (appliers and unit.overlay):
            return False
        paths = [str(applier.spec.map.get(key)) for applier in appliers for key in ("path", "sourceRef", "components")]
        layers = unit.overlay.sandbox.layers
        return (
            any("$" in path for path in paths)
            or any(_REDIRECTS.search(patch.content) for layer in layers for patch in layer.patches)
            or unit.overlay.copies_between_objects(layers)
        )
