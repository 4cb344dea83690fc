"""What kustomizations do to deployers' objects: namespaces, generated ConfigMaps and Secrets, and patches."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem import files, values, yamlio
from helmidem.errors import HelmidemError
from helmidem.inputs import paths
from helmidem.inputs.checkouts import Checkouts, inside
from helmidem.inputs.documents import DeployerObject, Shelf, YamlNode, parts_in
from helmidem.inputs.patches import merged, operated_on

FILE_NAMES = ("kustomization.yaml", "kustomization.yml")
_FLUX_GROUP = "kustomize.toolkit.fluxcd.io"
_NOT_APPLIED = ("namePrefix", "nameSuffix", "replacements", "transformers", "vars")


def file_in(folder: Path) -> Path | None:
    return next((folder / name for name in FILE_NAMES if (folder / name).is_file()), None)


class Builder:
    """Builds the objects of some kinds, and leaves every other file unparsed."""

    def __init__(self, shelf: Shelf, checkouts: Checkouts, kinds: Collection[str]) -> None:
        self._shelf, self._checkouts, self._kinds = shelf, checkouts, kinds
        self._used: set[Path] = set()  # files that a kustomization takes in
        self._open: list[Path] = []

    def build(self, given: Sequence[Path]) -> list[DeployerObject]:
        """Each object as it is deployed, once for each overlay that takes it in."""
        plain = {file: self._file(file) for file in given}
        flux = [each for file in given for each in self._shelf.documents(file, ("Kustomization", "GitRepository"))]
        urls = {each.name: values.dig(each.root.value, "spec", "url") for each in flux if each.kind == "GitRepository"}
        built = [found for each in flux if each.group == _FLUX_GROUP for found in self._applied_by(each, urls)]
        for file, documents in plain.items():
            if file.resolve() not in self._used:
                overlay = str(file.parent) if file.name in FILE_NAMES else ""
                built += [replace(document, overlay=overlay) for document in documents]
        return built

    def _applied_by(self, applier: DeployerObject, urls: Mapping[str, object]) -> list[DeployerObject]:
        """What a Flux Kustomization applies, if that is in the local checkout."""
        try:
            path, source = applier.spec["path"].text or ".", applier.spec["sourceRef"]
            url = urls.get(source["name"].text)
            is_own = source["name"].text == "flux-system"  # as `flux bootstrap` names the repository itself
            root = self._checkouts.local_root(None if is_own else str(url), path, applier.root.file)
            if not root or not (is_own or url):
                return []
            folder = inside(root, root, path)
            documents = self._transformed(self._folder(folder), applier.spec, folder, "targetNamespace")
        except HelmidemError as error:
            self._shelf.broken[applier.root.file] = error
            return []
        overlay = f"{applier.root.file.parent.name}/{applier.name}"
        return [replace(document, overlay=overlay, applier=applier) for document in documents]

    def _folder(self, folder: Path) -> list[DeployerObject]:
        """Flux takes every file under a folder that has no kustomization."""
        if file := file_in(folder):
            return self._resource(file)
        if not folder.is_dir() or paths.is_chart(folder):
            return []
        entries = [entry for entry in sorted(folder.iterdir()) if not entry.name.startswith(".")]
        nested = [self._folder(entry) for entry in entries if entry.is_dir() and not entry.is_symlink()]
        return [found for listed in [*map(self._resource, filter(paths.is_yaml, entries)), *nested] for found in listed]

    def _resource(self, path: Path, inherited: Sequence[DeployerObject] = ()) -> list[DeployerObject]:
        file = paths.normal((path.is_dir() and file_in(path)) or path)
        self._used.add(file.resolve())
        return self._file(file, inherited)

    def _file(self, file: Path, inherited: Sequence[DeployerObject] = ()) -> list[DeployerObject]:
        if file.name not in FILE_NAMES or not file.is_file():
            return [*inherited, *self._shelf.documents(file, self._kinds)]
        if file.resolve() in self._open:
            self._shelf.broken[file] = HelmidemError(f"{file} takes itself in")
            return []
        self._open.append(file.resolve())
        try:
            return self._kustomization(file, list(inherited))
        except HelmidemError as error:
            self._shelf.broken[file] = error
            return list(inherited)
        finally:
            self._open.pop()

    def _kustomization(self, file: Path, documents: list[DeployerObject]) -> list[DeployerObject]:
        for spec in parts_in(file)[:1]:
            for entry in spec["resources"].texts + spec["bases"].texts:
                documents += self._resource(file.parent / entry)
            for kind, key in (("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator")):
                for generator in spec[key].items if kind in self._kinds else ():
                    documents = _with_generated(documents, kind, generator)
            documents = self._transformed(documents, spec, file.parent, "namespace")
        return documents

    def _transformed(
        self, documents: list[DeployerObject], spec: YamlNode, folder: Path, namespace_key: str
    ) -> list[DeployerObject]:
        for component in spec["components"].texts:
            documents = self._resource(folder / component, documents)
        for key in ("patchesStrategicMerge", "patches", "patchesJson6902"):
            for entry in spec[key].items:
                for patch, target in self._patches(entry, folder):
                    documents = [kept for document in documents for kept in _patched(document, patch, target)]
        if namespace := spec[namespace_key].text:
            moved = {"metadata": {"namespace": namespace}}
            documents = [document.changed(merged(document.root.value, moved)) for document in documents]
        skipped = [f"the {key} of {spec.file} is not applied" for key in _NOT_APPLIED if spec[key]]
        return [replace(each.lacking(*skipped), read_from=(*each.read_from, spec.file)) for each in documents]

    def _patches(self, entry: YamlNode, folder: Path) -> Iterator[tuple[YamlNode, YamlNode]]:
        """Each patch of an entry, with its target."""
        if isinstance(entry.value, str):
            entry = replace(entry, value={"patch" if "\n" in entry.value else "path": entry.value})
        if entry["path"]:
            file = paths.normal(folder / entry["path"].text)
            self._used.add(file.resolve())
            patches = parts_in(file)
        elif isinstance(entry["patch"].value, str):
            found = yamlio.load_all(entry["patch"].text, f"the patch at {entry.file}:{entry.line}, line")
            patches = [YamlNode(patch, entry.file, entry.line) for patch in found]
        else:
            patches = [entry["patch"] or entry]
        return ((patch, entry["target"]) for patch in patches if patch)


def _patched(document: DeployerObject, patch: YamlNode, target: YamlNode) -> Iterator[DeployerObject]:
    """The document after the patch; nothing if the patch deletes it."""
    if not _is_target(document, patch, target):
        yield document
        return
    document = replace(document, read_from=(*document.read_from, patch.file))
    try:
        if not _selected(document, target):
            yield document
        elif isinstance(patch.value, list):
            yield document.changed(operated_on(document.root.value, patch))
        elif patch["$patch"].value != "delete":
            identity = {"apiVersion": document.api_version, "kind": document.kind, "metadata": {"name": document.name}}
            body = merged(document.root.value, values.merge(patch.map, identity))
            # A patch in a file of its own has the last word on the values, so that is where a fix belongs.
            place = patch if patch.node and not patch.path and "spec" in patch.map else document.root
            yield replace(document, root=replace(place, value=body))
    except HelmidemError as error:
        yield document.lacking(f"the patch at {patch.file}:{patch.line} is not applied: {error}")


def _is_target(document: DeployerObject, patch: YamlNode, target: YamlNode) -> bool:
    if not target:
        other = DeployerObject(patch)
        same_place = not (other.namespace and document.namespace) or other.namespace == document.namespace
        return (other.kind, other.name) == (document.kind, document.name) and same_place
    own = {"group": document.group, "kind": document.kind, "name": document.name, "namespace": document.namespace}
    try:
        return all(re.fullmatch(target[key].text or ".*", text) for key, text in own.items())
    except re.error:
        raise target.fault("is not a regular expression") from None


def _selected(document: DeployerObject, target: YamlNode) -> bool:
    for key, section in (("labelSelector", "labels"), ("annotationSelector", "annotations")):
        own = document.root.at("metadata", section).map
        for term in filter(None, re.split(r",(?![^(]*\))", target[key].text)):
            found = re.fullmatch(r"\s*(!?)([\w./-]+)\s*(?:(!=|==?|notin\b|in\b)\s*\(?([^()]*)\)?)?\s*", term)
            if not found:
                raise HelmidemError(f"cannot read its {key}")
            holds = own.get(found[2]) in re.split(r"\s*,\s*", found[4].strip()) if found[3] else found[2] in own
            if holds == (bool(found[1]) or found[3] in ("!=", "notin")):
                return False
    return True


def _with_generated(documents: list[DeployerObject], kind: str, generator: YamlNode) -> list[DeployerObject]:
    """Its name has no hash here, since kustomize would add the same one to the references."""
    name, section = generator["name"].text, "data" if kind == "ConfigMap" else "stringData"
    data = {key: text for key, _, text in (literal.partition("=") for literal in generator["literals"].texts)}
    read = [generator.file]
    for key, _, path in (entry.rpartition("=") for entry in generator["files"].texts + generator["envs"].texts):
        read.append(file := paths.normal(generator.file.parent / path))
        if not file.is_file():
            continue  # whoever asks for the key reports it as missing
        text = files.read(file).decode("utf-8-sig", errors="replace")
        is_env = path in generator["envs"].texts
        data |= dict(re.findall(r"(?m)^([\w.-]+)=(.*?)\r?$", text)) if is_env else {key or file.name: text}
    earlier = [each for each in documents if generator["behavior"] and (each.kind, each.name) == (kind, name)]
    base = earlier[0].root.value if earlier and generator["behavior"].text == "merge" else {}
    metadata = {"name": name, "namespace": generator["namespace"].text or (earlier[0].namespace if earlier else None)}
    body = merged(base, {"apiVersion": "v1", "kind": kind, "metadata": metadata, section: data})
    read += [file for each in earlier for file in each.read_from]
    made = DeployerObject(YamlNode(body, read[1] if len(read) == 2 else generator.file, 0), read_from=tuple(read))
    return [*(each for each in documents if each not in earlier), made]
