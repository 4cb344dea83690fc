"""YAML files in, the releases that deployers would make of them out."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.errors import HelmidemError
from helmidem.inputs import applicationset, argocd, flux, helmfile, kustomize, operator, paths
from helmidem.inputs.builder import Context
from helmidem.inputs.checkouts import Checkouts
from helmidem.inputs.documents import DeployerObject, Shelf, YamlNode
from helmidem.inputs.flux_objects import Objects, substituted
from helmidem.model import Release
from helmidem.session import Session

_GROUPS = {"Application": "argoproj.io", "ApplicationSet": "argoproj.io", "HelmRelease": "helm.toolkit.fluxcd.io"}
_FOR_FLUX = (*flux.SOURCE_KINDS, "ConfigMap", "Secret", "SealedSecret")


def releases_in(given: Sequence[Path], named: Collection[Path], common: Release, session: Session) -> list[Release]:
    """`given` holds the YAML files found at the paths that the user `named`."""
    context, shelf = Context(common, session, Checkouts(named)), Shelf()
    files = list({file.resolve(): paths.normal(file) for file in given if file.is_file()}.values())
    by_name = set(map(paths.normal, named))
    helmfiles, watches = [], []
    for file in files:
        try:
            if helmfile.is_helmfile(file, file in by_name):
                helmfiles.append(file)
            elif (file in by_name or "watches" in file.name) and (shelf.kinds_in(file) or file.stem == "watches"):
                watches += operator.watches_in(file)
        except HelmidemError as error:
            shelf.broken[file] = error
    manifests = [file for file in files if file not in helmfiles and file.suffix != ".gotmpl"]
    kinds = {*_GROUPS, *(str(watch["kind"].value) for watch in watches)}
    built = kustomize.Builder(shelf, context.checkouts, kinds).build(manifests)
    if any(document.kind == "HelmRelease" for document in built):
        built = kustomize.Builder(shelf, context.checkouts, {*kinds, *_FOR_FLUX}).build(manifests)
    releases = [*_releases(built, watches, context), *helmfile.releases(helmfiles, context)]
    for file, fault in shelf.broken.items():
        is_overlay = file.name in kustomize.FILE_NAMES or "Kustomization" in shelf.kinds_in(file)
        if (
            file in by_name
            or file.stem == "watches"
            or (is_overlay and shelf.holds(kinds))
            or _looks_deployed(file, watches)
        ):
            releases.append(_failed(file, fault, context))
    # Overlays that leave a release as it is make it no second release.
    distinct = {str(vars(replace(release, variant=None, read_from=()))): release for release in reversed(releases)}
    return list(reversed(distinct.values()))


def _releases(built: Sequence[DeployerObject], watches: Sequence[YamlNode], context: Context) -> Iterator[Release]:
    as_written, documents = Objects(built), []
    for document in built:
        try:
            documents.append(substituted(document, as_written))
        except HelmidemError as error:
            documents.append(document.lacking(str(error)))
    objects = Objects(documents)
    for document in documents:
        try:
            if _GROUPS.get(document.kind) != document.group:
                continue
            if document.kind == "HelmRelease":
                yield flux.release(document, objects, context)
            else:
                yield from (argocd if document.kind == "Application" else applicationset).releases(document, context)
        except HelmidemError as error:
            yield _failed(document.root.file, error, context)
    for watch in watches:
        try:
            yield from operator.releases(watch, documents, context)
        except HelmidemError as error:
            yield _failed(watch.file, error, context)


def _looks_deployed(file: Path, watches: Sequence[YamlNode]) -> bool:
    """Whether a file that does not parse is a deployer's, and not some other YAML or a template."""
    groups = _GROUPS | {str(watch["kind"].value): str(watch["group"].value) for watch in watches}
    try:
        text = file.read_text(errors="replace")
    except OSError:
        return True
    return any(
        f"{group}/" in text and re.search(rf"(?m)^kind:\W*{re.escape(kind)}\b", text) for kind, group in groups.items()
    )


def _failed(file: Path, error: HelmidemError, context: Context) -> Release:
    return replace(context.common, chart=str(file), error=str(error), read_from=(str(file),))
