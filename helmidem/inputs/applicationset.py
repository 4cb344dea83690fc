"""Argo CD ApplicationSets, as the Applications that they generate."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from helmidem import values, yamlio
from helmidem.inputs import argocd, go_templates
from helmidem.inputs.builder import ReleaseBuilder, builder_of
from helmidem.inputs.clusters import OWN_CLUSTER
from helmidem.inputs.documents import DeployerObject
from helmidem.inputs.generators import LIST_CLUSTERS, Generators, Parameters, flattened
from helmidem.inputs.moving_values import moved_between
from helmidem.inputs.patches import merged
from helmidem.inputs.reader import Context, Reading
from helmidem.inputs.yaml_node import YamlNode
from helmidem.model.release import (
    Found,
    PassedOver,
    Unreadable,
    ValuesTarget,
    release_in,
    with_changes,
)

_UNDER = ("spec", "template")
_EDIT_BY_HAND = "an ApplicationSet generates this release; add the fix to its template, or to a values file it names"
_OWN_CLUSTER_HAS_NO_LABELS = (
    "it also selects Argo CD's own cluster, and cannot be read without that one's labels; "
    "list `in-cluster` under `clusters` in .helmidem.yaml, or give the generator a selector"
)


class _Application(NamedTuple):
    """The template, filled in with one set of parameters."""

    body: Mapping[str, Any]
    on_assumed_cluster: bool  # Argo CD's own, for which no Secret is known


def readings(context: Context) -> Iterator[Reading]:
    for document in context.manifests.deploying("argoproj.io", "ApplicationSet"):
        yield Reading(document.root.file, partial(releases, document, context))


def releases(document: DeployerObject, context: Context) -> Iterator[Found]:
    for generator in document.spec["generators"].items:
        builder = builder_of(document, context, "argocd", ())
        expansion = _Expansion(document, generator, builder)
        with builder.reading():
            yield from expansion.releases()
        if builder.failure and expansion.generators.lacks_clusters:
            yield expansion.for_want_of_clusters()
        elif builder.failure and not expansion.names_a_chart:
            yield expansion.passed_over(f"its folders may lead to charts, but {builder.failure}")
        elif builder.failure:
            yield builder.result()


class _Expansion:
    """The Applications that one entry of `generators` makes, and their releases."""

    def __init__(self, document: DeployerObject, generator: YamlNode, builder: ReleaseBuilder) -> None:
        self._document, self._generator, self._builder = document, generator, builder
        self._is_go = document.spec["goTemplate"].flag
        self._run = 0
        self.names_a_chart = True  # or may; else its sources are kustomizations and plain manifests
        self.generators = Generators(builder, self._is_go, self._fill)

    def releases(self) -> Iterator[Found]:
        template, patch = self._template(), self._document.spec["templatePatch"].text
        sources = argocd.all_sources_of(template["spec"])
        self.names_a_chart = bool(patch or argocd.sources_of(template["spec"]))
        if not sources and not patch:
            return
        texts = "\n".join(flattened(self._document.spec.map).values())
        needed = go_templates.runs_needed(texts) if self._is_go else range(1)
        runs = [self._applications(template, patch, run) for run in needed]
        found = [item for versions in zip(*runs, strict=False) for item in self._releases_of(template, versions)]
        yield from found
        if self.generators.lacks_clusters and found:
            return
        # With parameters missing, a folder that holds no chart may not be the folder that is meant.
        paths_vary = bool(patch) or any("{{" in source["path"].text for source in sources)
        if self._builder.unresolved and paths_vary and all(isinstance(item, PassedOver) for item in found):
            self._builder.failure = "there is no telling which charts it installs"
        elif self.generators.chose_clusters and not runs[0]:
            yield self.passed_over(
                f"it generates nothing for the clusters that are known; if there are more, {LIST_CLUSTERS}"
            )

    def for_want_of_clusters(self) -> PassedOver:
        return self.passed_over(f"what it installs depends on clusters that are not known; {LIST_CLUSTERS}")

    def passed_over(self, reason: str) -> PassedOver:
        root = self._document.root
        return PassedOver(str(root.file), root.line, f"ApplicationSet {self._document.name}: {reason}")

    def _template(self) -> YamlNode:
        """A generator's own template wins, where it says anything."""
        template = self._document.spec["template"]
        for kind in self._generator.map.keys() - {"selector"}:
            own = values.leaves(self._generator[kind]["template"].map)
            stated = [values.nest(path, value) for path, value in own if value]
            template = replace(template, value=values.merge(template.map, *stated))
        return template

    def _applications(self, template: YamlNode, patch: str, run: int) -> list[_Application]:
        self._run = run
        sets, applications = self.generators.parameters(self._generator), []
        for parameters, (body, patch_text) in zip(sets, self._fill([template.map, patch], sets), strict=True):
            patched = merged(body, yamlio.load(patch_text, f"{template.file}: templatePatch") or {})
            on_own_cluster = self.generators.assumed_own_cluster and parameters.get("server") == OWN_CLUSTER.server
            applications.append(_Application(YamlNode(patched, template.file).map, on_own_cluster))
        return applications

    def _releases_of(self, template: YamlNode, versions: Sequence[_Application]) -> Iterator[Found]:
        """`versions` has one Application, as each run of the templates made it."""
        so_far, first = self._builder.release(), versions[0]
        root = replace(template, value={**first.body, "kind": self._document.kind})
        application = replace(
            self._document, root=root, read_from=tuple(self._builder.read_from), unresolved=so_far.unresolved
        )
        # A Go template prints nothing for a label or an annotation that is not there.
        namespace = ("spec", "destination", "namespace")
        lost_namespace = bool(template.at(*namespace)) and not root.at(*namespace)
        for item in argocd.releases(application, self._builder.context, _UNDER):
            if isinstance(item, PassedOver):
                yield item
                continue
            release = release_in(item)
            is_senseless = lost_namespace or isinstance(item, Unreadable) or "{{" in release.name + release.namespace
            if self.generators.lacks_clusters and is_senseless:
                yield self.for_want_of_clusters()
            elif first.on_assumed_cluster and (is_senseless or release.unresolved != so_far.unresolved):
                yield self.passed_over(_OWN_CLUSTER_HAS_NO_LABELS)
            else:
                yield with_changes(
                    item,
                    notes=tuple(dict.fromkeys(so_far.notes + release.notes)),
                    moving_values=moved_between([flattened(version.body) for version in versions]),
                    values_target=_outside(template, release.values_target),
                )

    def _fill(self, tree: Any, sets: Sequence[Parameters]) -> list[Any]:
        if not self._is_go:
            return [_filled(tree, parameters) for parameters in sets]
        texts: list[str] = []

        def noted(text: str) -> str:
            texts.append(text)
            return text

        _mapped(tree, noted)
        jobs = [go_templates.Job(text, parameters) for parameters in sets for text in texts]
        results = iter(go_templates.evaluate(self._builder.context.session.helm, jobs, self._run))
        return [_mapped(tree, lambda _: next(results)) for _ in sets]


def _outside(template: YamlNode, target: ValuesTarget | None) -> ValuesTarget:
    """A values file may be edited. The template serves other Applications too."""
    if target and target.file != str(template.file):
        return target
    return ValuesTarget(str(template.file), template.line, refusal=_EDIT_BY_HAND)


def _mapped(tree: Any, change: Callable[[str], str]) -> Any:
    if isinstance(tree, Mapping):
        return {_mapped(key, change): _mapped(child, change) for key, child in tree.items()}
    if isinstance(tree, list):
        return [_mapped(child, change) for child in tree]
    return change(tree) if isinstance(tree, str) and "{{" in tree else tree


def _filled(tree: Any, parameters: Parameters) -> Any:
    """Without goTemplate, a {{name}} is replaced if it is known and stays if it is not."""
    known = flattened(parameters)
    return _mapped(tree, lambda text: re.sub(r"\{\{(.*?)\}\}", lambda tag: known.get(tag[1].strip(), tag[0]), text))
