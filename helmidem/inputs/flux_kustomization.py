"""What a Flux Kustomization builds: its folder in the checkout, and the kustomization that Flux makes for it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from helmidem import yamlio
from helmidem.errors import HelmidemError
from helmidem.inputs import paths, patterns
from helmidem.inputs.checkouts import Checkouts, inside
from helmidem.inputs.documents import DeployerObject, Shelf, YamlNode
from helmidem.inputs.staging import file_in
from helmidem.logins import without_login

GROUP = "kustomize.toolkit.fluxcd.io"
_BOOTSTRAPPED = "flux-system"  # as `flux bootstrap` and the Flux operator name the repository itself
_REPLACED = {"targetNamespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"}


def folder_of(applier: DeployerObject, source: DeployerObject | None, checkouts: Checkouts) -> Path | None:
    """Where its `path` leads, if that is in the local checkout. `source` is what makes its artifact."""
    path, reference, file = applier.spec["path"].text or ".", applier.spec["sourceRef"], applier.root.file
    kind, is_own = reference["kind"].text, reference["name"].text == _BOOTSTRAPPED
    if kind == "ExternalArtifact":
        copied_from = source and _copied_from(path, reference["name"].text, source)
        root = checkouts.folder_holding(copied_from, file) if copied_from else None
        return inside(root, root, copied_from) if root and copied_from else None
    if kind == "GitRepository" and (is_own or source):
        root = checkouts.local_root(source.spec["url"].text if source and not is_own else None, path, file)
        if root or not is_own:
            return root and inside(root, root, path)
    # An artifact is pushed from some folder of the repository, and paths start there.
    root = checkouts.folder_holding(path, file)
    folder = root and inside(root, root, path)
    # Every artifact has a ".", and only a cluster's first Kustomization applies the folder that it lies in.
    is_chance = folder and file.resolve().is_relative_to(folder.resolve()) and (folder == root or not is_own)
    return None if is_chance else folder


def _copied_from(path: str, artifact: str, generator: DeployerObject) -> str | None:
    """The path in its source of a folder that an ArtifactGenerator copies whole. The last copy wins."""
    copies = [
        copy
        for made in generator.spec["artifacts"].items
        if made["name"].text == artifact
        for copy in made["copy"].items
    ]
    wanted = paths.normal(Path(path.lstrip("/")))
    for copy in reversed(copies):
        origin = copy["from"].text.partition("/")[2].removesuffix("**")
        place = Path(copy["to"].text.partition("/")[2])
        if not copy["from"].text.endswith("**"):  # as `cp -r`, it makes the folder itself
            place /= Path(origin).name
        if wanted.is_relative_to(place) and not patterns.is_glob(origin) and not Path(origin).suffix:
            return str(Path(origin, wanted.relative_to(place)))
    return None


def why_passed_over(applier: DeployerObject, source: DeployerObject | None) -> str:
    reference = applier.spec["sourceRef"]
    where = without_login(source.spec["url"].text) if source else ""
    return (
        f"Kustomization {applier.name} applies {applier.spec['path'].text or './'} of "
        f"{where or reference['kind'].text + ' ' + reference['name'].text}, which is not in the local checkout; "
        "if that holds a HelmRelease, get a copy and name its folder too"
    )


def kustomization_for(applier: DeployerObject, folder: Path, shelf: Shelf) -> YamlNode:
    """The folder's own, or one that lists its files, with the Flux Kustomization's settings added."""
    spec = applier.spec
    if file := file_in(folder):
        own = shelf.first_part(file)
    elif folder.is_dir():
        resources = [os.path.relpath(found, folder) for found in scanned(folder, shelf)]
        own = YamlNode({"resources": resources}, applier.root.file, applier.root.line)
    else:
        raise HelmidemError(f"{spec.file}:{spec['path'].line}: spec.path names {folder}, which is no folder")
    components = spec["components"].texts
    if spec["ignoreMissingComponents"].flag:
        components = [component for component in components if (folder / component).exists()]
    added = {"components": components, **inline_settings(spec)}
    body = own.map | {key: [*(item.value for item in own[key].items), *more] for key, more in added.items() if more}
    return replace(own, value=body | {key: spec[name].text for name, key in _REPLACED.items() if spec[name]})


def inline_settings(spec: YamlNode) -> dict[str, list[Any]]:
    """The patches and images of a Flux Kustomization or post-renderer, in kustomize's words. None names a file."""
    patches = [{"patch": yamlio.dump(patch.map)} for patch in spec["patchesStrategicMerge"].items]
    for entry in spec["patches"].items + spec["patchesJson6902"].items:
        text = yamlio.dump(entry["patch"].value) if isinstance(entry["patch"].value, list) else entry["patch"].required
        patches.append({"patch": text} | ({"target": entry["target"].value} if entry["target"] else {}))
    return {"patches": patches, "images": [image.map for image in spec["images"].items]}


def scanned(folder: Path, shelf: Shelf) -> Iterator[Path]:
    """What Flux takes from a folder with no kustomization: each manifest under it, and each folder that has one."""
    for entry in shelf.boundary.entries(folder):
        if entry.name.startswith("."):
            continue
        if not entry.is_dir():
            if entry.suffix in (".yaml", ".yml") and shelf.kinds_in(entry) and b"apiVersion" in shelf.glance(entry):
                yield entry
        elif file_in(entry):
            yield entry
        elif not (entry.is_symlink() or paths.is_chart(entry)):
            yield from scanned(entry, shelf)
