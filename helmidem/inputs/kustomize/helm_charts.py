"""Reads a kustomization's `helmCharts`. What kustomize does to a chart's objects is the release's post-renderer."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from helmidem.inputs.files import paths
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.kustomize.helm_call import PASSED_ON, HelmCall, helm_call
from helmidem.inputs.objects.overlays import Overlay
from helmidem.inputs.objects.sandbox import Layer
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources import remotes
from helmidem.inputs.values.known_keys import KnownKeys
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver, ValuesTarget
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError, PullError

# These leave a chart's objects as they are, so kustomize need not run for them.
_CHANGES_NOTHING = {"resources", "components", "namespace", "configmapgenerator", "secretgenerator", "generatoroptions"}
_KEYS = KnownKeys(
    honoured=" ".join(PASSED_ON) + " name repo version charthome valuesfile additionalvaluesfiles",
    harmless="apiversion kind metadata confighome debug",
)
_HOOK_FLAGS = ("--no-hooks", "--skip-tests")
_KNOWN_FLAGS = (
    *_HOOK_FLAGS, "-f", "--generate-name", "--name-template", "--namespace", "--api-versions", "--kube-version",
    "--include-crds", "--devel",
)  # fmt: skip


def releases_of(
    overlay: Overlay, context: Context, deployed_by: Callable[[ReleaseBuilder], None] = lambda _: None
) -> Iterator[Found]:
    """Yield a release for each `helmCharts` entry.

    Kustomize runs `helm template`, with no `lookup` and no revision, so they are judged as for Argo CD.
    """
    for entry, layer in overlay.sandbox.charts:
        builder = ReleaseBuilder(context, "argocd", "helmCharts entry", entry)
        builder.set(inline_values_at=("valuesInline",), variant=str(overlay.folder) if layer.parent else "")
        builder.read_from += overlay.inputs_of(layer)
        builder.unresolved += overlay.gaps_of(layer)
        with builder.reading():
            deployed_by(builder)
            _read(entry, layer, builder)
            acts = any(acting.spec.keys() - _CHANGES_NOTHING for acting in overlay.acting_on(layer))
            if acts or overlay.changed_by_generators(layer):
                builder.set(post_renderer=partial(overlay.post_render, layer))
        if builder.failure and not isinstance(builder.error, PullError):
            yield PassedOver(
                str(entry.file), entry.line, Gap("kustomize-chart", "helmCharts", builder.failure), deploys=True
            )
        else:
            yield builder.result()


def _read(entry: YamlNode, layer: Layer, builder: ReleaseBuilder) -> None:
    settings = {key.casefold(): value for key, value in entry.map.items()}
    builder.unresolved += _KEYS.gaps_in(settings)
    _find_chart(entry, layer, builder)
    inline, first = _setting(entry, "valuesInline"), _setting(entry, "valuesFile")
    files = [_values_file(path, layer) for path in ([first] if first else [])]
    more = [_values_file(path, layer) for path in _setting(entry, "additionalValuesFiles").items]
    if files:
        base = builder.context.session.boundary.read(files[0], "values file")
    else:
        base = builder.chart_files().get("values.yaml", b"") if inline else b""
    call = helm_call(builder.context.session.helm, settings, layer, base if base.strip() else b"{}")
    _take_flags(call, entry, builder)
    _add_first_values(call, files, inline, {} if files else values.from_file(base, "values.yaml"), builder)
    for file in more:
        builder.add_values_file(file)
    inline_wins = inline and _setting(entry, "valuesMerge").text != "merge"
    if editable := more or ([] if inline_wins else files):
        builder.set(values_target=builder.target_file(editable[-1]))
    else:
        builder.set(values_target=ValuesTarget(str(entry.file), entry.line, inline.keys))


def _setting(owner: YamlNode, key: str) -> YamlNode:
    """Return a key in whichever case it is written, as kustomize does."""
    return owner[next((written for written in owner.map if written.casefold() == key.casefold()), key)]


def _find_chart(entry: YamlNode, layer: Layer, builder: ReleaseBuilder) -> None:
    """Set the entry's chart. A copy in the chart home is used even if the entry has a `repo`."""
    name, repo, version = _setting(entry, "name"), _setting(entry, "repo").text, _setting(entry, "version").text
    shared = entry if entry["kind"] else _setting(layer.source, "helmGlobals")
    home = layer.folder / (_setting(shared, "chartHome").text or "charts")
    local = (home / f"{name.text}-{version}" if repo and version else home) / name.required
    if builder.context.session.boundary.follow(paths.normal(local)).is_dir():
        builder.chart_at(local)
    elif repo:
        newest = remotes.WITH_PRERELEASES if _setting(entry, "devel").flag else None
        builder.pulls(remotes.in_repository(repo, name.text, version or newest))
    else:
        raise name.fault(f"names {paths.normal(local)}, which does not exist, and there is no repo")


def _take_flags(call: HelmCall, entry: YamlNode, builder: ReleaseBuilder) -> None:
    if "{{" in call.value_of("--name-template"):
        raise _setting(entry, "nameTemplate").fault("is a template, which is not evaluated; set releaseName")
    builder.set(
        name=call.name or call.value_of("--name-template"),
        namespace=call.value_of("--namespace"),
        kube_version=call.value_of("--kube-version"),
        api_versions=tuple(call.flags.get("--api-versions", ())),
        hook_flags=tuple(flag for flag in _HOOK_FLAGS if flag in call.flags),
        deployer_settings=builder.release().deployer_settings._replace(crds_on_upgrade="--include-crds" in call.flags),
    )
    builder.unresolved += [Gap("not-applied", flag) for flag in call.flags if flag not in _KNOWN_FLAGS]


def _add_first_values(
    call: HelmCall, files: list[Path], inline: YamlNode, defaults: dict[str, Any], builder: ReleaseBuilder
) -> None:
    """Add the values that kustomize made of `valuesFile` and `valuesInline`.

    Where the two as they are written come to the same, Helm is given those, so that a report can name their lines.
    """
    first = len(builder.values)
    for file in files:
        builder.add_values_file(file)
    if not inline:
        return
    builder.values.append(inline.as_values())
    made = values.from_file(call.values, str(inline.file))
    written = values.given(builder.values[first:])
    if _as_text(values.merge(defaults, made)) != _as_text(values.merge(defaults, written)):
        del builder.values[first:]
        builder.add_values(yamlio.dump(_differing(made, defaults)).encode(errors="replace"), str(inline.file))


def _differing(made: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Leave out the chart's own defaults, which kustomize copies in. They would pass for the user's choices."""
    changed = [
        values.nest(path, value)
        for path, value in values.leaves(made)
        if value is None or _as_text(value) != _as_text(values.dig(defaults, *path))
    ]
    return values.merge(*changed)


def _as_text(tree: Any) -> str:
    """Return a form to compare values in. For Python, 0 and false are equal."""
    return json.dumps(tree, sort_keys=True)


def _values_file(path: YamlNode, layer: Layer) -> Path:
    if "://" in path.text:
        raise HelmidemError(f"its {path.path} is not downloaded; keep a copy here")
    return paths.normal(layer.folder / path.text)
