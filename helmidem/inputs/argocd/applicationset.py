"""Expands an ApplicationSet into the Applications that it generates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from helmidem.inputs.argocd import keys
from helmidem.inputs.argocd.application import all_sources_of, application_releases, may_be_chart
from helmidem.inputs.argocd.generators import LIST_CLUSTERS, Generators, flattened
from helmidem.inputs.argocd.merge_patches import filled_from, patched
from helmidem.inputs.argocd.templating import Templating
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.builder import ReleaseBuilder, builder_of
from helmidem.inputs.reading.context import Context
from helmidem.inputs.values import go_templates
from helmidem.inputs.values.changing import changed_between
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver, Unreadable, ValuesTarget, release_in, with_changes
from helmidem.support import yamlio
from helmidem.support.errors import MissingRevisionError

_UNDER = ("spec", "template")
_EDIT_BY_HAND = "an ApplicationSet generates this release; put the fix into a values file that it alone reads"
_OWN_CLUSTER_HAS_NO_LABELS = (
    "it also selects Argo CD's own cluster, and cannot be read without that one's labels; "
    "list `in-cluster` under `clusters` in .helmidem.yaml, or give the generator a selector"
)


class _FilledTemplate(NamedTuple):
    """The template, filled in with one set of parameters."""

    body: Mapping[str, Any]
    on_assumed_cluster: bool  # Argo CD's own, for which no Secret is known


def applicationset_releases(document: DeployerObject, context: Context) -> Iterator[Found]:
    for generator in document.spec["generators"].items:
        builder = builder_of(document, context, "argocd")
        expansion = _GeneratedApplications(document, generator, builder)
        with builder.reading():
            yield from expansion.releases()
        if builder.failure and expansion.generators.lacks_clusters:
            yield expansion.for_want_of_clusters()
        elif builder.failure and not expansion.names_a_chart and not isinstance(builder.error, MissingRevisionError):
            yield expansion.passed_over(f"its folders may lead to charts, but {builder.failure}", deploys=False)
        elif builder.failure:
            yield builder.result()


class _GeneratedApplications:
    """The Applications that one entry of `generators` makes, and their releases."""

    def __init__(self, document: DeployerObject, generator: YamlNode, builder: ReleaseBuilder) -> None:
        self._document, self._generator, self._builder = document, generator, builder
        self._templating = Templating(document.spec, builder.context.session.helm)
        self.names_a_chart = True  # or may; else its sources are kustomizations and plain manifests
        self.generators = Generators(builder, self._templating)
        self._unknown_keys = keys.APPLICATION_SET.gaps_in(document.spec.value)

    def releases(self) -> Iterator[Found]:
        template, patch = self._template(), self._document.spec["templatePatch"].text
        sources = all_sources_of(template["spec"])
        self.names_a_chart = bool(patch or any(map(may_be_chart, sources)))
        if not sources and not patch:
            return
        texts = "\n".join(flattened(self._document.spec.map).values())
        needed = go_templates.runs_needed(texts) if self._templating.is_go else range(1)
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
                f"it generates nothing for the clusters that are known; if there are more, {LIST_CLUSTERS}",
                deploys=False,
            )

    def for_want_of_clusters(self) -> PassedOver:
        return self.passed_over(
            f"what it installs depends on clusters that are not known; {LIST_CLUSTERS}", deploys=self.names_a_chart
        )

    def passed_over(self, reason: str, *, deploys: bool) -> PassedOver:
        root = self._document.root
        return PassedOver(
            str(root.file), root.line, Gap("unreadable", f"ApplicationSet {self._document.name}", reason), deploys
        )

    def _template(self) -> YamlNode:
        """Return the template, with whatever the generator's own template overrides in it."""
        template = self._document.spec["template"]
        for kind in self._generator.map.keys() - {"selector"}:
            template = replace(template, value=filled_from(self._generator[kind]["template"].map, template.map))
        return template

    def _applications(self, template: YamlNode, patch: str, run: int) -> list[_FilledTemplate]:
        self._templating.run = run
        sets, applications = self.generators.parameters(self._generator), []
        for parameters, (body, patch_text) in zip(sets, self.generators.fill([template.map, patch], sets), strict=True):
            application = patched(body, yamlio.load(patch_text, f"{template.file}: templatePatch") or {})
            on_own_cluster = self.generators.is_assumed_cluster(parameters)
            applications.append(_FilledTemplate(YamlNode(application, template.file).map, on_own_cluster))
        return applications

    def _releases_of(self, template: YamlNode, versions: Sequence[_FilledTemplate]) -> Iterator[Found]:
        """Yield the releases of one Application. `versions` has it as each run of the templates made it."""
        so_far, first = self._builder.release(), versions[0]
        root = replace(template, value={**first.body, "kind": self._document.kind})
        unresolved = (*so_far.unresolved, *self._unknown_keys, *self.generators.unknown_keys)
        application = replace(
            self._document, root=root, read_from=tuple(self._builder.read_from), unresolved=unresolved
        )
        # A Go template prints nothing for a label or an annotation that is not there.
        namespace = ("spec", "destination", "namespace")
        lost_namespace = bool(template.at(*namespace)) and not root.at(*namespace)
        for item in application_releases(application, self._builder.context, _UNDER):
            if isinstance(item, PassedOver):
                yield item
                continue
            release = release_in(item)
            is_senseless = lost_namespace or isinstance(item, Unreadable) or "{{" in release.name + release.namespace
            if self.generators.lacks_clusters and is_senseless:
                yield self.for_want_of_clusters()
            elif first.on_assumed_cluster and (is_senseless or set(release.unresolved) != set(unresolved)):
                yield self.passed_over(_OWN_CLUSTER_HAS_NO_LABELS, deploys=False)  # it may be switched off
            else:
                yield with_changes(
                    item,
                    notes=tuple(dict.fromkeys(so_far.notes + release.notes)),
                    moving_values=changed_between([flattened(version.body) for version in versions]),
                    values_target=_outside(template, release.values_target),
                )


def _outside(template: YamlNode, target: ValuesTarget | None) -> ValuesTarget:
    """Allow an edit of a values file, and refuse one of the template, which other Applications share."""
    if target and target.file != str(template.file):
        return target
    return ValuesTarget(str(template.file), template.line, refusal=_EDIT_BY_HAND)
