"""Reads the releases in a state that helmfile has built."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from helmidem.inputs.files import paths
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.helmfile.settings import ReleaseSettings
from helmidem.inputs.helmfile.values import StateValues, add_values
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources import remotes
from helmidem.model.gap import Gap
from helmidem.model.release import Remote, ToCheck, with_changes
from helmidem.support import values
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login


def releases_of(state: YamlNode, again: YamlNode, outermost: Path, context: Context) -> Iterator[ToCheck]:
    """Yield the releases of a helmfile's state. `again` is the same state, built a second time."""
    text = context.file_cache.read(state.file).decode(errors="replace")
    entries, repeats = _installed(state), _installed(again)
    layers, layers_again = StateValues(state, entries, context), StateValues(again, repeats, context)
    for entry, repeated in zip(entries, repeats, strict=False):
        place = replace(entry, line=_line_of(entry["name"].text, text))
        builder = ReleaseBuilder(context, "helmfile", "helmfile release", place)
        builder.read_from += [outermost, *(paths.normal(state.file.parent / base) for base in state["bases"].texts)]
        with builder.reading():
            settings = ReleaseSettings(entry, state)
            builder.unresolved += settings.gaps()
            builder.notes += settings.notes(context.session.helm)
            builder.set(
                name=entry["name"].text,
                namespace=state["namespace"].text or entry["namespace"].text,
                cluster=settings["kubeContext"].text,
                kube_version=entry["kubeVersion"].text or state["kubeVersion"].text,
                api_versions=tuple(entry["apiVersions"].texts or state["apiVersions"].texts),
                skips_schema=settings.skips_schema,
                deployer_settings=settings.for_deployer(context.session.helm),
            )
            if not _find_chart(entry, state, settings, builder):
                continue
            add_values([(entry, layers), (repeated, layers_again)], builder)
            _name_what_is_left(entry, state, builder)
        yield with_changes(builder.result(), lists_its_files=False)


def _installed(state: YamlNode) -> list[YamlNode]:
    wanted = [entry for entry in state["releases"].items if entry["installed"].value is not False]
    return [entry for entry in wanted if _is_enabled(entry, state)]


def _line_of(name: str, text: str) -> int:
    start = max(0, text.find("releases:"))
    found = re.compile(rf"""\bname: *["']?{re.escape(name)}(?![\w.-])""").search(text, start)
    return text.count("\n", 0, found.start() if found else start) + 1


def _is_enabled(entry: YamlNode, state: YamlNode) -> bool:
    condition = entry["condition"].text
    return condition.lower() in ("", "true") or values.dig(state["renderedvalues"].map, *condition.split(".")) is True


def _find_chart(entry: YamlNode, state: YamlNode, settings: ReleaseSettings, builder: ReleaseBuilder) -> bool:
    """Set the release's chart. Return False for plain manifests or a kustomization, which helmfile also installs."""
    chart = state["chart"].text or entry["directory"].text or entry["chart"].required
    version = entry["version"].text or (remotes.WITH_PRERELEASES if settings["devel"].flag else None)
    plain_http = settings["plainHttp"].flag
    builder.set(chart=without_login(chart))
    prefix, _, name = chart.partition("/")
    repository = next((listed for listed in state["repositories"].items if listed["name"].text == prefix), None)
    local = state.file.parent / chart
    if "::" in chart:
        raise HelmidemError("its chart is in another repository, which is not downloaded")
    if "://" in chart:
        builder.pulls(Remote(chart, None, version, plain_http))
    elif repository and name:
        plain_http = plain_http or repository["plainHttp"].flag
        builder.pulls(remotes.in_repository(repository["url"].required, name, version, plain_http))
    elif local.exists() or not name or chart.startswith((".", "/")):
        builder.chart_at(local)
        return not local.is_dir() or paths.is_chart(local)
    else:
        builder.pulls(Remote(chart, None, version))
    return True


def _name_what_is_left(entry: YamlNode, state: YamlNode, builder: ReleaseBuilder) -> None:
    if re.search(r"\b(secret)?ref\+\w+://", json.dumps([entry[key].value for key in ("values", "set", "setString")])):
        builder.unresolved.append(Gap("not-applied", "ref+"))
    others = sorted(state["environments"].map.keys() - {"default"})
    if others and not os.environ.get("HELMFILE_ENVIRONMENT"):
        builder.notes.append(f"checked in the default environment; set HELMFILE_ENVIRONMENT for {', '.join(others)}")
