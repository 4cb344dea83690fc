"""Makes the kustomization that Flux would for a Flux Kustomization."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.sandbox import first_node, kustomization_in
from helmidem.inputs.objects.source_files import SourceFiles
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError

GROUP = "kustomize.toolkit.fluxcd.io"
_REPLACED = {"targetNamespace": "namespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"}


def revision_of(repository: DeployerObject) -> str:
    """Return the commit, reference, range of versions, tag or branch that a GitRepository follows, in that order."""
    commit, name, semver, tag, branch = (
        repository.spec.at("ref", key).text for key in ("commit", "name", "semver", "tag", "branch")
    )
    version_range = f"={semver}" if semver[:1].isalnum() and " " not in semver else semver
    commit = commit.rpartition(":")[2]  # it may be written as main@sha1:…
    return commit or name or version_range or (tag and f"refs/tags/{tag}") or (branch and f"refs/heads/{branch}")


def kustomization_for(applier: DeployerObject, folder: Path, files: SourceFiles, file_cache: FileCache) -> YamlNode:
    """Return the folder's kustomization, or one that lists its files, with the Flux Kustomization's settings added."""
    spec = applier.spec
    if own_parts := kustomization_in(folder, files):
        own = first_node(own_parts, file_cache)
    elif files.is_dir(folder):
        resources = [os.path.relpath(found, folder) for found in _scanned(folder, files, file_cache)]
        own = YamlNode({"resources": resources}, applier.root.file, applier.root.line)
    else:
        raise HelmidemError(f"{spec.file}:{spec['path'].line}: spec.path names {folder}, which is no folder")
    components = spec["components"].texts
    if spec["ignoreMissingComponents"].flag:
        components = [component for component in components if files.is_dir(files.follow(folder / component))]
    added = {"components": components, **inline_settings(spec)}
    body = own.map | {key: [*(item.value for item in own[key].items), *more] for key, more in added.items() if more}
    return replace(own, value=body | {key: spec[name].text for name, key in _REPLACED.items() if spec[name]})


def inline_settings(spec: YamlNode) -> dict[str, list[Any]]:
    """Return the patches and images of a Flux Kustomization or post-renderer, in kustomize's words.

    None names a file.
    """
    patches = [{"patch": yamlio.dump(patch.map)} for patch in spec["patchesStrategicMerge"].items]
    for entry in spec["patches"].items + spec["patchesJson6902"].items:
        text = yamlio.dump(entry["patch"].value) if isinstance(entry["patch"].value, list) else entry["patch"].required
        patches.append({"patch": text} | ({"target": entry["target"].value} if entry["target"] else {}))
    return {"patches": patches, "images": [image.map for image in spec["images"].items]}


def _scanned(folder: Path, files: SourceFiles, file_cache: FileCache) -> Iterator[Path]:
    """Yield what Flux takes from a folder with no kustomization: each manifest, and each folder that has one."""
    for entry in files.entries(folder):
        file = next(iter(files.parts_at(entry)), entry)
        if entry.name.startswith(".") or files.boundary.excludes(file):
            continue
        if not files.is_dir(entry):
            if (
                entry.suffix in (".yaml", ".yml")
                and file_cache.kinds_in(file)
                and b"apiVersion" in file_cache.read(file)
            ):
                yield entry
        elif kustomization_in(entry, files):
            yield entry
        elif not (entry.is_symlink() or files.parts_at(entry / "Chart.yaml")):
            yield from _scanned(entry, files, file_cache)
