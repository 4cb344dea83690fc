"""Saying in Git where a fix's new Secrets come from, with the tool that the repository already uses."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from helmidem.apply.targets import Change
from helmidem.apply.yaml_splices import Append
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.objects.sandbox import FILE_NAMES
from helmidem.inputs.repository_secrets import RepositorySecrets
from helmidem.model.edits import FileEdit
from helmidem.model.release import Release, ValuesTarget
from helmidem.model.secrets import Declaration, SecretId
from helmidem.model.values_fix import RequiredSecret
from helmidem.support import yamlio
from helmidem.support.values import dig


def declarations_of(
    secrets: Iterable[RequiredSecret], release: Release, values_file: str, repository: RepositorySecrets
) -> tuple[Declaration, ...]:
    """Plan one for each of these Secrets that the repository does not make yet."""
    declarer = _Declarer(release, Path(release.origin.file if release.origin else values_file).resolve(), repository)
    return tuple(
        declarer.declare(secret)
        for secret in secrets
        if secret.kind == "Secret" and not repository.makes(SecretId(secret.name, secret.namespace))
    )


def new_files(declarations: Iterable[Declaration]) -> list[FileEdit]:
    """The files that hold the ExternalSecrets. Those that have the same name share one."""
    documents: dict[str, dict[str, None]] = {}
    for declaration in declarations:
        if declaration.external_secret and declaration.file:
            documents.setdefault(declaration.file, {})[yamlio.dump(declaration.external_secret)] = None
    return [FileEdit(file, None, "---\n".join(texts).encode()) for file, texts in documents.items()]


def listings(declarations: Iterable[Declaration]) -> Iterator[Change]:
    """The changes that add those files to their kustomizations."""
    listed = {found.file: found.kustomization for found in declarations if found.external_secret and found.file}
    for file, kustomization in listed.items():
        if kustomization:
            entry = os.path.relpath(file, Path(kustomization).parent)
            yield Change(ValuesTarget(kustomization), {"resources": Append([entry])})


class _Declarer:
    """Declares the Secrets of one release as the nearest Secret of its repository is declared."""

    def __init__(self, release: Release, own_file: Path, repository: RepositorySecrets) -> None:
        self._release, self._own_file, self._repository = release, own_file, repository

    def declare(self, secret: RequiredSecret) -> Declaration:
        place = SecretId(secret.name, secret.namespace)
        makers = [maker for maker in self._repository.makers if _file_of(maker).is_relative_to(self._repository.root)]
        makers.sort(key=lambda maker: self._distance(maker, secret.namespace))
        external = [maker for maker in makers if maker.kind == "ExternalSecret"]
        if usable := [maker for maker in external if _store_serves(maker, secret.namespace)]:
            manifest = _external_secret(secret, usable[0])
            sibling = self._deployed_sibling(usable[0], secret.namespace)
            if sibling is None:
                return Declaration(place, "external-secrets", external_secret=manifest)
            kustomization = self._kustomization_listing(sibling)
            listed_in = os.path.relpath(kustomization) if kustomization else None
            return Declaration(place, "external-secrets", _free_name(sibling.parent, place), manifest, listed_in)
        for maker in makers:
            if maker.kind == "SealedSecret":
                return Declaration(place, "sealed-secrets", _free_name(_file_of(maker).parent, place))
            if maker.is_encrypted or maker.was_encrypted:
                return Declaration(place, "sops", _free_name(_file_of(maker).parent, place, ".sops.yaml"))
        if (self._repository.root / ".sops.yaml").is_file():
            return Declaration(place, "sops", _free_name(self._own_file.parent, place, ".sops.yaml"))
        return Declaration(place, "external-secrets" if external else None)

    def _distance(self, maker: DeployerObject, namespace: str) -> tuple[int, bool]:
        """Nearness in the tree comes first, since a folder often stands for a cluster."""
        common = Path(os.path.commonpath([_file_of(maker), self._own_file]))
        return -len(common.parts), maker.namespace != namespace

    def _deployed_sibling(self, neighbour: DeployerObject, namespace: str) -> Path | None:
        """Find a file beside which a new object is deployed too, and is not moved to another namespace."""
        theirs, origin = _file_of(neighbour), self._release.origin
        file_cache = self._repository.file_cache
        written = {found.namespace for found in file_cache.documents(theirs, ["ExternalSecret"])}
        keeps_namespace = neighbour.namespace in written and self._forced_namespace(theirs) in ("", namespace)
        places = [theirs] if neighbour.namespace == namespace or keeps_namespace else []
        if origin and origin.kind == "HelmRelease" and self._forced_namespace(self._own_file) in ("", namespace):
            has_a_folder_each = any("HelmRelease" in file_cache.kinds_in(file) for file in theirs.parent.glob("*.y*ml"))
            places.insert(0 if has_a_folder_each else 1, self._own_file)
        return next(iter(places), None)

    def _forced_namespace(self, file: Path) -> str:
        """The namespace that the outermost of the kustomizations above the file gives to all of their objects."""
        kustomization = self._kustomization_listing(file)
        if kustomization is None:
            return ""
        own = self._repository.file_cache.first_node(kustomization)["namespace"].text
        return self._forced_namespace(kustomization.parent) or own

    def _kustomization_listing(self, resource: Path) -> Path | None:
        folders = (folder for folder in resource.parents if folder.is_relative_to(self._repository.root))
        for file in (folder / name for folder in folders for name in FILE_NAMES):
            if file.is_file():
                entries = self._repository.file_cache.first_node(file)["resources"].texts
                if any((file.parent / entry).resolve() == resource for entry in entries):
                    return file
        return None


def _file_of(maker: DeployerObject) -> Path:
    return maker.root.file.resolve()


def _free_name(folder: Path, secret: SecretId, suffix: str = ".yaml") -> str:
    name = secret.name
    while os.path.lexists(folder / f"{name}{suffix}"):
        name += f"-{secret.namespace}"
    return os.path.relpath(folder / f"{name}{suffix}")


def _store_serves(external_secret: DeployerObject, namespace: str) -> bool:
    """A SecretStore, unlike a ClusterSecretStore, serves only its own namespace."""
    store = dig(external_secret.root.value, "spec", "secretStoreRef")
    return bool(store) and (dig(store, "kind") == "ClusterSecretStore" or external_secret.namespace == namespace)


def _external_secret(secret: RequiredSecret, neighbour: DeployerObject) -> dict[str, Any]:
    """Take the neighbour's store and way of reading it. Its policies are left out: some delete the Secret."""
    spec = {key: value for key, value in neighbour.spec.map.items() if key in ("refreshInterval", "secretStoreRef")}
    spec["target"] = {"name": secret.name}
    if secret.secret_type:
        spec["target"]["template"] = {"type": secret.secret_type}
    by_key = [entry["remoteRef"] for entry in neighbour.spec["data"].items if entry["remoteRef"]]
    whole = [entry["extract"] for entry in neighbour.spec["dataFrom"].items if entry["extract"]]
    their_path = next((reference["key"].text for reference in (*by_key, *whole)), "")
    folders = [secret.namespace if part == neighbour.namespace else part for part in their_path.split("/")[:-1]]
    path = "/".join([*folders, secret.name])
    if not (by_key and secret.keys):
        spec["dataFrom"] = [{"extract": {"key": path}}]
    elif by_key[0]["property"]:
        spec["data"] = [{"secretKey": key, "remoteRef": {"key": path, "property": key}} for key in secret.keys]
    else:
        spec["data"] = [{"secretKey": key, "remoteRef": {"key": f"{path}-{key}"}} for key in secret.keys]
    metadata = {"name": secret.name, "namespace": secret.namespace}
    return {"apiVersion": neighbour.api_version, "kind": "ExternalSecret", "metadata": metadata, "spec": spec}
