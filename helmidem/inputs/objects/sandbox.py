"""Plans a copy of a kustomization and all that it takes in, in which every path leads to a file of the copy.

Kustomize gets only this. So it fetches no remote base, runs no plugin, and reads nothing that the run may not.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.inputs.files import paths
from helmidem.inputs.files.cache import FileCache
from helmidem.inputs.files.yaml_node import YamlNode, parts_of
from helmidem.inputs.objects.source_files import SourceFiles
from helmidem.model.gap import Gap
from helmidem.model.release import PassedOver
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError, LimitError
from helmidem.support.logins import without_login

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
GENERATORS = {"configmapgenerator": "ConfigMap", "secretgenerator": "Secret"}
MOST_KUSTOMIZATIONS = 5000

# Keys are compared in lower case, since kustomize takes them in any.
_PATCHES = ("patchesstrategicmerge", "patches", "patchesjson6902")
_NAMES_A_FILE = ("path", "env", "targetfilepath")
_NAMES_FILES = ("files", "envs", "paths", "crds", "configurations")
_HOLDS_SUCH_KEYS = ("openapi", "replacements")
_NOT_COPIED = ("helmglobals", "validators", "buildmetadata", "apiversion", "kind", "metadata")
_REMOTE = re.compile(r"\w+://|git(::|@)|gh:|[\w-]+(\.[\w-]+)*\.(com|org|io)[:/]|.*\?ref=")


def file_in(folder: Path) -> Path | None:
    return next((folder / name for name in FILE_NAMES if (folder / name).is_file()), None)


def kustomization_in(folder: Path, files: SourceFiles) -> Sequence[Path]:
    """Return the folder's kustomization, with any files that are merged into it."""
    return next(filter(None, (files.parts_at(folder / name) for name in FILE_NAMES)), ())


def first_node(parts: Sequence[Path], file_cache: FileCache) -> YamlNode:
    first, *others = map(file_cache.first_node, parts)
    return replace(first, value=values.merge(first.map, *(other.map for other in others))) if others else first


class OverlayFault(NamedTuple):
    """What is wrong with one file of an overlay."""

    file: Path
    error: HelmidemError


@dataclass(eq=False)
class Layer:
    """One kustomization in the copy."""

    source: YamlNode
    folder: Path  # where its paths start
    name: str  # its folder in the copy, with a slash at the end; empty at the top
    parent: Layer | None
    is_component: bool
    spec: dict[str, Any] = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)  # the files that decide what it does to the objects
    patches: list[KustomizePatch] = field(default_factory=list)
    components: list[Layer] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)  # its settings that are broken, and so are left out

    @property
    def lineage(self) -> Iterator[Layer]:
        yield self
        if self.parent:
            yield from self.parent.lineage


@dataclass(frozen=True)
class KustomizePatch:
    """The documents of a patch, and the entry that names it."""

    entry: YamlNode
    parts: list[YamlNode]
    content: bytes
    file: Path | None  # None for one that is written in the kustomization


class Sandbox:
    """The copy, as a plan: each file is read when it is built. What is broken is left out, and is in `faults`."""

    def __init__(self, file_cache: FileCache, source_files: SourceFiles) -> None:
        self.file_cache, self._source_files = file_cache, source_files
        self._merged: dict[Path, Sequence[Path]] = {}  # the parts of each file that an artifact merges others into
        self.layers: list[Layer] = []
        self.files: dict[str, Path] = {}  # by their names in the copy
        self.resources: dict[str, Layer] = {}  # those of them that hold objects
        self.generated_from: dict[str, list[Path]] = {}  # by the name of the ConfigMap or Secret
        self.charts: list[tuple[YamlNode, Layer]] = []
        self.passed_over: list[PassedOver] = []
        self.not_applied: list[Gap] = []
        self.faults: list[OverlayFault] = []
        self.is_whole = True  # else some objects are missing from the copy, so a patch may find no target

    def add(self, source: YamlNode, folder: Path, parent: Layer | None = None, is_component: bool = False) -> str:
        """Take in a kustomization. Returns its path from its parent."""
        if len(self.layers) >= MOST_KUSTOMIZATIONS:
            raise LimitError(f"{self.layers[0].source.file} takes in more than {MOST_KUSTOMIZATIONS} kustomizations")
        name = f"k{len(self.layers)}"
        layer = Layer(source, folder, f"{parent.name}{name}/" if parent else "", parent, is_component)
        layer.inputs.append(source.file)
        self.layers.append(layer)
        if parent and is_component:
            parent.components.append(layer)
        with self._leaving_out(layer):
            for key in source.map:
                with self._leaving_out(layer, changes_objects=key.casefold() not in ("resources", "bases")):
                    self._add_setting(key.casefold(), source[key], layer)
        return name

    def content_of(self, file: Path) -> bytes:
        if file in self._merged:
            return yamlio.dump(first_node(self._merged[file], self.file_cache).value).encode(errors="replace")
        return self.file_cache.boundary.read(file)

    def leave_out(self, name: str, error: HelmidemError) -> None:
        """Drop a resource that has turned out to be broken, by its name in the copy."""
        layer = self.resources.pop(name)
        layer.spec["resources"].remove(name.removeprefix(layer.name))
        self.faults.append(OverlayFault(self.files[name], error))
        self.is_whole = False

    @contextmanager
    def _leaving_out(self, layer: Layer, *, changes_objects: bool = True) -> Iterator[None]:
        """Catch a fault in the block, so that it costs only the setting or the entry that the block adds."""
        try:
            yield
        except LimitError:
            raise
        except HelmidemError as error:
            self.faults.append(OverlayFault(layer.source.file, error))
            self.is_whole = False
            if changes_objects:
                layer.gaps.append(Gap("broken-overlay", detail=str(error)))

    def _add_setting(self, key: str, setting: YamlNode, layer: Layer) -> None:
        if key in ("resources", "bases", "components"):
            taken = layer.spec.setdefault("resources" if key == "bases" else key, [])
            for entry in setting.items:
                with self._leaving_out(layer, changes_objects=key == "components"):
                    taken += filter(None, [self._resource(entry, layer, key == "components")])
        elif key in _PATCHES:
            layer.spec[key] = []
            for entry in setting.items:
                with self._leaving_out(layer):
                    layer.spec[key] += filter(None, [self._patch(entry, layer)])
        elif key in GENERATORS:
            layer.spec[key] = list(filter(None, (self._generator(entry, layer) for entry in setting.items)))
        elif key in ("generators", "transformers"):
            layer.spec[key] = [plugin for entry in setting.items for plugin in self._plugins(key, entry, layer)]
        elif key == "helmcharts":
            self.charts += [(entry, layer) for entry in setting.items]
            self.is_whole = False
        elif key == "helmchartinflationgenerator":
            self._pass_over(setting, Gap("kustomize-chart", "helmChartInflationGenerator"), deploys=True)
        elif key not in _NOT_COPIED:
            layer.spec[key] = self._setting(key, setting, layer)

    def _pass_over(self, entry: YamlNode, gap: Gap, *, deploys: bool) -> None:
        self.passed_over.append(PassedOver(str(entry.file), entry.line, gap, deploys))
        self.is_whole = False

    def _place(self, entry: YamlNode, layer: Layer) -> Path:
        """Return the user's file that an entry names, or else the folder."""
        place = self._source_files.follow(layer.folder / entry.text)
        if self._is_remote(entry, layer):
            raise entry.fault(f"names {without_login(entry.text)}, which is not downloaded; keep a copy here")
        if self._source_files.is_dir(place):
            return place
        if not (parts := self._source_files.parts_at(place)):
            raise entry.fault(f"names {place}, which does not exist")
        if len(parts) > 1:
            self._merged[parts[0]] = parts
            layer.inputs += parts[1:]
        return parts[0]

    def _is_remote(self, entry: YamlNode, layer: Layer) -> bool:
        place = paths.normal(layer.folder / entry.text)
        is_url = bool(_REMOTE.match(entry.text))
        return is_url and not (self._source_files.is_dir(place) or self._source_files.parts_at(place))

    def _copy(self, file: Path, layer: Layer) -> str:
        name = f"f{len(self.files)}.yaml"
        self.files[layer.name + name] = file
        return name

    def _resource(self, entry: YamlNode, layer: Layer, is_component: bool) -> str | None:
        if self._is_remote(entry, layer):
            url = without_login(entry.text)
            self._pass_over(entry, Gap("remote-base", url), deploys=False)
            if is_component:
                self.not_applied.append(Gap("remote-part", f"component {url}"))
            return None
        place = self._place(entry, layer)
        if not self._source_files.is_dir(place):
            name = self._copy(place, layer)
            self.resources[layer.name + name] = layer
            return name
        if not (parts := kustomization_in(place, self._source_files)):
            raise entry.fault(f"names {place}, which has no kustomization.yaml")
        if any(parts[0].resolve() == above.source.file.resolve() for above in layer.lineage):
            raise HelmidemError(f"{parts[0]} takes itself in")
        layer.inputs += parts[1:]
        return self.add(first_node(parts, self.file_cache), place, layer, is_component)

    def _patch(self, entry: YamlNode, layer: Layer) -> KustomizePatch | None:
        if isinstance(entry.value, str):
            is_inline = bool(re.search(r"\n|: ", entry.value))
            entry = replace(entry, value={"patch" if is_inline else "path": entry.value})
        if self._is_remote(entry["path"], layer):
            self.not_applied.append(Gap("remote-part", f"patch {without_login(entry['path'].text)}"))
            return None
        if entry["path"]:
            file = self._place(entry["path"], layer)
            layer.inputs.append(file)
            patch = KustomizePatch(entry, self.file_cache.nodes(file), self.content_of(file), file)
        else:
            content = entry["patch"].required.encode(errors="replace")
            patch = KustomizePatch(
                entry, parts_of(content, Path(f"{entry.file}:{entry.line}: the patch, line")), content, None
            )
        layer.patches.append(patch)
        return patch

    def _generator(self, entry: YamlNode, layer: Layer) -> dict[str, Any] | None:
        for literal in entry["literals"].items:
            if "=" not in literal.text:
                raise literal.fault("must be KEY=VALUE")  # kustomize would quote it
        named = [path.rpartition("=")[2] for path in entry["files"].texts + entry["envs"].texts]
        places = [self._source_files.follow(layer.folder / path) for path in named]
        sources = [file for place in places for file in self._source_files.parts_at(place) or [place]]
        self.generated_from.setdefault(entry["name"].text, []).extend(sources)
        if all(map(self._source_files.parts_at, places)):
            return self._with_copies(entry, layer, [])
        self.is_whole = False  # such files are often kept out of git; whoever asks for the object reports it missing
        return None

    def _plugins(self, key: str, entry: YamlNode, layer: Layer) -> Iterator[dict[str, Any]]:
        """Yield those of an entry's plugins that are built into kustomize, and note the others."""
        if "\n" in entry.text:
            parts = [replace(entry, value=part.value, node=None) for part in parts_of(entry.text, entry.file)]
        elif self._is_remote(entry, layer) or self._source_files.is_dir(self._place(entry, layer)):
            parts = [replace(entry, value={"kind": without_login(entry.text)})]
        else:
            layer.inputs.append(self._place(entry, layer))
            parts = self.file_cache.nodes(self._place(entry, layer))
        for part in parts:
            kind = part["kind"].text
            if kind == "HelmChartInflationGenerator":
                self.charts.append((part, layer))
                self.is_whole = False
            elif part["apiVersion"].text == "builtin" and kind.endswith(("Transformer", "Generator")):
                yield self._with_copies(part, layer, layer.inputs)
            elif key == "transformers":
                self.not_applied.append(Gap("transformer", kind, str(entry.file)))
            elif kind.lower() == "ksops":  # it gives Secrets, which are read from their encrypted files
                self.is_whole = False
            else:
                self._pass_over(entry, Gap("kustomize-generator", kind), deploys=False)

    def _with_copies(self, settings: YamlNode, layer: Layer, inputs: list[Path]) -> dict[str, Any]:
        return {key: self._setting(key.casefold(), settings[key], layer, inputs) for key in settings.map}

    def _setting(self, key: str, setting: YamlNode, layer: Layer, inputs: list[Path] | None = None) -> Any:
        """Return a setting with each file that it names replaced by a copy. The files are added to `inputs`."""
        inputs = layer.inputs if inputs is None else inputs
        if not setting:
            return setting.value
        if key in _NAMES_A_FILE:
            inputs.append(self._place(setting, layer))
            return self._copy(inputs[-1], layer)
        if key == "files":  # a generator's, whose names become keys
            pairs = [(entry, *entry.text.rpartition("=")) for entry in setting.items]
            return [
                f"{name or Path(path).name}={self._setting('path', replace(entry, value=path), layer, inputs)}"
                for entry, name, _, path in pairs
            ]
        if key in _NAMES_FILES:
            return [self._setting("path", entry, layer, inputs) for entry in setting.items]
        if key in _HOLDS_SUCH_KEYS and isinstance(setting.value, list):
            return [self._with_copies(entry, layer, inputs) for entry in setting.items]
        return self._with_copies(setting, layer, inputs) if key in _HOLDS_SUCH_KEYS else setting.value
