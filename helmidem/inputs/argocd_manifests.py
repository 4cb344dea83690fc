"""An Application's sources that are no charts. They may still lead to some."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem.errors import HelmidemError
from helmidem.inputs import following, helm_charts, paths, patterns
from helmidem.inputs.argocd_settings import describe_application
from helmidem.inputs.builder import Context, ReleaseBuilder
from helmidem.inputs.checkouts import inside
from helmidem.inputs.documents import DeployerObject, YamlNode
from helmidem.inputs.flux_kustomization import inline_settings
from helmidem.inputs.kustomize import Overlay, file_in
from helmidem.inputs.no_downloads import NotDownloadedError
from helmidem.logins import without_login
from helmidem.model.release import Found, PassedOver, Release

_AS_KUSTOMIZE = "a config management plugin renders it, and it was checked as kustomize would render it"


def behind(application: DeployerObject, source: YamlNode, context: Context) -> Iterator[Found]:
    """The `helmCharts` of a source. The Applications in it are left in `context.followed`."""
    try:
        if source["plugin"].value is not None:
            yield from _behind_a_plugin(application, source, context)
            raise HelmidemError("a config management plugin renders it; if that runs Helm, check the chart with -f")
        folder = _folder_of(source, context)
        if file := file_in(folder):
            yield from _from_overlay(application, source, file, context)
        else:
            _from_directory(application, source["directory"], folder, context)
    except HelmidemError as error:
        reason = f"Application {application.name} may deploy a chart: {error}"
        yield PassedOver(str(source.file), source.line, reason)


def _behind_a_plugin(application: DeployerObject, source: YamlNode, context: Context) -> Iterator[Found]:
    """Most plugins run kustomize, so its `helmCharts` are checked. That is a guess, which must break no run."""
    try:
        file = file_in(_folder_of(source, context))
        found = list(_from_overlay(application, source, file, context)) if file else []
    except HelmidemError:
        return
    for item in found:
        yield _if_it_can_be_pulled(item, context) if isinstance(item, Release) else item


def _if_it_can_be_pulled(release: Release, context: Context) -> Found:
    try:
        if release.remote:
            context.session.fetcher.pull(release.remote)
    except NotDownloadedError:
        pass
    except HelmidemError as error:
        return following.passed_over(release, f"its helmCharts entry is not checked: {error}")
    return replace(release, notes=(*release.notes, _AS_KUSTOMIZE))


def _folder_of(source: YamlNode, context: Context) -> Path:
    url, path = source["repoURL"].required, source["path"].text or "."
    if "{{" in url + path:
        raise HelmidemError("its source holds a {{parameter}} that nothing sets")
    root = context.checkouts.local_root(url, path, source.file)
    if not root or not inside(root, root, path).is_dir():
        raise HelmidemError(f"{path} of {without_login(url)} is not in the local checkout; clone it and name it too")
    return context.session.boundary.follow(inside(root, root, path))


def _from_overlay(application: DeployerObject, source: YamlNode, file: Path, context: Context) -> Iterator[Found]:
    own, settings = context.shelf.first_part(file), source["kustomize"]
    added = {"patches": inline_settings(replace(settings, value={"patches": settings["patches"].value}))["patches"]}
    added["components"] = settings["components"].texts
    changes: dict[str, object] = {key: [*(own[key].value or ()), *more] for key, more in added.items() if more}
    changes |= {key: settings[key].text for key in ("namespace", "namePrefix", "nameSuffix") if settings[key]}
    overlay = Overlay(replace(own, value=own.map | changes), file.parent, context.shelf, context.session.helm)
    context.deployed_overlays.add(file.resolve())
    yield from overlay.stage.passed_over
    yield from helm_charts.releases(overlay, context, partial(_deployed_by, application))
    if changes or not context.was_given(file):
        _follow(overlay.documents(following.KINDS), application, context)
        if not overlay.kinds.isdisjoint(following.KINDS) and isinstance(overlay.built, HelmidemError):
            raise overlay.built


def _deployed_by(application: DeployerObject, builder: ReleaseBuilder) -> None:
    """The release stays at its entry, and is compared and ignored as the Application says."""
    describe_application(application, builder)
    lines = tuple(builder.origin.line for _ in builder.origin.ignore_differences)
    builder.origin = builder.origin._replace(rule_lines=lines, shares_rules=True)
    builder.uses(application)


def _from_directory(application: DeployerObject, settings: YamlNode, folder: Path, context: Context) -> None:
    files = [file for file in _files_in(folder, settings["recurse"].flag, context) if _is_taken(file, folder, settings)]
    for file in files:
        if file.suffix != ".jsonnet" and not context.was_given(file):
            _follow(context.shelf.documents(file, following.KINDS), application, context)
    for file in files:
        if file.suffix == ".jsonnet" and re.search(rb"(?i)helm|argoproj\.io|import\s", context.shelf.glance(file)):
            raise HelmidemError(f"{file} is Jsonnet, which is not evaluated; check its output")


def _files_in(folder: Path, recurse: bool, context: Context) -> Iterator[Path]:
    for entry in context.session.boundary.entries(folder):
        if not entry.is_dir():
            yield paths.normal(entry)
        elif recurse and not (entry.is_symlink() or entry.name == ".git" or paths.is_chart(entry)):
            yield from _files_in(entry, recurse, context)


def _is_taken(file: Path, folder: Path, settings: YamlNode) -> bool:
    def matches(key: str) -> bool:
        name = file.relative_to(folder).as_posix()
        return any(patterns.pathspec_matches(option, name) for option in settings[key].text.strip("{}").split(","))

    is_manifest = file.suffix in (".yaml", ".yml", ".json", ".jsonnet")
    return is_manifest and not matches("exclude") and (matches("include") or not settings["include"])


def _follow(documents: list[DeployerObject], application: DeployerObject, context: Context) -> None:
    for document in documents:
        if not context.session.boundary.excludes(document.root.file):
            context.followed.append(replace(document, read_from=document.read_from + application.read_from))
