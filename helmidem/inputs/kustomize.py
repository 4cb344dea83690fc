"""Kustomizations, built by the real kustomize, with each object traced back to its file."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from helmidem import yamlio
from helmidem.errors import HelmidemError
from helmidem.helm import kustomize as program
from helmidem.helm.program import Helm
from helmidem.inputs.documents import DeployerObject, Shelf, kinds_named
from helmidem.inputs.staging import FILE_NAMES, GENERATORS, Layer, Patch, Stage, file_in
from helmidem.inputs.yaml_node import YamlNode

__all__ = ["FILE_NAMES", "Overlay", "file_in"]

# Kustomize marks a chart's objects so, and then leaves their namespaces as Helm gave them.
_MARK_AS_HELMS = {
    "apiVersion": "builtin",
    "kind": "AnnotationsTransformer",
    "metadata": {"name": "helm"},
    "annotations": {"internal.config.kubernetes.io/helm-generated": "true"},
    "fieldSpecs": [{"path": "metadata/annotations", "create": True}],
}
_COPIES_BETWEEN_OBJECTS = ("replacements", "vars", "transformers")


class Overlay:
    """A kustomization with all that it takes in. It is built when an object is first asked of it."""

    def __init__(self, spec: YamlNode, folder: Path, shelf: Shelf, helm: Helm) -> None:
        self.file, self.folder = spec.file, folder
        self.stage = Stage(shelf)
        self.stage.add(spec, folder)
        self._shelf, self._helm = shelf, helm
        self._documents: dict[int, DeployerObject] = {}

    @cached_property
    def files(self) -> list[Path]:
        """All that it is made from."""
        inputs = [file for layer in self.stage.layers for file in layer.inputs]
        return list(dict.fromkeys([*inputs, *self.stage.files.values()]))

    @cached_property
    def kinds(self) -> set[str]:
        """Those that it may hold, as far as a glance at its files tells."""
        held = {kind for name in self.stage.resources for kind in self._shelf.kinds_in(self.stage.files[name])}
        return held | {kind for layer in self.stage.layers for key, kind in GENERATORS.items() if key in layer.spec}

    @cached_property
    def built(self) -> list[program.Built] | HelmidemError:
        """Kustomize's output, or why there is none."""
        try:
            return self._build(*self._copy())
        except HelmidemError as error:
            return error

    def documents(self, kinds: Collection[str]) -> list[DeployerObject]:
        """Its objects of some kinds; none if it cannot be built."""
        if self.kinds.isdisjoint(kinds) or isinstance(self.built, HelmidemError):
            return []
        for index, built in enumerate(self.built):
            if index not in self._documents and not kinds_named(built.text.encode()).isdisjoint(kinds):
                self._documents[index] = self._traced(built)
        return [document for _, document in sorted(self._documents.items()) if document.kind in kinds]

    def post_render(self, layer: Layer, output: str, *, alone: bool = True) -> str:
        """What becomes of Helm's output when `layer` takes it in; unless `alone`, with the overlay's other objects."""
        rendered = program.HelmOutput(output)
        if not rendered.files:
            return output
        contents, names = self._copy(layer)
        spec = {"resources": list(rendered.files), "transformers": [_inline(_MARK_AS_HELMS)] if alone else []}
        for name, content in {**rendered.files, program.FILE_NAME: json.dumps(spec).encode()}.items():
            contents[f"{layer.name}helm/{name}"] = content
        objects = self._build(contents, names)
        # An object has no origin if it was generated, or if a patch has replaced its annotations.
        return rendered.after(
            [built for built in objects if not alone or rendered.holds(built) or self._has_lost_its_origin(built)]
        )

    def _has_lost_its_origin(self, built: program.Built) -> bool:
        name = re.search(r"(?m)^  name: (.*)", built.text)
        return not built.origin and not (name and any(made in name[1] for made in self.stage.generated_from))

    def _build(self, contents: Mapping[str, bytes], names: Mapping[str, str]) -> list[program.Built]:
        if self.stage.faults:
            raise self.stage.faults[0]
        return program.build(self._helm, contents, names)

    def _copy(self, taking_helms: Layer | None = None) -> tuple[dict[str, bytes], dict[str, str]]:
        """The files for kustomize, and what the user calls each."""
        contents = {name: self._shelf.boundary.read(file) for name, file in self.stage.files.items()}
        names = {name: str(file) for name, file in self.stage.files.items()}
        is_whole = self.stage.is_whole and not taking_helms
        for layer in self.stage.layers:
            spec: dict[str, Any] = {"kind": "Component" if layer.is_component else "Kustomization", "patches": []}
            for key, setting in layer.spec.items():
                if key in ("generators", "transformers"):
                    spec[key] = list(map(_inline, setting))
                elif key in GENERATORS and not is_whole:
                    spec[key] = [generator for generator in setting if self._has_base(generator, GENERATORS[key])]
                elif not key.startswith("patches"):
                    spec[key] = setting
            for key in ("patchesstrategicmerge", "patches", "patchesjson6902"):  # in kustomize's order
                for patch in layer.spec.get(key, ()):
                    for content, entry in _patch_entries(patch, is_whole):
                        name = f"p{len(contents)}.yaml"
                        contents[layer.name + name] = content
                        names[layer.name + name] = str(patch.file or f"{patch.entry.file}:{patch.entry.line}")
                        spec.setdefault("patches" if key == "patchesstrategicmerge" else key, []).append(
                            {"path": name, **entry}
                        )
            if layer is taking_helms:
                spec["resources"] = ["helm", *spec.get("resources", ())]
            # A reference to a generated object then holds, whether or not kustomize was told where references are.
            spec["generatoroptions"] = {**(spec.get("generatoroptions") or {}), "disableNameSuffixHash": True}
            spec |= {} if layer.parent else program.WITH_ORIGINS
            contents[layer.name + program.FILE_NAME] = json.dumps(spec, ensure_ascii=False).encode(errors="replace")
            names[layer.name + program.FILE_NAME] = str(layer.source.file)
        return contents, names

    def _has_base(self, generator: Mapping[str, Any], kind: str) -> bool:
        """False for a generator that changes an object which is missing from the copy."""
        if generator.get("behavior") not in ("merge", "replace"):
            return True
        made = [other for layer in self.stage.layers for key in GENERATORS for other in layer.spec.get(key, ())]
        names = [other.get("name") for other in made if other.get("behavior") not in ("merge", "replace")]
        return generator.get("name") in names + [document.name for document, _ in self._as_written(kind)]

    def _as_written(self, kind: str, origin: str = "") -> Iterator[tuple[DeployerObject, Layer]]:
        for name in [origin] if origin in self.stage.resources else self.stage.resources:
            for document in self._shelf.documents(self.stage.files[name], (kind,)):
                yield document, self.stage.resources[name]

    def _traced(self, built: program.Built) -> DeployerObject:
        """The object, placed at the file that has the last word on it."""
        made = DeployerObject(YamlNode(yamlio.load(built.text, f"the build of {self.file}"), self.file, 0))
        generated = [file for name, files in self.stage.generated_from.items() if name in made.name for file in files]
        generated = generated if made.kind in GENERATORS.values() else []

        def likeness(candidate: tuple[DeployerObject, Layer]) -> tuple[bool, int, bool]:
            written, _ = candidate
            return written.name in made.name, len(written.name), written.namespace == made.namespace

        found = max(self._as_written(made.kind, built.origin), key=likeness, default=None)
        if found and (built.origin or found[0].name in made.name):
            written, layer = found
            layers = self.acting_on(layer)
            patches = [part for layer in layers for part in _patches_of(layer, written)]
            place, read_from = patches[-1] if patches else written.root, [written.root.file, *self.inputs_of(layer)]
        else:
            place = replace(made.root, file=generated[0] if len(generated) == 1 else self.file)
            read_from = [file for layer in self.stage.layers for file in layer.inputs]
        return DeployerObject(
            replace(place, value=made.root.value),
            read_from=(*read_from, *generated),
            unresolved=tuple(self.stage.not_applied),
            text=built.text,
        )

    def acting_on(self, layer: Layer) -> list[Layer]:
        """The kustomizations and components that can change an object of `layer`, in the order in which they do."""

        def with_components(parent: Layer) -> list[Layer]:
            components = [other for other in self.stage.layers if other.parent is parent and other.is_component]
            return [*(inner for component in components for inner in with_components(component)), parent]

        return [acting for above in layer.lineage for acting in with_components(above)]

    def inputs_of(self, layer: Layer) -> list[Path]:
        """The files, besides its own, that can change an object of `layer`."""
        layers = self.acting_on(layer)
        if any(key in acting.spec for acting in layers for key in _COPIES_BETWEEN_OBJECTS):
            return self.files
        return [file for acting in layers for file in acting.inputs]


def _inline(plugin: Mapping[str, Any]) -> str:
    return yamlio.dump(plugin)


def _patch_entries(patch: Patch, is_whole: bool) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """A patch with no target fails the build if its object is missing. One with a target is then let be."""
    settings = {key: patch.entry[key].value for key in ("target", "options") if patch.entry[key]}
    if is_whole or "target" in settings:
        if patch.parts:
            yield patch.content, settings
        return
    for part in patch.parts:
        aimed_at = DeployerObject(part)
        target = {"kind": aimed_at.kind, "name": re.escape(aimed_at.name), "namespace": aimed_at.namespace}
        yield yamlio.dump(part.value).encode(errors="replace"), {**settings, "target": target}


def _patches_of(layer: Layer, written: DeployerObject) -> Iterator[YamlNode]:
    """The merge patches of an object's `spec` that have files of their own. A fix belongs in the last."""
    for patch in layer.patches:
        target = patch.entry["target"]
        if not patch.file or target["labelSelector"] or target["annotationSelector"]:
            continue
        for part in patch.parts:
            aimed_at = DeployerObject(part)
            kind = target["kind"].text or aimed_at.kind
            name = target["name"].text if target else re.escape(aimed_at.name)
            if kind == written.kind and aimed_at.has_spec and _matches(name, written.name):
                yield part


def _matches(pattern: str, name: str) -> bool:
    try:
        return bool(re.fullmatch(pattern or ".*", name))
    except re.error:  # Go knows patterns that Python does not
        return False
