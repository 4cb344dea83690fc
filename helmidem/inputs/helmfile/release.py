"""The releases in a state that helmfile has built."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from helmidem import values
from helmidem.errors import HelmidemError
from helmidem.inputs import paths, remotes
from helmidem.inputs.builder import ReleaseBuilder
from helmidem.inputs.helmfile.layers import Layers, add_values
from helmidem.inputs.reader import Context
from helmidem.inputs.yaml_node import YamlNode
from helmidem.logins import without_login
from helmidem.model import Remote
from helmidem.model.release import DeployerSettings, ToCheck, with_changes

_NOT_APPLIED = ("jsonPatches", "strategicMergePatches", "transformers", "dependencies", "postRenderer", "env")


def releases_of(state: YamlNode, again: YamlNode, outermost: Path, context: Context) -> Iterator[ToCheck]:
    """`again` is the same state, built a second time."""
    text = context.shelf.glance(state.file).decode(errors="replace")
    entries, repeats = _installed(state), _installed(again)
    layers, layers_again = Layers(state, entries, context), Layers(again, repeats, context)
    for entry, repeated in zip(entries, repeats, strict=False):
        place = replace(entry, line=_line_of(entry["name"].text, text))
        builder = ReleaseBuilder(context, "helmfile", "helmfile release", place, ())
        builder.read_from += [outermost, *(paths.normal(state.file.parent / base) for base in state["bases"].texts)]
        with builder.reading():
            builder.set(
                name=entry["name"].text,
                namespace=state["namespace"].text or entry["namespace"].text,
                cluster=_setting("kubeContext", entry, state).text,
                kube_version=entry["kubeVersion"].text or state["kubeVersion"].text,
                api_versions=tuple(entry["apiVersions"].texts or state["apiVersions"].texts),
                skips_schema=_setting("skipSchemaValidation", entry, state).flag,
                deployer_settings=DeployerSettings(compares_with_lookup=_diff_has_lookup(entry, state, context)),
            )
            if not _find_chart(entry, state, builder):
                continue
            add_values([(entry, layers), (repeated, layers_again)], builder)
            _name_what_is_left(entry, state, builder)
        yield with_changes(builder.result(), lists_its_files=False)


def _installed(state: YamlNode) -> list[YamlNode]:
    wanted = [entry for entry in state["releases"].items if entry["installed"].value is not False]
    return [entry for entry in wanted if _is_enabled(entry, state)]


def _setting(key: str, entry: YamlNode, state: YamlNode) -> YamlNode:
    return state["helmDefaults"][key] if entry[key].value is None else entry[key]


def _line_of(name: str, text: str) -> int:
    start = max(0, text.find("releases:"))
    found = re.compile(rf"""\bname: *["']?{re.escape(name)}(?![\w.-])""").search(text, start)
    return text.count("\n", 0, found.start() if found else start) + 1


def _is_enabled(entry: YamlNode, state: YamlNode) -> bool:
    condition = entry["condition"].text
    return condition.lower() in ("", "true") or values.dig(state["renderedvalues"].map, *condition.split(".")) is True


def _diff_has_lookup(entry: YamlNode, state: YamlNode, context: Context) -> bool | None:
    """Whether helm-diff renders against the cluster. None where the helmfile leaves that as it is."""
    defaults = state["helmDefaults"]
    arguments = " ".join(defaults["diffArgs"].texts).split()
    modes = [
        argument.partition("=")[2] or "client" for argument in arguments if argument.partition("=")[0] == "--dry-run"
    ]
    mode = modes[-1] if modes else "none"
    validates = not (_setting("disableValidation", entry, state).flag or "--disable-validation" in arguments)
    if mode == "server":
        return validates or context.session.helm.major == 3
    return None if validates and mode == "none" else False


def _find_chart(entry: YamlNode, state: YamlNode, builder: ReleaseBuilder) -> bool:
    """False for a folder of plain manifests or a kustomization, which helmfile also installs."""
    chart, version = entry["chart"].required, entry["version"].text or None
    builder.set(chart=without_login(chart))
    prefix, _, name = chart.partition("/")
    repository = next((listed for listed in state["repositories"].items if listed["name"].text == prefix), None)
    local = state.file.parent / chart
    if "::" in chart:
        raise HelmidemError("its chart is in another repository, which is not downloaded")
    if "://" in chart:
        builder.pulls(Remote(chart, None, version, entry["plainHttp"].flag))
    elif repository and name:
        builder.pulls(remotes.in_repository(repository["url"].required, name, version, repository["plainHttp"].flag))
    elif local.exists() or not name or chart.startswith((".", "/")):
        builder.chart_at(local)
        return not local.is_dir() or paths.is_chart(local)
    else:
        builder.pulls(Remote(chart, None, version))
    return True


def _name_what_is_left(entry: YamlNode, state: YamlNode, builder: ReleaseBuilder) -> None:
    builder.unresolved += [f"its {key} setting is not applied" for key in _NOT_APPLIED if _setting(key, entry, state)]
    if re.search(r"\b(secret)?ref\+\w+://", json.dumps([entry[key].value for key in ("values", "set", "setString")])):
        builder.unresolved.append("the ref+ references in its values are not looked up")
    others = sorted(state["environments"].map.keys() - {"default"})
    if others and not os.environ.get("HELMFILE_ENVIRONMENT"):
        builder.notes.append(f"checked in the default environment; set HELMFILE_ENVIRONMENT for {', '.join(others)}")
