"""Tells from a repository's own Flux installation whether a HelmRelease is deployed the way Helm 3 did it."""

import re
from functools import cached_property
from pathlib import Path

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.reading.context import Context

# The feature gate, or a controller from before Flux 2.8, outside a comment.
_HELM_3 = re.compile(rb"(?m)^[^#\n]*(?:UseHelm3Defaults=true|/helm-controller:v(?:0|1\.[0-4])\.)")
# The same for the Flux operator, in a FluxInstance or in the values of its chart.
_OLD_DISTRIBUTION = re.compile(rb"""\bdistribution:.*\n(?:.*\n){0,4}? +version: *["']?v?2\.[0-7]\.""")


class HelmController:
    """What the files given say about the controller."""

    def __init__(self, context: Context) -> None:
        self._context = context

    def has_helm_3_defaults(self, release: DeployerObject) -> bool:
        """Tell whether it applies client-side and keeps hooks from the post-renderers, unless a release says else."""
        if release.api_version.rpartition("/")[2].startswith("v2beta"):  # Flux 2.8 no longer serves these
            return True
        own = Path(release.cluster).parent.resolve()
        in_own = any(file.is_relative_to(own) for file in self._files)
        return in_own or any(not release.cluster or not self._is_in_a_cluster(file) for file in self._files)

    def _is_in_a_cluster(self, file: Path) -> bool:
        return not self._cluster_folders.isdisjoint(file.parents)

    @cached_property
    def _cluster_folders(self) -> set[Path]:
        return {Path(unit.cluster).parent.resolve() for unit in self._context.objects.all_units if unit.cluster}

    @cached_property
    def _files(self) -> list[Path]:
        return [
            file.resolve() for file in self._context.objects.files if _says_helm_3(self._context.file_cache.read(file))
        ]


def _says_helm_3(text: bytes) -> bool:
    if (b"FluxInstance" in text or b"flux-instance" in text) and _OLD_DISTRIBUTION.search(text):
        return True
    return (b"UseHelm3Defaults" in text or b"/helm-controller:" in text) and bool(_HELM_3.search(text))
