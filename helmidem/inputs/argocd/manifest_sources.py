"""Follows the sources of an Application that are no charts, since they may lead to some."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem.inputs.argocd.kustomize_settings import changes_to
from helmidem.inputs.argocd.settings import describe_application, expanded, names_tool, overridden, override_files
from helmidem.inputs.files import paths
from helmidem.inputs.files.documents import DeployerObject, objects_in
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.kustomize import helm_charts
from helmidem.inputs.objects.overlays import Overlay
from helmidem.inputs.objects.sandbox import file_in
from helmidem.inputs.reading import following
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources.checkouts import path_in_repository
from helmidem.inputs.unchecked import unbuilt
from helmidem.manifests import argo_globs
from helmidem.manifests.render import Render, Resource
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver, Release, with_changes
from helmidem.support.errors import HelmidemError, MissingRevisionError, RefusedError
from helmidem.support.logins import without_login

_AS_KUSTOMIZE = "a config management plugin renders it, and it was checked as kustomize would render it"


def releases_behind(application: DeployerObject, source: YamlNode, context: Context) -> Iterator[Found]:
    """Yield the `helmCharts` of a source that is no chart, and add its Applications to `context.followed`."""
    try:
        if source["plugin"].value is not None:
            yield from _behind_a_plugin(application, source, context)
            raise HelmidemError("a config management plugin renders it; if that runs Helm, check the chart with -f")
        folder = _folder_of(source, context)
        if file := _kustomization_of(source, folder):
            yield from _from_overlay(application, source, file, context)
        else:
            _from_directory(application, source["directory"], folder, context)
    except HelmidemError as error:
        gap = Gap("unread-source", application.name, str(error))
        yield PassedOver(
            str(source.file), source.line, gap, deploys=isinstance(error, MissingRevisionError | RefusedError)
        )


def _behind_a_plugin(application: DeployerObject, source: YamlNode, context: Context) -> Iterator[Found]:
    """Yield the `helmCharts` of a plugin's source. Most plugins run kustomize; a note says that this is a guess."""
    try:
        file = file_in(_folder_of(source, context))
        found = list(_from_overlay(application, source, file, context)) if file else []
    except HelmidemError:
        return
    for item in found:
        yield replace(item, notes=(*item.notes, _AS_KUSTOMIZE)) if isinstance(item, Release) else item


def _folder_of(source: YamlNode, context: Context) -> Path:
    url, path = source["repoURL"].required, source["path"].text or "."
    if "{{" in url + path:
        raise HelmidemError("its source holds a {{parameter}} that nothing sets")
    root = context.checkouts.local_root(url, source["targetRevision"].text, path, source.file)
    if not root or not path_in_repository(root, root, path).is_dir():
        raise HelmidemError(f"{path} of {without_login(url)} is not in the local checkout; clone it and name it too")
    return context.session.boundary.follow(path_in_repository(root, root, path))


def objects_of(application: DeployerObject, source: YamlNode, context: Context) -> list[Resource]:
    """Return the objects in the files of a source that is no chart, without those of its `helmCharts`."""
    folder = _folder_of(source, context)
    if file := _kustomization_of(source, folder):
        overlay, _ = _overlay(application, source, file, context)
        built = overlay.built
        if overlay.faults:
            raise overlay.faults[0].error
        return [resource for part in built for resource in Render(part.text).resources(definitions=True)]
    files = [file for file in _manifests_in(folder, source["directory"], context) if file.suffix != ".jsonnet"]
    parts = [part for file in files for part in context.file_cache.nodes(file)]
    return [Resource(found.root.map) for part in parts for found in objects_in(part)]


def _kustomization_of(source: YamlNode, folder: Path) -> Path | None:
    return None if names_tool(source, "directory") else file_in(folder)


def _overlay(application: DeployerObject, source: YamlNode, file: Path, context: Context) -> tuple[Overlay, bool]:
    """Return the kustomization with the source's settings, and whether those change it."""
    own = context.file_cache.first_node(file)
    changes = changes_to(own, source["kustomize"], partial(expanded, application, source))
    overlay = Overlay(replace(own, value=own.map | changes), file.parent, context.file_cache, context.session.helm)
    return overlay, bool(changes)


def _from_overlay(application: DeployerObject, source: YamlNode, file: Path, context: Context) -> Iterator[Found]:
    overrides = override_files(application, file.parent)
    source = overridden(source, overrides, context)
    application = replace(application, read_from=(*application.read_from, *overrides))
    overlay, is_changed = _overlay(application, source, file, context)
    context.deployed_overlays.add(context.checkouts.revisions.in_working_tree(file).resolve())
    yield from overlay.sandbox.passed_over
    settings = source["kustomize"]
    stated = {"kube_version": settings["kubeVersion"].text, "api_versions": tuple(settings["apiVersions"].texts)}
    capabilities = {key: value for key, value in stated.items() if value}
    for item in helm_charts.releases_of(overlay, context, partial(_deployed_by, application, source)):
        yield with_changes(item, **capabilities) if isinstance(item, Release) else item
    if is_changed or not context.was_given(file):
        _follow(overlay.documents(following.KINDS), application, context)
        if overlay.sandbox.charts or not overlay.kinds.isdisjoint(following.KINDS):
            yield from map(unbuilt.passed_over, overlay.faults)


def _deployed_by(application: DeployerObject, source: YamlNode, builder: ReleaseBuilder) -> None:
    """Have a kustomization's release compared and ignored as the Application that deploys it says."""
    describe_application(application, source, builder)
    lines = tuple(builder.origin.line for _ in builder.origin.ignore_differences)
    builder.origin = builder.origin._replace(rule_lines=lines, shares_rules=True)
    builder.uses(application)


def _from_directory(application: DeployerObject, settings: YamlNode, folder: Path, context: Context) -> None:
    files = _manifests_in(folder, settings, context)
    for file in files:
        if file.suffix != ".jsonnet" and not context.was_given(file):
            _follow(context.file_cache.documents(file, following.KINDS), application, context)
    for file in files:
        if file.suffix == ".jsonnet" and re.search(rb"(?i)helm|argoproj\.io|import\s", context.file_cache.read(file)):
            raise HelmidemError(f"{file} is Jsonnet, which is not evaluated; check its output")


def _files_in(folder: Path, recurse: bool, context: Context) -> Iterator[Path]:
    for entry in context.session.boundary.entries(folder):
        if not entry.is_dir():
            yield paths.normal(entry)
        elif recurse and not (entry.is_symlink() or entry.name == ".git" or paths.is_chart(entry)):
            yield from _files_in(entry, recurse, context)


def _manifests_in(folder: Path, settings: YamlNode, context: Context) -> list[Path]:
    def is_taken(file: Path) -> bool:
        name = file.relative_to(folder).as_posix()
        is_manifest = file.suffix in (".yaml", ".yml", ".json", ".jsonnet") or settings["disableExtensionFilter"].flag
        return (
            is_manifest
            and argo_globs.matches(settings["include"].text or "*", name)
            and not argo_globs.matches(settings["exclude"].text, name)
            and b"+argocd:skip-file-rendering" not in context.file_cache.read(file)
        )

    return list(filter(is_taken, _files_in(folder, settings["recurse"].flag, context)))


def _follow(documents: list[DeployerObject], application: DeployerObject, context: Context) -> None:
    revisions = context.checkouts.revisions
    for document in documents:
        file = revisions.in_working_tree(document.root.file)
        if (pin := revisions.holding(document.root.file)) and context.was_given(file):
            document = replace(document, overlay=pin.revision)  # tells it from the working tree's, which is read too
        if not context.session.boundary.excludes(file):
            context.followed.append(replace(document, read_from=document.read_from + application.read_from))
