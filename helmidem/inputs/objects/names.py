"""Tells, with no build, which objects may refer to which: by the names that they have, and those that they hold."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.flux_sources import artifact_names
from helmidem.inputs.objects.references import CONFIG_KINDS
from helmidem.inputs.objects.units import DeploymentUnit, DeploymentUnits
from helmidem.support import values

REFERRING_KINDS = ("HelmRelease", "HelmChart", "Kustomization", "ArtifactGenerator")
REFERRED_KINDS = (
    *CONFIG_KINDS, "HelmRepository", "GitRepository", "OCIRepository", "Bucket", "HelmChart", "ArtifactGenerator",
)  # fmt: skip
_REFERENCES = ("chartRef", "chart.spec.sourceRef", "sourceRef", "valuesFrom", "postBuild.substituteFrom", "sources")
_RENAMING = {"nameprefix", "namesuffix"}
_RENAMING_PATCH = re.compile(rb"/metadata/name\b")
_VARIABLE = re.compile(r"\$?\{.*?\}")


class Names:
    """Some names, in which `*` stands for what is known only after a build."""

    def __init__(self, names: Iterable[str]) -> None:
        self._all = set(names)
        self._patterns = [name for name in self._all if "*" in name]

    def meet(self, others: Iterable[str]) -> bool:
        """Tell whether one of these may be one of the others."""
        return bool(self._all) and any(map(self._may_hold, others))

    def _may_hold(self, other: str) -> bool:
        if "*" in other:
            return bool(self._patterns) or any(fnmatchcase(name, other) for name in self._all)
        return other in self._all or any(fnmatchcase(other, pattern) for pattern in self._patterns)


def as_pattern(name: object) -> str:
    """Return the name with `*` in place of each variable."""
    return _VARIABLE.sub("*", str(name))


def names_referred_to(document: DeployerObject) -> Iterator[str]:
    for path in _REFERENCES:
        found = values.dig(document.root.value, "spec", *path.split("."))
        for reference in found if isinstance(found, list) else [found]:
            if name := values.dig(reference, "name"):
                yield as_pattern(name)


def names_of(document: DeployerObject) -> Iterator[str]:
    """Yield the names by which others refer to an object, or to what it makes."""
    made = values.dig(document.root.value, "spec", "target", "name")
    yield from map(as_pattern, [made or document.name, *artifact_names(document)])


def names_defined_by(unit: DeploymentUnit, units: DeploymentUnits) -> Iterator[str]:
    """Yield the names that a unit's sources, ConfigMaps and Secrets may have once it is built."""
    names = [name for found in units.documents(unit, REFERRED_KINDS, built=False) for name in names_of(found)]
    if unit.overlay:
        names += map(as_pattern, unit.overlay.sandbox.generated_from)
        layers = unit.overlay.sandbox.layers
        if any(_RENAMING_PATCH.search(patch.content) for layer in layers for patch in layer.patches):
            names = ["*" for _ in names]
        elif any(_RENAMING & layer.spec.keys() for layer in layers):
            names = [f"*{name}*" for name in names]
    yield from names
