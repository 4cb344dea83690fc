"""A kustomization's `helmCharts`. What kustomize then does to a chart's objects is the release's post-renderer."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem import values
from helmidem.errors import HelmidemError
from helmidem.inputs import paths, remotes
from helmidem.inputs.builder import Context, ReleaseBuilder
from helmidem.inputs.kustomize import Overlay
from helmidem.inputs.reader import Reading
from helmidem.inputs.staging import Layer
from helmidem.inputs.yaml_node import YamlNode
from helmidem.model.release import Found, PassedOver, ValuesTarget

# These leave a chart's objects as they are, so kustomize need not run for them.
_CHANGES_NOTHING = {"resources", "components", "namespace", "configmapgenerator", "secretgenerator", "generatoroptions"}


def readings(context: Context) -> Iterator[Reading]:
    for unit in context.manifests.layout.units:
        if unit.overlay and unit.overlay.stage.charts and unit.file.resolve() not in context.deployed_overlays:
            yield Reading(unit.file, partial(releases, unit.overlay, context))


def releases(
    overlay: Overlay, context: Context, deployed_by: Callable[[ReleaseBuilder], None] = lambda _: None
) -> Iterator[Found]:
    """Kustomize runs `helm template`, with no `lookup` and no revision, so they are judged as for Argo CD."""
    for entry, layer in overlay.stage.charts:
        builder = ReleaseBuilder(context, "argocd", "helmCharts entry", entry, ("valuesInline",))
        builder.read_from += overlay.inputs_of(layer)
        builder.unresolved += overlay.stage.not_applied
        with builder.reading():
            namespaces = [entry["namespace"].text, *(above.source["namespace"].text for above in layer.lineage)]
            builder.set(
                name=entry["releaseName"].text or entry["nameTemplate"].text,
                namespace=next(filter(None, namespaces), ""),
                variant=str(overlay.folder) if layer.parent else "",
                kube_version=entry["kubeVersion"].text,
                api_versions=tuple(entry["apiVersions"].texts),
            )
            deployed_by(builder)
            if entry["skipHooks"].flag:
                settings = builder.release().deployer_settings
                builder.set(deployer_settings=settings._replace(disabled_hooks=frozenset(("install", "upgrade"))))
            _find_chart(entry, layer, builder)
            _add_values(entry, layer, builder)
            if overlay.stage.faults:
                raise overlay.stage.faults[0]
            if any(acting.spec.keys() - _CHANGES_NOTHING for acting in overlay.acting_on(layer)):
                builder.set(post_renderer=partial(overlay.post_render, layer))
            if "{{" in builder.release().name:
                raise entry["nameTemplate"].fault("is a template, which is not evaluated; set releaseName")
        if builder.failure:
            yield PassedOver(str(entry.file), entry.line, f"its helmCharts entry is not checked: {builder.failure}")
        else:
            yield builder.release()


def _find_chart(entry: YamlNode, layer: Layer, builder: ReleaseBuilder) -> None:
    """A copy in the chart home is used even if the entry has a `repo`."""
    name, repo, version = entry["name"].required, entry["repo"].text, entry["version"].text
    home = layer.folder / (entry["chartHome"].text or layer.source.at("helmGlobals", "chartHome").text or "charts")
    local = (home / f"{name}-{version}" if repo and version else home) / name
    if builder.context.session.boundary.follow(paths.normal(local)).is_dir():
        builder.chart_at(local)
    elif repo:
        builder.pulls(remotes.in_repository(repo, name, version))
    else:
        raise entry["name"].fault(f"names {paths.normal(local)}, which does not exist, and there is no repo")


def _add_values(entry: YamlNode, layer: Layer, builder: ReleaseBuilder) -> None:
    """`valuesMerge` says how `valuesInline` and `valuesFile` make the first values. The additional files go on top."""
    inline, how = entry["valuesInline"], entry["valuesMerge"].text or "override"
    if how not in ("override", "merge", "replace"):
        raise entry["valuesMerge"].fault("must be override, merge or replace")
    file = _values_file(entry["valuesFile"], layer) if entry["valuesFile"] else None
    more = [_values_file(path, layer) for path in entry["additionalValuesFiles"].items]
    if file and not (inline and how != "override"):
        builder.add_values_file(file)
    if inline.map and how == "merge" and not file:  # the chart's own values then win
        own = values.from_file(builder.chart_files().get("values.yaml", b""), "values.yaml")
        inline = replace(inline, value=_missing_from(own, inline.map))
    if inline.map:
        builder.values.append(inline.as_values())
    if file and entry["valuesInline"] and how == "merge":
        builder.add_values_file(file)
    for additional in more:
        builder.add_values_file(additional)
    if more:
        builder.set(values_target=builder.target_file(more[-1]))
    elif file and (how == "merge" or not entry["valuesInline"]):
        builder.set(values_target=builder.target_file(file))
    else:
        builder.set(values_target=ValuesTarget(str(entry.file), entry.line, inline.keys))


def _values_file(path: YamlNode, layer: Layer) -> Path:
    if "://" in path.text:
        raise HelmidemError(f"its {path.path} is not downloaded; keep a copy here")
    return paths.normal(layer.folder / path.text)


def _missing_from(tree: dict[str, object], wanted: dict[str, object]) -> dict[str, object]:
    absent = object()
    leaves = [
        (path, value) for path, value in values.leaves(wanted) if values.dig(tree, *path, default=absent) is absent
    ]
    return values.merge(*(values.nest(path, value) for path, value in leaves))
