"""Reads Argo CD's own ConfigMaps from the repository, and gives their settings to every Application."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeGuard

from helmidem.inputs.argocd.clusters import OWN_CLUSTER
from helmidem.inputs.argocd.left_out import ExcludedKinds
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.sandbox import FILE_NAMES
from helmidem.inputs.reading import following, parents
from helmidem.inputs.reading.context import Context
from helmidem.manifests import argo_globs
from helmidem.model.gap import Gap
from helmidem.model.release import Found, Release
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError
from helmidem.support.wording import some_of

_CONFIG_MAPS = ("argocd-cm", "argocd-cmd-params-cm")
_SERVER_SIDE_DIFF = "controller.diff.server.side"
_NEW_GLOBBING = "applicationsetcontroller.enable.new.git.file.globbing"
_RULES_FOR = "resource.customizations.ignoreDifferences."
_FILTERS = ("resource.exclusions", "resource.inclusions")
_KEYS = (_SERVER_SIDE_DIFF, _NEW_GLOBBING, *_FILTERS, "resource.customizations", "resource.compareoptions")
_SIGN = re.compile("|".join(map(re.escape, _KEYS)).encode())
_AGGREGATED_ROLES = {
    "group": "rbac.authorization.k8s.io",
    "kind": "ClusterRole",
    "jqPathExpressions": ["select(.aggregationRule != null) | .rules"],
}


def has_new_globbing(context: Context) -> bool:
    """Whether a git generator's `*` stays within a folder. It is asked before any chart is known."""
    return _GlobalSettings(*_in_files(context)).is_on(_NEW_GLOBBING)


def apply_global_settings(lists: Sequence[list[Found]], context: Context) -> None:
    """Give Argo CD's releases in these lists the settings that are in the files, or that any release renders."""
    releases = [item for found in lists for item in found if isinstance(item, Release) and not item.is_ci_variant]
    if not any(map(_is_argo_cds, releases)):
        return
    deployed_charts = {release.path for release in releases if release.origin}
    releases = [release for release in releases if release.origin or release.path not in deployed_charts]
    config_maps, patches = _in_files(context)
    settings = _GlobalSettings([*config_maps, *_rendered_by(releases, context)], patches)
    for found in lists:
        found[:] = [settings.applied_to(item) if _is_argo_cds(item) else item for item in found]


def _is_argo_cds(item: Found) -> TypeGuard[Release]:
    return isinstance(item, Release) and item.deployer_settings.deployer == "argocd"


def _in_files(context: Context) -> tuple[list[DeployerObject], list[DeployerObject]]:
    """Find the ConfigMaps as they are deployed, and as they are written in any file, which may be a patch."""
    cache = context.file_cache
    files = [file for file in context.objects.files if _SIGN.search(cache.read(file))]
    written = [found for file in files for found in cache.documents(file, ("ConfigMap",))]
    written += [found for file in files if file.name in FILE_NAMES for found in _generated_in(file, context)]
    return context.objects.of_kinds("ConfigMap") if files else [], written


def _generated_in(file: Path, context: Context) -> Iterator[DeployerObject]:
    with suppress(HelmidemError):  # the reader of kustomizations says what is wrong with it
        for generator in context.file_cache.first_node(file)["configMapGenerator"].items:
            pairs = (literal.partition("=") for literal in generator["literals"].texts)
            data = {key: value.strip("\"'") for key, _, value in pairs}
            body = {"metadata": {"name": generator["name"].text}, "data": data}
            yield DeployerObject(replace(generator, value=body), read_from=(file,))


def _rendered_by(releases: Iterable[Release], context: Context) -> Iterator[DeployerObject]:
    for release in releases:
        if parents.mentions(release, _SIGN.search, context.session.boundary):
            for found in following.rendered_by(release, context):
                if isinstance(found, DeployerObject) and found.kind == "ConfigMap" and found.name in _CONFIG_MAPS:
                    yield found


class _GlobalSettings:
    """The settings on which all copies of a ConfigMap agree. Which Argo CD deploys an Application is not known."""

    def __init__(self, deployed: Sequence[DeployerObject], patches: Sequence[DeployerObject]) -> None:
        """The patches count only for a ConfigMap that is not deployed from here, as when its base is remote."""
        self._files: tuple[str, ...] = ()
        self._entries: dict[str, YamlNode] = {}
        self._disputed: list[str] = []
        for name in _CONFIG_MAPS:
            whole = [found for found in deployed if found.name == name]
            copies = whole or [found for found in patches if found.name == name]
            self._files += tuple(str(file) for copy in copies for file in copy.read_from)
            for key in sorted({key for copy in copies for key in _data(copy) if _is_read(key)}):
                entries = [_entry(copy, key) for copy in copies if whole or key in _data(copy)]
                if all(entry.value == entries[0].value for entry in entries):
                    self._entries[key] = entries[0]
                else:
                    self._disputed.append(key)

    def is_on(self, key: str) -> bool:
        return key in self._entries and str(self._entries[key].value).lower() == "true"

    def applied_to(self, release: Release) -> Release:
        if not (release.origin and (self._entries or self._disputed)):
            return release
        settings = release.deployer_settings
        if self.is_on(_SERVER_SIDE_DIFF) and "ServerSideDiff=false" not in settings.compare_options:
            settings = settings._replace(compare_options=settings.compare_options | {"ServerSideDiff=true"})
        notes = [f"Argo CD's ConfigMaps here disagree on {some_of(self._disputed)}, so that is not applied"]
        release = replace(
            release,
            deployer_settings=settings,
            read_from=tuple(dict.fromkeys(release.read_from + self._files)),
            notes=(*release.notes, *(notes if self._disputed else ())),
        )
        try:
            rules = tuple(self._ignore_rules())
            excluded = ExcludedKinds(*(self._for_cluster(key, release.cluster) for key in _FILTERS))
        except HelmidemError as error:
            return replace(release, unresolved=(*release.unresolved, Gap("unreadable", "argocd-cm", str(error))))
        return replace(
            release,
            origin=release.origin and release.origin._replace(global_ignore_differences=rules),
            object_filters=(
                *release.object_filters,
                *([excluded] if excluded.exclusions or excluded.inclusions else ()),
            ),
        )

    def _parsed(self, key: str) -> YamlNode | None:
        return _as_yaml(self._entries[key]) if key in self._entries else None

    def _ignore_rules(self) -> Iterator[dict[str, Any]]:
        by_kind = {}
        if customizations := self._parsed("resource.customizations"):
            by_kind = {name: customizations[name]["ignoreDifferences"] for name in customizations.map}
        for key, entry in self._entries.items():
            if (name := key.removeprefix(_RULES_FOR)) != key:
                by_kind["*/*" if name == "all" else name.replace("_", "/")] = entry
        for name, entry in by_kind.items():
            group, _, kind = name.rpartition("/")
            if rule := _as_yaml(entry):
                keys = ("jsonPointers", "jqPathExpressions", "managedFieldsManagers")
                yield {"group": group, "kind": kind, **{key: rule[key].texts for key in keys}}
        if (options := self._parsed("resource.compareoptions")) and options["ignoreAggregatedRoles"].flag:
            yield _AGGREGATED_ROLES

    def _for_cluster(self, key: str, cluster: str) -> list[dict[str, list[str]]]:
        listed = self._parsed(key)
        return [
            {"apiGroups": entry["apiGroups"].texts, "kinds": entry["kinds"].texts}
            for entry in (listed.items if listed else ())
            if any(argo_globs.matches(url, cluster or OWN_CLUSTER.server) for url in entry["clusters"].texts or ["*"])
        ]


def _data(config_map: DeployerObject) -> dict[str, Any]:
    data = config_map.root["data"].value
    return data if isinstance(data, dict) else {}


def _entry(config_map: DeployerObject, key: str) -> YamlNode:
    return replace(config_map.root["data"], value=_data(config_map))[key]


def _is_read(key: str) -> bool:
    return key in _KEYS or key.startswith(_RULES_FOR)


def _as_yaml(entry: YamlNode) -> YamlNode:
    """Parse an entry's text, if it is one."""
    if not isinstance(entry.value, str):
        return entry
    return replace(entry, value=yamlio.load(entry.value, f"{entry.file}: {entry.path}"), node=None)
