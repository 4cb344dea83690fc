"""Runs an ApplicationSet's generators to get their parameters."""

import json
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from wcmatch import glob

from helmidem.inputs.argocd import keys
from helmidem.inputs.argocd.clusters import OWN_CLUSTER, known_clusters
from helmidem.inputs.argocd.global_settings import has_new_globbing
from helmidem.inputs.argocd.templating import Parameters, Templating
from helmidem.inputs.files import globs
from helmidem.inputs.files.documents import UNRESOLVED_TEXT
from helmidem.inputs.files.label_selectors import selects
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.model.gap import Gap
from helmidem.model.options import Cluster
from helmidem.support import values, yamlio
from helmidem.support.boundary import Boundary

LIST_CLUSTERS = "name the file of Argo CD's cluster Secrets too, or list `clusters` in .helmidem.yaml"
_MADE_UP_CLUSTER = Cluster(UNRESOLVED_TEXT, UNRESOLVED_TEXT)


def flattened(tree: Any, prefix: str = "") -> dict[str, str]:
    if not isinstance(tree, Mapping | list):
        return {prefix.removesuffix("."): tree if isinstance(tree, str) else json.dumps(tree)}
    children = tree.items() if isinstance(tree, Mapping) else enumerate(tree)
    return {name: text for key, child in children for name, text in flattened(child, f"{prefix}{key}.").items()}


class Generators:
    """Runs generators on the local files. What they read, and what they lack, goes into the builder."""

    def __init__(self, builder: ReleaseBuilder, templating: Templating) -> None:
        self._builder, self._templating, self._is_go = builder, templating, templating.is_go
        self._boundary = builder.context.session.boundary
        self.lacks_clusters = False  # a made-up cluster took their place
        self.chose_clusters = False
        self.unknown_keys: list[Gap] = []
        self._assumed_own_cluster = False  # it has no Secret, and so no labels
        self._lacks_a_generator = False

    def is_assumed_cluster(self, parameters: Parameters) -> bool:
        return self._assumed_own_cluster and parameters.get("server") == OWN_CLUSTER.server

    def _is_complete(self, parameters: Parameters) -> bool:
        return not (self.lacks_clusters or self._lacks_a_generator or self.is_assumed_cluster(parameters))

    def fill(self, tree: Any, sets: Sequence[Parameters]) -> list[Any]:
        """Fill in a tree's templates with each set of parameters."""
        return self._templating.fill(tree, sets, self._is_complete)

    def parameters(self, generator: YamlNode, outer: Parameters | None = None) -> list[Parameters]:
        """Run a generator. In a matrix, the second one's `values` also see the `outer` parameters of the first."""
        known = {
            "list": self._list,
            "git": self._git,
            "clusters": self._clusters,
            "matrix": self._matrix,
            "merge": self._merge,
        }
        sets: list[Parameters] = []
        for kind in [key for key in generator.map if key != "selector"]:
            spec = generator[kind]
            if kind in known:
                self.unknown_keys += keys.GENERATOR.gaps_in({kind: spec.value})
                found = known[kind](spec)
            else:
                self._builder.unresolved.append(Gap("generator", kind))
                self._lacks_a_generator, found = True, [_of_cluster(_MADE_UP_CLUSTER)]
            found = [given if self._is_go else flattened(given) for given in found]
            found = self._with_values(spec, found, outer or {})
            if spec["flatList"].flag:
                found = [{"clusters": found}]
            takes_all = self.lacks_clusters or kind not in known
            sets += [given for given in found if takes_all or selects(generator["selector"], flattened(given))]
        return sets

    def _list(self, spec: YamlNode) -> list[Parameters]:
        more = replace(spec["elementsYaml"], value=yamlio.load(spec["elementsYaml"].text, f"{spec.file}: elementsYaml"))
        return [element.map for element in spec["elements"].items + more.items]

    def _clusters(self, spec: YamlNode) -> list[Parameters]:
        known, selector = known_clusters(self._builder.context), spec["selector"]
        self._builder.read_from += known.read_from
        chosen = [cluster for cluster in known.clusters if selects(selector, cluster.labels)]
        if known.unread or not known.clusters:
            reason = "; ".join(known.unread) or "no cluster is among the files given"
            self._builder.unresolved.append(Gap("generator", "clusters", f"{reason}; {LIST_CLUSTERS}"))
            self.lacks_clusters = not chosen
            chosen = chosen or [_MADE_UP_CLUSTER]
        elif not (selector["matchLabels"] or selector["matchExpressions"]):
            self._assumed_own_cluster = all(cluster.server != OWN_CLUSTER.server for cluster in chosen)
            if self._assumed_own_cluster:
                chosen.insert(0, OWN_CLUSTER)
        self.chose_clusters = True
        return list(map(_of_cluster, chosen))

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
            for inner in self.parameters(generator, outer)
        ]

    def _fill_generator(self, generator: YamlNode, sets: Sequence[Parameters]) -> list[Any]:
        """Fill in a generator's templates, except its `values`, which wait for its own parameters."""
        kept = {kind: {"values": spec["values"]} for kind, spec in generator.map.items() if values.dig(spec, "values")}
        rest = values.merge(generator.map, {kind: {"values": None} for kind in kept})
        return [values.merge(filled, kept) for filled in self.fill(rest, sets)]

    def _merge(self, spec: YamlNode) -> list[Parameters]:
        def by_key(generator: YamlNode) -> dict[str, Parameters]:
            sets = self.parameters(generator)
            keyed = {json.dumps([given.get(key) for key in spec["mergeKeys"].texts]): given for given in sets}
            if len(keyed) < len(sets) and all(map(self._is_complete, sets)):
                nested = "; with goTemplate, a key cannot be nested" if self._is_go else ""
                raise spec["mergeKeys"].fault(f"are the same in two sets of parameters, which Argo CD refuses{nested}")
            return keyed

        base, *overrides = map(by_key, spec["generators"].items or [spec["generators"]])
        return [values.merge(given, *(sets.get(key, {}) for sets in overrides)) for key, given in base.items()]

    def _git(self, spec: YamlNode) -> list[Parameters]:
        entries = spec["directories"].items or spec["files"].items
        wanted = [entry["path"].required for entry in entries if not entry["exclude"].flag]
        unwanted = [entry["path"].required for entry in entries if entry["exclude"].flag]
        fixed_start = globs.fixed_start(wanted[0]) if wanted else "."
        root = self._builder.checkout(spec["repoURL"].required, spec["revision"].text, fixed_start)
        of_folders = bool(spec["directories"])
        listing = sorted(_listing(root, of_folders, self._boundary))

        def chosen(matches: Callable[[str, str], bool]) -> list[PurePosixPath]:
            return [
                PurePosixPath(path)
                for path in listing
                if any(matches(pattern, path) for pattern in wanted)
                and not any(matches(pattern, path) for pattern in unwanted)
            ]

        found = chosen(_folder_matches if of_folders else _pathspec_matches)
        newer = found if of_folders else chosen(globs.glob_matches)
        if newer != found and has_new_globbing(self._builder.context):
            found = newer
        if not found:
            self._builder.unresolved.append(Gap("generator", "git"))
        sets = []
        for path in found:
            if of_folders:
                sets.append(self._about(path, None, spec))
            else:
                about = self._about(path.parent, path.name, spec)
                sets += [(own if self._is_go else flattened(own)) | about for own in self._contents(root / path)]
        return sets

    def _contents(self, file: Path) -> list[Parameters]:
        self._builder.read_from.append(file)
        content = self._builder.context.file_cache.first_node(file)
        return [entry.map for entry in (content.items if isinstance(content.value, list) else [content])]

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

    def _with_values(self, spec: YamlNode, sets: list[Parameters], outer: Parameters) -> list[Parameters]:
        if not spec["values"]:
            return sets
        filled = self.fill({"values": spec["values"].map}, [values.merge(given, outer) for given in sets])
        return [given | (own if self._is_go else flattened(own)) for given, own in zip(sets, filled, strict=True)]


def _folder_matches(pattern: str, path: str) -> bool:
    """Match as Go's path.Match does: `**` is the same as `*`, and braces are plain text."""
    return glob.globmatch(path, pattern, flags=glob.DOTGLOB | glob.CASE)


def _pathspec_matches(pattern: str, path: str) -> bool:
    """Match as `git ls-files` does: `*` crosses folders, and a folder stands for all that is in it."""
    pattern = posixpath.normpath(pattern)
    return fnmatchcase(path, pattern) or path.startswith(f"{pattern}/")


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
