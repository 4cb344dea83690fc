"""A Helm operator's watches.yaml, with the custom resources that it watches."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from helmidem import values
from helmidem.inputs import go_templates, paths, patterns
from helmidem.inputs.builder import VARIABLE, ReleaseBuilder, builder_of, expand
from helmidem.inputs.documents import UNRESOLVED_TEXT, DeployerObject
from helmidem.inputs.reader import Context, Reading
from helmidem.inputs.yaml_node import YamlNode, parts_of
from helmidem.model import ValueInput
from helmidem.model.release import ToCheck, ValuesTarget


def readings(context: Context) -> Iterator[Reading]:
    for file in context.files:
        may_be_one = (file in context.named or "watches" in file.name) and b"chart" in context.shelf.glance(file)
        if file.stem == "watches" or (may_be_one and context.shelf.kinds_in(file) and _is_a_list(file, context)):
            yield Reading(file, partial(_releases_in, file, context))


def _is_a_list(file: Path, context: Context) -> bool:
    return bool(re.match(rb"(?:\s|#.*+|---)*+(-\s|\[)", context.shelf.glance(file)))


def _releases_in(file: Path, context: Context) -> Iterator[ToCheck]:
    for watch in _watches_in(file, context):
        yield from _releases(watch, context)


def _watches_in(file: Path, context: Context) -> list[YamlNode]:
    """The entries that name a chart. An Ansible operator's name a role or a playbook."""
    lists = [part for part in parts_of(context.session.boundary.read(file), file) if isinstance(part.value, list)]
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
            refusal = f"its values belong in the spec of a {kind}; name that resource's file too"
            builder.set(values_target=ValuesTarget(str(watch.file), watch.line, refusal=refusal))
        builder.read_from.append(watch.file)
        with builder.reading():
            builder.set(chart=watch["chart"].required)
            builder.chart_at(context.session.boundary.follow(_chart_of(watch)))
            if resource:
                _add_spec(resource, builder)
            _override(watch["overrideValues"], builder, plugins)
        yield builder.result()


def _add_spec(resource: DeployerObject, builder: ReleaseBuilder) -> None:
    builder.set(values_target=ValuesTarget(str(resource.root.file), resource.root.line, resource.spec.keys))
    if not resource.spec.map:
        return
    builder.values.append(resource.spec.as_values())
    # An operator gets integers from the API server. Helm reads floats from a file, and integers only from --set.
    integers = list(_integers(resource.spec.map, "", values.given(builder.context.common.values)))
    if integers:
        builder.values.append(ValueInput("--set", ",".join(integers)))


def _integers(tree: Any, path: str, replacement: Any) -> Iterator[str]:
    """Each as `path=number`, but for those that the command line's values replace."""
    if isinstance(tree, dict) and isinstance(replacement, Mapping):
        for key in filter(None, tree):
            step = re.sub(r"([\\.,=\[])", r"\\\1", key)
            yield from _integers(tree[key], f"{path}.{step}" if path else step, replacement.get(key, {}))
    elif replacement != {}:
        return
    elif isinstance(tree, list):
        for index, element in enumerate(tree):
            yield from _integers(element, f"{path}[{index}]", {})
    elif type(tree) in (int, float) and tree == int(tree) and abs(tree) < 2**63:
        yield f"{path}={int(tree)}"


def _chart_of(watch: YamlNode) -> Path:
    """The path is one in the operator's image, whose end is also found beside watches.yaml."""
    written = Path(watch["chart"].text)
    tails = [Path(*written.parts[start:]) for start in range(written.is_absolute(), len(written.parts))]
    for place in (watch.file.parent / written, *(watch.file.parent / tail for tail in tails), written):
        if paths.is_chart(place) or place.is_file():
            return place
    raise watch["chart"].fault(f"names {written}, and there is no such chart in {watch.file.parent}/")


def _override(overrides: YamlNode, builder: ReleaseBuilder, plugins: bool) -> None:
    session = builder.context.session
    environment = session.boundary.environment
    for key in overrides.map:
        text = overrides[key].text
        names = [found[1] or found[2] for found in VARIABLE.finditer(text)]
        builder.secrets += [environment[name] for name in names if name in environment]
        unset = [name for name in names if name not in environment]
        if "{{" in text and not plugins:  # such a template is there to give an unset variable its default
            (text,) = go_templates.evaluate(session.helm, [go_templates.Job(expand(text, environment), {})])
        else:
            text = expand(text, {**dict.fromkeys(unset, UNRESOLVED_TEXT), **environment})
            for name in unset:
                refused = f"${name} is not expanded under --untrusted"
                advice = refused if session.boundary.untrusted else f"set ${name} as in the operator's pod"
                builder.unresolved.append(f"overrideValues {key}: {advice}")
        builder.values.append(ValueInput("--set" if plugins else "--set-string", f"{key}={text}"))
