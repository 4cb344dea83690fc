"""Builds a kustomization with the real kustomize, and traces each object back to its file."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.documents import DeployerObject, kinds_named
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.sandbox import GENERATORS, KustomizePatch, Layer, OverlayFault, Sandbox
from helmidem.inputs.objects.source_files import SourceFiles
from helmidem.manifests.render import Render
from helmidem.model.gap import Gap
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.tools import kustomize
from helmidem.tools.helm import Helm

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

    def __init__(
        self, spec: YamlNode, folder: Path, file_cache: FileCache, helm: Helm, files: SourceFiles | None = None
    ) -> None:
        self.file, self.folder = spec.file, folder
        self.sandbox = Sandbox(file_cache, files or SourceFiles(file_cache.boundary))
        self.sandbox.add(spec, folder)
        self._file_cache, self._helm = file_cache, helm
        self._documents: dict[int, DeployerObject] = {}
        self._unbuilt: dict[Layer, HelmidemError] = {}  # the kustomizations that kustomize fails on

    @cached_property
    def files(self) -> list[Path]:
        """Return all the files that the overlay is made from."""
        inputs = [file for layer in self.sandbox.layers for file in layer.inputs]
        return list(dict.fromkeys([*inputs, *self.sandbox.files.values()]))

    @cached_property
    def kinds(self) -> set[str]:
        """Return the kinds of object that the overlay may hold, from the text of its files."""
        held = {kind for name in self.sandbox.resources for kind in self._file_cache.kinds_in(self.sandbox.files[name])}
        return held | {kind for layer in self.sandbox.layers for key, kind in GENERATORS.items() if key in layer.spec}

    @cached_property
    def built(self) -> list[kustomize.Built]:
        """Build the overlay, and return kustomize's output. What it fails on is left out, and is in `faults`."""
        top = self.sandbox.layers[0]
        while top not in self._unbuilt:
            if not isinstance(built := self._tried(top), HelmidemError):
                return built
            self._leave_out_what_fails(top, built)
        return []

    @property
    def faults(self) -> list[OverlayFault]:
        """Return what is broken in the overlay. Only a build finds all of it."""
        return [
            *self.sandbox.faults,
            *(OverlayFault(layer.source.file, error) for layer, error in self._unbuilt.items()),
        ]

    def documents(self, kinds: Collection[str]) -> list[DeployerObject]:
        """Return its objects of some kinds. Those that cannot be built are as they are written, and say so."""
        if self.kinds.isdisjoint(kinds):
            return []
        for index, built in enumerate(self.built):
            if index not in self._documents and not kinds_named(built.text.encode()).isdisjoint(kinds):
                self._documents[index] = self._traced(built)
        documents = [document for _, document in sorted(self._documents.items()) if document.kind in kinds]
        for written, layer in self._written(kinds) if self._unbuilt else ():
            if failed := next((above for above in layer.lineage if above in self._unbuilt), None):
                namespace = next(filter(None, (above.spec.get("namespace") for above in [*layer.lineage][::-1])), None)
                body = values.merge(written.root.map, {"metadata": {"namespace": namespace}} if namespace else {})
                gap = Gap("broken-overlay", detail=str(self._unbuilt[failed]))
                documents.append(self._placed(written, layer).changed(body).lacking(gap))
        return documents

    def as_written(self, kinds: Collection[str]) -> list[DeployerObject]:
        """Return its objects of some kinds as their files have them. Nothing is built."""
        return [] if self.kinds.isdisjoint(kinds) else [self._placed(*found) for found in self._written(kinds)]

    def _placed(self, written: DeployerObject, layer: Layer) -> DeployerObject:
        """Add to an object the files that have a part in it."""
        layers = self.acting_on(layer)
        return replace(
            written,
            read_from=(written.root.file, *self.inputs_of(layer)),
            written_in=(written.root.file, *(acting.source.file for acting in layers)),
            unresolved=tuple(self.gaps_of(layer)),
        )

    def gaps_of(self, layer: Layer) -> list[Gap]:
        """Return what could change an object of `layer`, and is not applied."""
        return [*self.sandbox.not_applied, *(gap for acting in self.acting_on(layer) for gap in acting.gaps)]

    def _tried(self, layer: Layer) -> list[kustomize.Built] | HelmidemError:
        """Build one of its kustomizations alone."""
        try:
            contents, names = self._copy()
            own = {name.removeprefix(layer.name): contents[name] for name in contents if name.startswith(layer.name)}
            return kustomize.build(self._helm, own, names)
        except HelmidemError as error:
            return error

    def _leave_out_what_fails(self, layer: Layer, error: HelmidemError) -> None:
        """Find the files and the innermost kustomizations that make `layer` fail, so that the rest can be built."""
        known = len(self.faults)
        for name in [name for name in self.sandbox.resources if name.startswith(layer.name)]:
            try:
                self._file_cache.nodes(self.sandbox.files[name])
                if f"'{self.sandbox.files[name]}'" in str(error):
                    raise error
            except HelmidemError as fault:
                self.sandbox.leave_out(name, fault)
        for inner in self.sandbox.layers if isinstance(error, ProgramError) and len(self.faults) == known else ():
            is_base = inner.parent is layer and not inner.is_component and inner not in self._unbuilt
            if is_base and isinstance(failure := self._tried(inner), HelmidemError):
                self._leave_out_what_fails(inner, failure)
        if len(self.faults) == known:
            self._unbuilt[layer], self.sandbox.is_whole = error, False
            if layer.parent:
                layer.parent.spec["resources"].remove(layer.name.removeprefix(layer.parent.name).rstrip("/"))

    def post_render(self, layer: Layer, output: str, *, alone: bool = True) -> str:
        """Return what becomes of Helm's output when `layer` takes it in; unless `alone`, with the overlay's other
        objects.
        """
        rendered = kustomize.HelmOutput(output)
        if not rendered.files:
            return output
        changed = self.changed_by_generators(layer)
        rendered_names = {(found.kind, found.name) for found in Render(output).resources()} if changed else set()
        contents, names = self._copy(layer, rendered_names)
        spec = {"resources": list(rendered.files), "transformers": [_inline(_MARK_AS_HELMS)] if alone else []}
        for name, content in {**rendered.files, kustomize.FILE_NAME: json.dumps(spec).encode()}.items():
            contents[f"{layer.name}helm/{name}"] = content
        objects = kustomize.build(self._helm, contents, names)
        # An object has no origin if it was generated, or if a patch has replaced its annotations.
        generated = self.sandbox.generated_from.keys() - {name for _, name in changed & rendered_names}
        return rendered.after(
            [built for built in objects if not alone or rendered.holds(built) or _has_lost_its_origin(built, generated)]
        )

    def changed_by_generators(self, layer: Layer) -> set[tuple[str, str]]:
        """Return the kind and name of each object that a generator above `layer` merges into or replaces."""
        return {
            (kind, generator.get("name"))
            for acting in self.acting_on(layer)
            for key, kind in GENERATORS.items()
            for generator in acting.spec.get(key, ())
            if generator.get("behavior") in ("merge", "replace")
        }

    def _copy(
        self, taking_helms: Layer | None = None, rendered: Collection[tuple[str, str]] = ()
    ) -> tuple[dict[str, bytes], dict[str, str]]:
        """Return the files for kustomize, and what the user calls each."""
        contents = {name: self.sandbox.content_of(file) for name, file in self.sandbox.files.items()}
        names = {name: str(file) for name, file in self.sandbox.files.items()}
        is_whole = self.sandbox.is_whole and not taking_helms
        for layer in self.sandbox.layers:
            spec: dict[str, Any] = {"kind": "Component" if layer.is_component else "Kustomization", "patches": []}
            for key, setting in layer.spec.items():
                if key in ("generators", "transformers"):
                    spec[key] = list(map(_inline, setting))
                elif key in GENERATORS and not is_whole:
                    spec[key] = [
                        generator for generator in setting if self._has_base(generator, GENERATORS[key], rendered)
                    ]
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
            spec |= {} if layer.parent else kustomize.WITH_ORIGINS
            contents[layer.name + kustomize.FILE_NAME] = json.dumps(spec, ensure_ascii=False).encode(errors="replace")
            names[layer.name + kustomize.FILE_NAME] = str(layer.source.file)
        return contents, names

    def _has_base(self, generator: Mapping[str, Any], kind: str, rendered: Collection[tuple[str, str]]) -> bool:
        """Tell whether the object that a generator merges into or replaces is in the copy, or Helm rendered it."""
        if generator.get("behavior") not in ("merge", "replace") or (kind, generator.get("name")) in rendered:
            return True
        made = [other for layer in self.sandbox.layers for key in GENERATORS for other in layer.spec.get(key, ())]
        names = [other.get("name") for other in made if other.get("behavior") not in ("merge", "replace")]
        return generator.get("name") in names + [document.name for document, _ in self._written((kind,))]

    def _written(self, kinds: Collection[str], origin: str = "") -> Iterator[tuple[DeployerObject, Layer]]:
        for name in [origin] if origin in self.sandbox.resources else self.sandbox.resources:
            for document in self._file_cache.documents(self.sandbox.files[name], kinds):
                yield document, self.sandbox.resources[name]

    def _traced(self, built: kustomize.Built) -> DeployerObject:
        """Return the object, placed at the file that has the last word on it."""
        made = DeployerObject(YamlNode(yamlio.load(built.text, f"the build of {self.file}"), self.file, 0))
        generated = [file for name, files in self.sandbox.generated_from.items() if name in made.name for file in files]
        generated = generated if made.kind in GENERATORS.values() else []

        def likeness(candidate: tuple[DeployerObject, Layer]) -> tuple[bool, int, bool]:
            written, _ = candidate
            return written.name in made.name, len(written.name), written.namespace == made.namespace

        found = max(self._written((made.kind,), built.origin), key=likeness, default=None)
        if found and (built.origin or found[0].name in made.name):
            written, layer = found
            patches = [part for acting in self.acting_on(layer) for part in _patches_of(acting, written)]
            placed = self._placed(written, layer)
            place, others = patches[-1] if patches else written.root, [patch.file for patch in patches]
        else:
            layers = self.sandbox.layers
            place, others = replace(made.root, file=generated[0] if len(generated) == 1 else self.file), []
            placed = DeployerObject(
                place,
                read_from=tuple(file for layer in layers for file in layer.inputs),
                written_in=tuple(layer.source.file for layer in layers),
                unresolved=(*self.sandbox.not_applied, *(gap for layer in layers for gap in layer.gaps)),
            )
        return replace(
            placed,
            root=replace(place, value=made.root.value),
            read_from=(*placed.read_from, *generated),
            written_in=(*placed.written_in, *others, *generated),
            text=built.text,
        )

    def acting_on(self, layer: Layer) -> list[Layer]:
        """List the kustomizations and components that can change an object of `layer`, in the order applied."""

        def with_components(parent: Layer) -> list[Layer]:
            return [*(inner for component in parent.components for inner in with_components(component)), parent]

        return [acting for above in layer.lineage for acting in with_components(above)]

    def inputs_of(self, layer: Layer) -> list[Path]:
        """Return the files, besides its own, that can change an object of `layer`."""
        layers = self.acting_on(layer)
        if self.copies_between_objects(layers):
            return self.files
        return [file for acting in layers for file in acting.inputs]

    @staticmethod
    def copies_between_objects(layers: Iterable[Layer]) -> bool:
        return any(key in layer.spec for layer in layers for key in _COPIES_BETWEEN_OBJECTS)


def _has_lost_its_origin(built: kustomize.Built, generated: Collection[str]) -> bool:
    name = re.search(r"(?m)^  name: (.*)", built.text)
    return not built.origin and not (name and any(made in name[1] for made in generated))


def _inline(plugin: Mapping[str, Any]) -> str:
    return yamlio.dump(plugin)


def _patch_entries(patch: KustomizePatch, is_whole: bool) -> Iterator[tuple[bytes, dict[str, Any]]]:
    """Yield a patch's content and settings.

    In an incomplete copy each gets a target, so that a missing object does not fail the build.
    """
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
    """Yield the merge patches of an object's `spec` that have files of their own. A fix belongs in the last."""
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
