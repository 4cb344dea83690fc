"""Makes the releases of a bundle: one for each target customization, and one for all other clusters."""

import hashlib
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from helmidem.inputs.files import paths
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.fleet.settings import add_settings
from helmidem.inputs.fleet.values import add_values
from helmidem.inputs.objects.overlays import Overlay
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources import remotes
from helmidem.model.gap import Gap
from helmidem.model.release import DEFAULT_RELEASE, Found, PassedOver, Remote, ValuesTarget
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login

_HELMS_OUTPUT = "manifests.yaml"  # as a kustomization may list it
_LONGEST_NAME = 53
_MOST_COMBINED = 6  # customizations, of which each combination is a release
_SELECTORS = ("clusterName", "clusterGroup", "clusterSelector", "clusterGroupSelector")


class Bundle(NamedTuple):
    """What Fleet deploys as one release on each cluster."""

    options: YamlNode  # a fleet.yaml, or a HelmOp's spec
    folder: Path | None
    kind: str  # of the file that `options` is from
    name: str  # from which Fleet makes a release's name
    owner: DeployerObject | None = None  # its GitRepo or HelmOp, if that is among the files


def releases_of(bundle: Bundle, context: Context) -> Iterator[Found]:
    customizations = bundle.options["targets"].items + bundle.options["targetCustomizations"].items
    if bundle.options["targetCustomizationMode"].text != "AllMatches":
        choices = _first_matches(customizations)
    elif len(customizations) <= _MOST_COMBINED:
        choices = _all_matches(customizations)
    else:
        choices = [(), *((customization,) for customization in customizations)]
        reason = f"AllMatches with over {_MOST_COMBINED} customizations: each is checked alone; check a mix with -f"
        mode = bundle.options["targetCustomizationMode"]
        yield PassedOver(str(mode.file), mode.line, Gap("unreadable", detail=reason), deploys=False)
    for chosen in choices:
        layers = [bundle.options, *chosen]
        if _installs_a_chart(bundle, layers) and not any(layer["doNotDeploy"].flag for layer in chosen):
            yield _release(bundle, layers, context)


def _first_matches(customizations: Sequence[YamlNode]) -> list[tuple[YamlNode, ...]]:
    choices: list[tuple[YamlNode, ...]] = []
    for customization in customizations:
        choices.append((customization,))
        if _matches_every_cluster(customization):
            return choices
    return [(), *choices]


def _all_matches(customizations: Sequence[YamlNode]) -> list[tuple[YamlNode, ...]]:
    always = set(filter(_matches_every_cluster, customizations))
    sizes = range(len(customizations) + 1)
    combinations = [chosen for size in sizes for chosen in itertools.combinations(customizations, size)]
    return [chosen for chosen in combinations if always <= set(chosen) and _can_match_one_cluster(chosen)]


def _matches_every_cluster(customization: YamlNode) -> bool:
    stated = {key: customization[key].value for key in _SELECTORS if customization[key].value is not None}
    return stated in ({"clusterSelector": {}}, {"clusterSelector": {"matchLabels": {}}})


def _can_match_one_cluster(customizations: Sequence[YamlNode]) -> bool:
    names = {customization["clusterName"].text for customization in customizations} - {""}
    selectors = [customization.at("clusterSelector", "matchLabels") for customization in customizations]
    labels = {(key, selector[key].text) for selector in selectors for key in selector.map}
    return len(names) <= 1 and len(labels) == len(dict(labels))


def _stated(layers: Sequence[YamlNode], *keys: str) -> str:
    """Return the text of the last layer that has one."""
    return next((text for layer in reversed(layers) if (text := layer.at(*keys).text)), "")


def _installs_a_chart(bundle: Bundle, layers: Sequence[YamlNode]) -> bool:
    named = _stated(layers, "helm", "chart") or _stated(layers, "helm", "repo")
    return bool(named or (bundle.folder and paths.is_chart(bundle.folder)))


def _release(bundle: Bundle, layers: Sequence[YamlNode], context: Context) -> Found:
    base, *customizations = layers
    place = layers[-1]
    builder = ReleaseBuilder(context, "fleet", bundle.kind, place)
    builder.set(inline_values_at=("helm", "values") if customizations or bundle.folder else ("spec", "helm", "values"))
    target = "+".join(layer["name"].text or f"target{layer.keys[-1]:03}" for layer in customizations)
    if bundle.owner:
        builder.uses(bundle.owner)
    with builder.reading():
        forced = bundle.owner.spec["targetNamespace"].text if bundle.owner else ""
        namespace = forced or _stated(layers, "namespace") or _stated(layers, "defaultNamespace")
        builder.set(
            name=_stated(layers, "helm", "releaseName") or _default_name(bundle, builder),
            namespace=namespace,
            variant=target,
            cluster=target,
            skips_schema=base.at("helm", "skipSchemaValidation").flag,
        )
        add_settings(layers, bundle.owner, builder)
        _find_chart(bundle, layers, builder)
        add_values(layers, bundle.folder, builder)
        _add_kustomization(bundle, layers, builder)
    if bundle.kind == "GitRepo":
        refusal = f"the bundle has no fleet.yaml; make one in {bundle.folder}/, with the fix under helm.values"
        builder.set(values_target=ValuesTarget(str(place.file), place.line, refusal=refusal))
    if builder.failure:
        return PassedOver(str(place.file), place.line, Gap("unreadable", detail=builder.failure), deploys=True)
    return builder.release()


def _default_name(bundle: Bundle, builder: ReleaseBuilder) -> str:
    if own_name := bundle.options["name"].text:
        return _release_name(own_name)
    if not bundle.owner:
        if builder.context.common.name != DEFAULT_RELEASE:
            return builder.context.common.name
        builder.notes.append(
            "Fleet puts its GitRepo's name before this release's name; name that GitRepo's file too, "
            "or set helm.releaseName"
        )
        if bundle.name == ".":
            return DEFAULT_RELEASE
    return _release_name(bundle.name)


def _release_name(bundle_name: str) -> str:
    """Make a release's name as Fleet does: a checksum keeps apart the names that had to be changed or cut."""

    def checksum(text: str) -> str:
        return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()

    name = bundle_name.replace("/", "-")
    if re.search(r"[^a-z0-9-]", name):
        name = f"{name}-{checksum(name)[:8]}"
    name = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[: _LONGEST_NAME - 6].removesuffix('-')}-{checksum(name)[:5]}"


def _find_chart(bundle: Bundle, layers: Sequence[YamlNode], builder: ReleaseBuilder) -> None:
    chart, repository, version = (_stated(layers, "helm", key) for key in ("chart", "repo", "version"))
    if repository.startswith("oci://") and not chart:
        builder.pulls(Remote(repository, None, version or None))
    elif chart.startswith("oci://") or re.fullmatch(r"https?://[^?]*\.(tgz|tar\.gz)(\?.*)?", chart):
        builder.pulls(Remote(chart, None, version if chart.startswith("oci://") and version else None))
    elif repository and chart:
        builder.pulls(remotes.in_repository(repository, chart, version))
    elif bundle.folder and not repository and (bundle.folder / chart).exists():
        builder.chart_at(builder.context.session.boundary.follow(bundle.folder / chart))
    else:
        raise HelmidemError(
            f"the chart {without_login(chart or repository)} is not on disk, an archive or in a chart repository; "
            "get a copy, and check that with the bundle's values in -f"
        )


def _add_kustomization(bundle: Bundle, layers: Sequence[YamlNode], builder: ReleaseBuilder) -> None:
    """Set the post-renderer: Fleet runs the bundle's kustomization over Helm's output."""
    if not bundle.folder:
        return
    file = paths.normal(bundle.folder / _stated(layers, "kustomize", "dir").lstrip("/") / "kustomization.yaml")
    if file.is_file():
        file_cache = builder.context.file_cache
        spec = file_cache.first_node(file)
        listed = [entry for entry in spec["resources"].texts if entry != _HELMS_OUTPUT]
        spec = replace(spec, value=spec.map | {"resources": listed})
        overlay = Overlay(spec, file.parent, file_cache, builder.context.session.helm)
        if overlay.sandbox.faults:
            raise overlay.sandbox.faults[0].error
        builder.set(post_renderer=partial(overlay.post_render, overlay.sandbox.layers[0], alone=False))
        builder.read_from += overlay.files
        builder.unresolved += overlay.sandbox.not_applied
