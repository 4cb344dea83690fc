"""Reads a Flux HelmRelease and its source into a release."""

import hashlib
import os
import posixpath
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.flux import oci
from helmidem.inputs.flux.artifact_chart import read_artifact_chart
from helmidem.inputs.flux.controller import HelmController
from helmidem.inputs.flux.values import add_values
from helmidem.inputs.objects.flux_keys import unknown_keys
from helmidem.inputs.objects.flux_kustomization import inline_settings, revision_of
from helmidem.inputs.objects.references import ObjectsByName
from helmidem.inputs.objects.source_ignore import SourceIgnore
from helmidem.inputs.reading.builder import ReleaseBuilder, builder_of, target_in
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources import remotes
from helmidem.inputs.sources.checkouts import path_in_repository
from helmidem.inputs.sources.remotes import NoDownloads
from helmidem.inputs.values.first_document import first_document
from helmidem.model.gap import Gap
from helmidem.model.release import DeployerSettings, ToCheck
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError
from helmidem.tools.kustomize import PostRenderer, setting_metadata

SOURCE_KINDS = ("HelmRepository", "GitRepository", "OCIRepository", "HelmChart")
_ACTIONS = ("install", "upgrade")
_LONGEST_NAME = 53


def releases_of(
    document: DeployerObject, objects: ObjectsByName, controller: HelmController, context: Context
) -> Iterator[ToCheck]:
    builder = builder_of(document, context, "flux")
    builder.set(inline_values_at=("spec", "values"))
    with builder.reading():
        spec = document.spec
        builder.unresolved += unknown_keys(document)
        target, elsewhere = spec["targetNamespace"].text, spec["kubeConfig"]
        settings = _settings(spec, controller.has_helm_3_defaults(document))
        builder.set(
            name=_shortened(spec["releaseName"].text or "-".join(filter(None, (target, document.name)))),
            namespace=target,
            cluster=elsewhere.at("secretRef", "name").text or elsewhere.at("configMapRef", "name").text,
            skips_schema=all(spec.at(action, "disableSchemaValidation").flag for action in _ACTIONS),
            deployer_settings=settings,
            values_target=target_in(document, spec["values"]),
        )
        _find_chart(document, objects, builder)
        add_values(document, objects, builder)
        steps: list[Mapping[str, Any]] = [inline_settings(entry["kustomize"]) for entry in spec["postRenderers"].items]
        if common := spec["commonMetadata"]:
            steps.append(setting_metadata(common["labels"].map, common["annotations"].map))
        if steps:
            builder.set(post_renderer=PostRenderer(context.session.helm, steps, settings.post_renders_hooks))
    yield builder.result()


def _settings(spec: YamlNode, has_helm_3_defaults: bool) -> DeployerSettings:
    install, upgrade = spec.at("install", "serverSideApply"), spec.at("upgrade", "serverSideApply")
    as_installed = not has_helm_3_defaults if install.value is None else install.flag
    is_server_side = _one_of(upgrade, {"enabled": True, "disabled": False, "auto": as_installed}, as_installed)
    strategies = {"combined": True, "separate": True, "nohooks": False}
    return DeployerSettings(
        takes_post_renderers=True,
        post_renders_hooks=_one_of(spec["postRenderStrategy"], strategies, not has_helm_3_defaults),
        disabled_hooks=frozenset(action for action in _ACTIONS if spec.at(action, "disableHooks").flag),
        drift_detection=spec["driftDetection"].map or None,
        crds_on_upgrade=True if spec.at("upgrade", "crds").text == "CreateReplace" else None,
        applies_with=None if is_server_side else "client-side",
        replaces_objects=spec.at("upgrade", "force").flag and not is_server_side,
    )


def _one_of(setting: YamlNode, meanings: Mapping[str, bool], default: bool) -> bool:
    if setting.text and setting.text not in meanings:
        raise setting.fault(f"must be one of {', '.join(meanings)}")
    return meanings.get(setting.text, default)


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:40]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _source(
    reference: YamlNode, owner: DeployerObject, objects: ObjectsByName, builder: ReleaseBuilder
) -> DeployerObject:
    kind, name = reference["kind"].required, reference["name"].required
    if kind not in SOURCE_KINDS:
        raise reference.fault(f"is a {kind}, which cannot be read from here")
    try:
        source = objects.find(kind, name, reference["namespace"].text or owner.namespace, owner)
    except HelmidemError as error:
        raise HelmidemError(f"{kind} {name}: {error}") from None
    if not source:
        raise HelmidemError(f"its source, the {kind} {name}, is not among the files given; name that file too")
    builder.uses(source)
    builder.unresolved += unknown_keys(source)
    return source


def _find_chart(document: DeployerObject, objects: ObjectsByName, builder: ReleaseBuilder) -> None:
    reference = document.spec["chartRef"]
    if reference["kind"].text == "ExternalArtifact":
        read_artifact_chart(document, builder, lambda source: _use_chart_of(source, objects, builder))
    else:
        _use_chart_of(_source(reference, document, objects, builder) if reference else document, objects, builder)


def _use_chart_of(document: DeployerObject, objects: ObjectsByName, builder: ReleaseBuilder) -> None:
    """Set the chart that an OCIRepository, a HelmChart or a HelmRelease's own `chart` names."""
    if document.kind == "OCIRepository":
        return builder.pulls(oci.chart_in(document.spec, builder.context.session.fetcher))
    chart = document.spec.at("chart", "spec") if document.kind == "HelmRelease" else document.spec
    name = chart["chart"].required
    builder.set(chart=name)
    source = _source(chart["sourceRef"], document, objects, builder)
    url = source.spec["url"].required
    if source.kind == "HelmRepository":
        remote = remotes.in_repository(url, name, chart["version"].text, source.spec["insecure"].flag)
        builder.pulls(remote)
        if isinstance(builder.context.session.fetcher, NoDownloads):
            return None
        return _replace_defaults(chart, builder, lambda path: builder.chart_files().get(path))
    root = builder.checkout(url, revision_of(source), name)
    if not (place := path_in_repository(root, root, name)).exists():
        raise chart["chart"].fault(f"names {name}, which is not in the local checkout")
    builder.chart_at(place)
    _leave_out_ignored(source, root, place, builder)
    if chart["reconcileStrategy"].text == "Revision":
        builder.set(deployer_settings=builder.release().deployer_settings._replace(versions_by_commit=True))

    def read(path: str) -> bytes | None:
        builder.read_from.append(file := path_in_repository(root, root, path))
        return builder.context.session.boundary.read(file) if file.is_file() else None

    return _replace_defaults(chart, builder, read)


def _leave_out_ignored(source: DeployerObject, root: Path, place: Path, builder: ReleaseBuilder) -> None:
    """Give the chart only the files that the source's artifact holds."""
    for included in source.spec["include"].items:
        target = path_in_repository(root, root, included["toPath"].text or included.at("repository", "name").text)
        if target.is_relative_to(place) or place.is_relative_to(target):
            builder.unresolved.append(Gap("not-applied", "GitRepository's include"))
    rules = SourceIgnore(root, source, builder.context.file_cache)
    if rules.ignores(place / "Chart.yaml" if place.is_dir() else place):
        raise HelmidemError(f"{source.kind} {source.name} leaves the chart {place} out of its artifact")
    files = [Path(folder, name) for folder, _, names in os.walk(place) for name in names]
    builder.set(left_out=tuple(file.relative_to(place).as_posix() for file in files if rules.ignores(file)))
    builder.read_from += sorted(rules.read_from)


def _replace_defaults(chart: YamlNode, builder: ReleaseBuilder, read: Callable[[str], bytes | None]) -> None:
    """Put the merged `valuesFiles` in the place of the chart's values.yaml."""
    trees = []
    for path in filter(None, (chart["valuesFile"].text, *chart["valuesFiles"].texts)):
        if (content := read(posixpath.normpath(path))) is not None:
            trees.append(values.from_file(first_document(content), path))
        elif not chart["ignoreMissingValuesFiles"].flag:
            builder.unresolved.append(Gap("unread-values", f"valuesFiles {path}", "there is no such file"))
    if merged := values.merge(*trees):
        builder.set(chart_values=yamlio.dump(merged).encode(errors="replace"))
