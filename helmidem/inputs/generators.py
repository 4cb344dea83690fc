"""The parameters that an ApplicationSet's generators give."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from helmidem import values, yamlio
from helmidem.boundary import Boundary
from helmidem.inputs import patterns
from helmidem.inputs.builder import ReleaseBuilder
from helmidem.inputs.clusters import OWN_CLUSTER, known_clusters
from helmidem.inputs.documents import UNRESOLVED_TEXT
from helmidem.inputs.yaml_node import YamlNode, parts_of
from helmidem.model.options import Cluster

Parameters = dict[str, Any]
Fill = Callable[[Any, Sequence[Parameters]], list[Any]]  # a tree's templates, filled in with each set

LIST_CLUSTERS = "name the file of Argo CD's cluster Secrets too, or list `clusters` in .helmidem.yaml"
_MADE_UP_CLUSTER = Cluster(UNRESOLVED_TEXT, UNRESOLVED_TEXT)


def flattened(tree: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(tree, Mapping | list):
        return {prefix.removesuffix("."): tree if isinstance(tree, str) else json.dumps(tree)}
    children = tree.items() if isinstance(tree, Mapping) else enumerate(tree)
    return {name: text for key, child in children for name, text in flattened(child, f"{prefix}{key}.").items()}


class Generators:
    """Runs generators on the local files. What they read, and what they lack, goes into the builder."""

    def __init__(self, builder: ReleaseBuilder, is_go: bool, fill: Fill) -> None:
        self._builder, self._is_go, self._fill = builder, is_go, fill
        self._boundary = builder.context.session.boundary
        self.lacks_clusters = False  # a made-up cluster took their place
        self.chose_clusters = False
        self.assumed_own_cluster = False  # it has no Secret, and so no labels

    def parameters(self, generator: YamlNode) -> list[Parameters]:
        known = {
            "list": self._list,
            "git": self._git,
            "clusters": self._clusters,
            "matrix": self._matrix,
            "merge": self._merge,
        }
        sets: list[Parameters] = []
        for kind in [key for key in generator.map if key != "selector"]:
            if kind in known:
                found, selector = known[kind](generator[kind]), generator["selector"]
                sets += [
                    given for given in found if self.lacks_clusters or patterns.selects(selector, flattened(given))
                ]
            else:
                self._builder.unresolved.append(
                    f"the parameters of its {kind} generator are not in the repository; "
                    "check an Application that it generated"
                )
                sets += self._with_values(generator[kind], [_of_cluster(_MADE_UP_CLUSTER)])
        return sets

    def _list(self, spec: YamlNode) -> list[Parameters]:
        more = replace(spec["elementsYaml"], value=yamlio.load(spec["elementsYaml"].text, f"{spec.file}: elementsYaml"))
        return [element.map for element in spec["elements"].items + more.items]

    def _clusters(self, spec: YamlNode) -> list[Parameters]:
        known, selector = known_clusters(self._builder.context), spec["selector"]
        self._builder.read_from += known.read_from
        chosen = [cluster for cluster in known.clusters if patterns.selects(selector, cluster.labels)]
        if known.unread or not known.clusters:
            reason = "; ".join(known.unread) or "no cluster is among the files given"
            self._builder.unresolved.append(f"its clusters generator lacks clusters: {reason}; {LIST_CLUSTERS}")
            self.lacks_clusters = not chosen
            chosen = chosen or [_MADE_UP_CLUSTER]
        elif not (selector["matchLabels"] or selector["matchExpressions"]):
            self.assumed_own_cluster = all(cluster.server != OWN_CLUSTER.server for cluster in chosen)
            if self.assumed_own_cluster:
                chosen.insert(0, OWN_CLUSTER)
        self.chose_clusters = True
        sets = self._with_values(spec, list(map(_of_cluster, chosen)))
        return [{"clusters": sets}] if spec["flatList"].flag else sets

    def _matrix(self, spec: YamlNode) -> list[Parameters]:
        if len(spec["generators"].items) != 2:
            raise spec["generators"].fault("must list two generators")
        first, second = spec["generators"].items
        outer_sets = self.parameters(first)
        # The second generator can use the parameters of the first.
        filled = [replace(second, value=body) for body in self._fill_generator(second, outer_sets)]
        return [
            values.merge(inner, outer)
            for outer, generator in zip(outer_sets, filled, strict=True)
            for inner in self.parameters(generator)
        ]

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
            by_key = {key(parameters): parameters for parameters in sets}
            base = [values.merge(parameters, by_key.get(key(parameters), {})) for parameters in base]
        return base

    def _git(self, spec: YamlNode) -> list[Parameters]:
        entries = spec["directories"].items or spec["files"].items
        wanted = [entry["path"].required for entry in entries if not entry["exclude"].flag]
        unwanted = [entry["path"].required for entry in entries if entry["exclude"].flag]
        fixed_start = re.split(r"[^/]*[*?\[{]", wanted[0])[0] if wanted else "."
        root = self._builder.checkout(spec["repoURL"].required, spec["revision"].text, fixed_start)
        of_folders = bool(spec["directories"])
        matches = patterns.glob_matches if of_folders else patterns.pathspec_matches
        found = [
            PurePosixPath(path)
            for path in sorted(_listing(root, of_folders, self._boundary))
            if any(matches(pattern, path) for pattern in wanted)
            and not any(matches(pattern, path) for pattern in unwanted)
        ]
        if not found:
            self._builder.unresolved.append("its git generator matches nothing in the local checkout")
        sets = []
        for path in found:
            if of_folders:
                sets.append(self._about(path, None, spec))
            else:
                sets += [content | self._about(path.parent, path.name, spec) for content in self._contents(root / path)]
        return self._with_values(spec, sets)

    def _contents(self, file: Path) -> list[Parameters]:
        self._builder.read_from.append(file)
        content = next(iter(parts_of(self._boundary.read(file), file)), YamlNode(None, file))
        listed = [entry.map for entry in (content.items if isinstance(content.value, list) else [content])]
        return listed if self._is_go else [dict(flattened(parameters)) for parameters in listed]

    def _about(self, folder: PurePosixPath, filename: str | None, spec: YamlNode) -> Parameters:
        names = {"basename": folder.name or "."} | ({"filename": filename} if filename else {})
        names |= {f"{key}Normalized": _normalized(name) for key, name in names.items()}
        prefix = spec["pathParamPrefix"].text
        at = (prefix, "path") if prefix else ("path",)
        if self._is_go:
            return dict(values.nest(at, {"path": str(folder), "segments": str(folder).split("/"), **names}))
        path = ".".join(at)
        segments = {f"{path}[{index}]": segment for index, segment in enumerate(folder.parts)}
        return {path: str(folder), **segments, **{f"{path}.{key}": name for key, name in names.items()}}

    def _with_values(self, spec: YamlNode, sets: list[Parameters]) -> list[Parameters]:
        if not spec["values"]:
            return sets
        filled = self._fill(spec["values"].map, sets)
        return [parameters | {"values": own} for parameters, own in zip(sets, filled, strict=True)]


def _of_cluster(cluster: Cluster) -> Parameters:
    return {
        "name": cluster.name,
        "nameNormalized": _normalized(cluster.name),
        "server": cluster.server,
        "project": cluster.project,
        "metadata": {"labels": dict(cluster.labels), "annotations": dict(cluster.annotations)},
    }


def _normalized(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower()).strip("-.")


def _listing(root: Path, of_folders: bool, boundary: Boundary) -> Iterator[str]:
    for parent, folders, files in os.walk(boundary.follow(root)):
        folders[:] = [name for name in folders if name != ".git" and not (of_folders and name.startswith("."))]
        yield from ((Path(parent) / name).relative_to(root).as_posix() for name in (folders if of_folders else files))
