"""The Kubernetes objects in the files given, as kustomize and Flux deploy them."""

from collections.abc import Sequence
from pathlib import Path

from helmidem.errors import HelmidemError
from helmidem.inputs import kustomize
from helmidem.inputs.checkouts import Checkouts
from helmidem.inputs.documents import DeployerObject, Shelf
from helmidem.inputs.flux_objects import Objects, substituted


class Manifests:
    """The deployed objects. One that several overlays take in stands once for each."""

    def __init__(self, files: Sequence[Path], shelf: Shelf, checkouts: Checkouts) -> None:
        self._files = [file for file in files if file.suffix.lower() in (".yaml", ".yml", ".json")]
        self._shelf, self._checkouts = shelf, checkouts
        self.asked_for: dict[str, str] = {}  # the API group of each kind that makes releases

    def deploying(self, group: str, kind: str) -> list[DeployerObject]:
        """The objects of a kind that makes releases. A broken file that may hold one is reported."""
        self.asked_for[kind] = group
        return [document for document in self.of_kinds(kind) if document.group == group]

    def of_kinds(self, *kinds: str) -> list[DeployerObject]:
        built = self._build(*kinds)
        if not any(document.applier for document in built):
            return built
        as_written, documents = Objects(self._build("ConfigMap", "Secret")), []
        for document in built:
            try:
                documents.append(substituted(document, as_written))
            except HelmidemError as error:
                documents.append(document.lacking(str(error)))
        return documents

    def _build(self, *kinds: str) -> list[DeployerObject]:
        return kustomize.Builder(self._shelf, self._checkouts, kinds).build(self._files)
