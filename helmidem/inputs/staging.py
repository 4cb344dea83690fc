"""A copy of a kustomization, with all that it takes in, in which every path leads to a file of the copy.

Kustomize gets only this. So it fetches no remote base, runs no plugin, and reads nothing that the run may not.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from helmidem.errors import HelmidemError, LimitError
from helmidem.inputs import paths
from helmidem.inputs.documents import Shelf
from helmidem.inputs.yaml_node import YamlNode, parts_of
from helmidem.logins import without_login
from helmidem.model.release import PassedOver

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
    patches: list[Patch] = field(default_factory=list)

    @property
    def lineage(self) -> Iterator[Layer]:
        yield self
        if self.parent:
            yield from self.parent.lineage


@dataclass(frozen=True)
class Patch:
    """The documents of a patch, and the entry that names it."""

    entry: YamlNode
    parts: list[YamlNode]
    content: bytes
    file: Path | None  # None for one that is written in the kustomization


class Stage:
    """The copy, as a plan: each file is read when it is built. What stands in the way is in `faults`."""

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.layers: list[Layer] = []
        self.files: dict[str, Path] = {}  # by their names in the copy
        self.resources: dict[str, Layer] = {}  # those of them that hold objects
        self.generated_from: dict[str, list[Path]] = {}  # by the name of the ConfigMap or Secret
        self.charts: list[tuple[YamlNode, Layer]] = []
        self.passed_over: list[PassedOver] = []
        self.not_applied: list[str] = []
        self.faults: list[HelmidemError] = []
        self.is_whole = True  # else some objects are missing from the copy, so a patch may find no target

    def add(self, source: YamlNode, folder: Path, parent: Layer | None = None, is_component: bool = False) -> str:
        """Take in a kustomization. Returns its path from its parent."""
        if len(self.layers) >= MOST_KUSTOMIZATIONS:
            raise LimitError(f"{self.layers[0].source.file} takes in more than {MOST_KUSTOMIZATIONS} kustomizations")
        name = f"k{len(self.layers)}"
        layer = Layer(source, folder, f"{parent.name}{name}/" if parent else "", parent, is_component)
        layer.inputs.append(source.file)
        self.layers.append(layer)
        try:
            for key in source.map:
                self._add_setting(key.casefold(), source[key], layer)
        except HelmidemError as error:
            self.faults.append(error)
        return name

    def _add_setting(self, key: str, setting: YamlNode, layer: Layer) -> None:
        if key in ("resources", "bases", "components"):
            taken = [self._resource(entry, layer, key == "components") for entry in setting.items]
            layer.spec.setdefault("resources" if key == "bases" else key, []).extend(filter(None, taken))
        elif key in _PATCHES:
            layer.spec[key] = list(filter(None, (self._patch(entry, layer) for entry in setting.items)))
        elif key in GENERATORS:
            layer.spec[key] = list(filter(None, (self._generator(entry, layer) for entry in setting.items)))
        elif key in ("generators", "transformers"):
            layer.spec[key] = [plugin for entry in setting.items for plugin in self._plugins(key, entry, layer)]
        elif key == "helmcharts":
            for entry in setting.items:
                self._add_chart(entry, layer)
        elif key == "helmchartinflationgenerator":
            self._pass_over(setting, "helmChartInflationGenerator is deprecated and not read; write it as helmCharts")
        elif key not in _NOT_COPIED:
            layer.spec[key] = self._setting(key, setting, layer)

    def _add_chart(self, entry: YamlNode, layer: Layer) -> None:
        self.charts.append((entry, layer))
        self.is_whole = False

    def _pass_over(self, entry: YamlNode, reason: str) -> None:
        self.passed_over.append(PassedOver(str(entry.file), entry.line, reason))
        self.is_whole = False

    def _place(self, entry: YamlNode, layer: Layer) -> Path:
        place = self.shelf.boundary.follow(paths.normal(layer.folder / entry.text))
        if _is_remote(entry, layer):
            raise entry.fault(f"names {without_login(entry.text)}, which is not downloaded; keep a copy here")
        if not place.exists():
            raise entry.fault(f"names {place}, which does not exist")
        return place

    def _copy(self, file: Path, layer: Layer) -> str:
        name = f"f{len(self.files)}.yaml"
        self.files[layer.name + name] = file
        return name

    def _resource(self, entry: YamlNode, layer: Layer, is_component: bool) -> str | None:
        if _is_remote(entry, layer):
            url = without_login(entry.text)
            self._pass_over(entry, f"the remote base {url} is not downloaded; if it deploys a chart, keep a copy here")
            if is_component:
                self.not_applied.append(f"the remote component {url} is not applied")
            return None
        try:
            place = self._place(entry, layer)
            if not place.is_dir():
                name = self._copy(place, layer)
                self.resources[layer.name + name] = layer
                return name
            if not (file := file_in(place)):
                raise entry.fault(f"names {place}, which has no kustomization.yaml")
            if any(file.resolve() == above.source.file.resolve() for above in layer.lineage):
                raise HelmidemError(f"{file} takes itself in")
            return self.add(self.shelf.first_part(file), place, layer, is_component)
        except LimitError:
            raise
        except HelmidemError as error:
            self.faults.append(error)  # and go on, since the rest is still no release of its own
            return None

    def _patch(self, entry: YamlNode, layer: Layer) -> Patch | None:
        if isinstance(entry.value, str):
            is_inline = bool(re.search(r"\n|: ", entry.value))
            entry = replace(entry, value={"patch" if is_inline else "path": entry.value})
        if _is_remote(entry["path"], layer):
            self.not_applied.append(f"the remote patch {without_login(entry['path'].text)} is not applied")
            return None
        if entry["path"]:
            file = self._place(entry["path"], layer)
            layer.inputs.append(file)
            patch = Patch(entry, self.shelf.parts(file), self.shelf.boundary.read(file), file)
        else:
            content = entry["patch"].required.encode(errors="replace")
            patch = Patch(entry, parts_of(content, Path(f"{entry.file}:{entry.line}: the patch, line")), content, None)
        layer.patches.append(patch)
        return patch

    def _generator(self, entry: YamlNode, layer: Layer) -> dict[str, Any] | None:
        for literal in entry["literals"].items:
            if "=" not in literal.text:
                raise literal.fault("must be KEY=VALUE")  # kustomize would quote it
        named = [path.rpartition("=")[2] for path in entry["files"].texts + entry["envs"].texts]
        sources = [self.shelf.boundary.follow(paths.normal(layer.folder / path)) for path in named]
        self.generated_from.setdefault(entry["name"].text, []).extend(sources)
        if all(source.is_file() for source in sources):
            return self._with_copies(entry, layer, [])
        self.is_whole = False  # such files are often kept out of git; whoever asks for the object reports it missing
        return None

    def _plugins(self, key: str, entry: YamlNode, layer: Layer) -> Iterator[dict[str, Any]]:
        """Of the plugins that an entry configures, those that are built into kustomize."""
        if "\n" in entry.text:
            parts = [replace(entry, value=part.value, node=None) for part in parts_of(entry.text, entry.file)]
        elif _is_remote(entry, layer) or self._place(entry, layer).is_dir():
            parts = [replace(entry, value={"kind": without_login(entry.text)})]
        else:
            layer.inputs.append(self._place(entry, layer))
            parts = self.shelf.parts(self._place(entry, layer))
        for part in parts:
            kind = part["kind"].text
            if kind == "HelmChartInflationGenerator":
                self._add_chart(part, layer)
            elif part["apiVersion"].text == "builtin" and kind.endswith(("Transformer", "Generator")):
                yield self._with_copies(part, layer, layer.inputs)
            elif key == "transformers":
                self.not_applied.append(f"the transformer {kind} of {entry.file} is not run")
            elif kind.lower() == "ksops":  # it gives Secrets, which are read from their encrypted files
                self.is_whole = False
            else:
                self._pass_over(entry, f"the generator {kind} is not run; if it deploys a chart, check that chart")

    def _with_copies(self, settings: YamlNode, layer: Layer, inputs: list[Path]) -> dict[str, Any]:
        return {key: self._setting(key.casefold(), settings[key], layer, inputs) for key in settings.map}

    def _setting(self, key: str, setting: YamlNode, layer: Layer, inputs: list[Path] | None = None) -> Any:
        """A setting with each file that it names replaced by a copy. The files are added to `inputs`."""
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


def _is_remote(entry: YamlNode, layer: Layer) -> bool:
    return bool(_REMOTE.match(entry.text)) and not (layer.folder / entry.text).exists()
