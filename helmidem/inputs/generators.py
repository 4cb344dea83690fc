"""The parameters that an ApplicationSet's generators give."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from helmidem import values, yamlio
from helmidem.inputs import patterns
from helmidem.inputs.builder import UNRESOLVED_TEXT, ReleaseBuilder
from helmidem.inputs.documents import YamlNode, parts_in

Parameters = dict[str, Any]
Fill = Callable[[Any, Sequence[Parameters]], list[Any]]  # a tree's templates, filled in with each set


def flattened(tree: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(tree, Mapping | list):
        return {prefix[:-1]: tree if isinstance(tree, str) else json.dumps(tree)}
    children = tree.items() if isinstance(tree, Mapping) else enumerate(tree)
    return {name: text for key, child in children for name, text in flattened(child, f"{prefix}{key}.").items()}


class Generators:
    def __init__(self, builder: ReleaseBuilder, is_go: bool, fill: Fill) -> None:
        self._draft, self._is_go, self._fill = builder, is_go, fill

    def parameters(self, generator: YamlNode) -> list[Parameters]:
        known = {"list": self._list, "git": self._git, "matrix": self._matrix, "merge": self._merge}
        sets: list[Parameters] = []
        for kind in [key for key in generator.map if key != "selector"]:
            if kind in known:
                found = known[kind](generator[kind])
                sets += [each for each in found if patterns.selects(generator["selector"], flattened(each))]
            else:
                self._draft.unresolved.append(f"the parameters of its {kind} generator are not in the repository")
                cluster = dict.fromkeys(("name", "nameNormalized", "server"), UNRESOLVED_TEXT)
                metadata: Parameters = {"metadata": {"labels": {}, "annotations": {}}}
                sets += self._with_values(generator[kind], [cluster | metadata])
        return sets

    def _list(self, spec: YamlNode) -> list[Parameters]:
        more = replace(spec["elementsYaml"], value=yamlio.load(spec["elementsYaml"].text, f"{spec.file}: elementsYaml"))
        return [element.map for element in spec["elements"].items + more.items]

    def _matrix(self, spec: YamlNode) -> list[Parameters]:
        if len(children := spec["generators"].items) != 2:
            raise spec["generators"].fault("must list two generators")
        outer = self.parameters(children[0])
        # The second generator can use the parameters of the first.
        inner = [replace(children[1], value=filled) for filled in self._fill_generator(children[1], outer)]
        return [values.merge(b, a) for a, second in zip(outer, inner, strict=True) for b in self.parameters(second)]

    def _fill_generator(self, generator: YamlNode, sets: Sequence[Parameters]) -> list[Any]:
        """Its `values` wait for the generator's own parameters."""
        kept = {kind: {"values": spec["values"]} for kind, spec in generator.map.items() if values.dig(spec, "values")}
        rest = values.merge(generator.map, {kind: {"values": None} for kind in kept})
        return [values.merge(filled, kept) for filled in self._fill(rest, sets)]

    def _merge(self, spec: YamlNode) -> list[Parameters]:
        def key(parameters: Parameters) -> tuple[str | None, ...]:
            return tuple(map(flattened(parameters).get, spec["mergeKeys"].texts))

        base, *overrides = [self.parameters(child) for child in spec["generators"].items] or [[]]
        for sets in overrides:
            by_key = {key(each): each for each in sets}
            base = [values.merge(each, by_key.get(key(each), {})) for each in base]
        return base

    def _git(self, spec: YamlNode) -> list[Parameters]:
        entries = spec["directories"].items or spec["files"].items
        wanted = [entry["path"].required for entry in entries if not entry["exclude"].flag]
        unwanted = [entry["path"].required for entry in entries if entry["exclude"].flag]
        tops = [re.split(r"[^/]*[*?\[{]", pattern)[0] for pattern in wanted]
        root = self._draft.checkout(spec["repoURL"].required, spec["revision"].text, next(iter(tops), "."))
        of_folders = bool(spec["directories"])
        matches = patterns.glob_matches if of_folders else patterns.pathspec_matches
        found = [
            path
            for path in sorted(_listing(root, of_folders))
            if any(matches(each, path) for each in wanted) and not any(matches(each, path) for each in unwanted)
        ]
        if not found:
            self._draft.unresolved.append("its git generator matches nothing in the local checkout")
        sets = []
        for path in map(PurePosixPath, found):
            about = self._about(path, None, spec) if of_folders else self._about(path.parent, path.name, spec)
            sets += [content | about for content in ([{}] if of_folders else self._contents(root / path))]
        return self._with_values(spec, sets)

    def _contents(self, file: Path) -> list[Parameters]:
        self._draft.read_from.append(file)
        content = next(iter(parts_in(file)), YamlNode(None, file))
        listed = [each.map for each in (content.items if isinstance(content.value, list) else [content])]
        return listed if self._is_go else [dict(flattened(each)) for each in listed]

    def _about(self, folder: PurePosixPath, filename: str | None, spec: YamlNode) -> Parameters:
        names = {"basename": folder.name or "."} | ({"filename": filename} if filename else {})
        names |= {
            f"{key}Normalized": re.sub(r"[^-a-z0-9.]", "-", name.lower()).strip("-.") for key, name in names.items()
        }
        at = (*filter(None, [spec["pathParamPrefix"].text]), "path")
        if self._is_go:
            return dict(values.nest(at, {"path": str(folder), "segments": str(folder).split("/"), **names}))
        path = ".".join(at)
        segments = {f"{path}[{index}]": segment for index, segment in enumerate(folder.parts)}
        return {path: str(folder), **segments, **{f"{path}.{key}": name for key, name in names.items()}}

    def _with_values(self, spec: YamlNode, sets: list[Parameters]) -> list[Parameters]:
        if not spec["values"]:
            return sets
        return [
            each | {"values": filled} for each, filled in zip(sets, self._fill(spec["values"].map, sets), strict=True)
        ]


def _listing(root: Path, of_folders: bool) -> Iterator[str]:
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git" and not (of_folders and name.startswith("."))]
        yield from ((Path(parent) / name).relative_to(root).as_posix() for name in (folders if of_folders else files))
