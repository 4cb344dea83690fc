"""A Helm operator's watches.yaml, with the custom resources that it watches."""

import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from helmidem.inputs import go_templates, paths, patterns
from helmidem.inputs.builder import UNRESOLVED_TEXT, VARIABLE, Context, ReleaseBuilder, builder_of, expand
from helmidem.inputs.documents import DeployerObject, YamlNode, parts_in
from helmidem.inputs.reader import Reading
from helmidem.model import ValueInput
from helmidem.model.release import ToCheck


def readings(context: Context) -> Iterator[Reading]:
    for file in context.files:
        may_be_one = (file in context.named or "watches" in file.name) and b"chart" in context.shelf.glance(file)
        if file.stem == "watches" or (may_be_one and context.shelf.kinds_in(file) and _is_a_list(file, context)):
            yield Reading(file, partial(_releases_in, file, context))


def _is_a_list(file: Path, context: Context) -> bool:
    return bool(re.match(rb"(?:\s|#.*+|---)*+(-\s|\[)", context.shelf.glance(file)))


def _releases_in(file: Path, context: Context) -> Iterator[ToCheck]:
    for watch in _watches_in(file):
        yield from _releases(watch, context)


def _watches_in(file: Path) -> list[YamlNode]:
    """The entries that name a chart. An Ansible operator's name a role or a playbook."""
    lists = [part for part in parts_in(file) if isinstance(part.value, list)]
    entries = [entry for part in lists for entry in part.items if isinstance(entry.value, dict)]
    return [entry for entry in entries if {"chart", "kind"} <= entry.map.keys()]


def _releases(watch: YamlNode, context: Context) -> Iterator[ToCheck]:
    kind, group = watch["kind"].required, watch["group"].text
    # Only helm-operator-plugins has maxConcurrentReconciles in this file.
    plugins = bool(watch["maxConcurrentReconciles"])
    deployer = "operator-plugins" if plugins or watch["dryRunOption"].text == "server" else "operator-sdk"
    plugins = plugins or (context.common.deployers == ("operator-plugins",) and not watch["dryRunOption"])
    resources: list[DeployerObject | None] = [
        resource
        for resource in context.manifests.deploying(group, kind)
        if patterns.selects(watch["selector"], resource.root.at("metadata", "labels").map)
    ]
    for resource in resources or [None]:
        if resource:
            builder = builder_of(resource, context, deployer, ("spec",))
        else:
            builder = ReleaseBuilder(context, deployer, kind, watch, ("spec",))
            builder.unresolved.append(
                f"no {kind} that it watches is among the files given, so its spec is taken as empty"
            )
        builder.read_from.append(watch.file)
        with builder.reading():
            builder.set(chart=watch["chart"].required)
            builder.chart_at(_chart_of(watch))
            if resource and resource.spec.map:
                builder.values.append(resource.spec.as_values())
            _override(watch["overrideValues"], builder, plugins)
        yield builder.result()


def _chart_of(watch: YamlNode) -> Path:
    """The path is one in the operator's image, whose end is also found beside watches.yaml."""
    written = Path(watch["chart"].text)
    tails = [Path(*written.parts[start:]) for start in range(written.is_absolute(), len(written.parts))]
    for place in (watch.file.parent / written, *(watch.file.parent / tail for tail in tails), written):
        if paths.is_chart(place) or place.is_file():
            return place
    raise watch["chart"].fault(f"names {written}, and there is no such chart in {watch.file.parent}/")


def _override(overrides: YamlNode, builder: ReleaseBuilder, plugins: bool) -> None:
    for key in overrides.map:
        text = overrides[key].text
        names = [found[1] or found[2] for found in VARIABLE.finditer(text)]
        builder.secrets += [os.environ[name] for name in names if name in os.environ]
        unset = [name for name in names if name not in os.environ]
        if "{{" in text and not plugins:  # such a template is there to give an unset variable its default
            (text,) = go_templates.evaluate(builder.context.session.helm, [(expand(text, os.environ), {})])
        else:
            text = expand(text, {**dict.fromkeys(unset, UNRESOLVED_TEXT), **os.environ})
            builder.unresolved += [f"overrideValues {key}: set ${name} as in the operator's pod" for name in unset]
        builder.values.append(ValueInput("--set" if plugins else "--set-string", f"{key}={text}"))
