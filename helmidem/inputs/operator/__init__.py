"""Reads a Helm operator's watches.yaml, with the custom resources that it watches."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from helmidem.inputs.files import paths
from helmidem.inputs.files.documents import UNRESOLVED_TEXT, DeployerObject
from helmidem.inputs.files.label_selectors import selects
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.builder import ReleaseBuilder, builder_of
from helmidem.inputs.reading.context import Context, Reading
from helmidem.inputs.values import go_templates
from helmidem.inputs.values.known_keys import KnownKeys
from helmidem.inputs.values.variables import VARIABLE, expand
from helmidem.model.gap import Gap
from helmidem.model.release import DeployerSettings, ToCheck, ValueInput, ValuesTarget
from helmidem.support import values

_KEYS = KnownKeys(
    honoured="group version kind chart selector overrideValues dryRunOption maxConcurrentReconciles",
    harmless="reconcilePeriod watchDependentResources",
)
_ENV_CALL = re.compile(r"""\benv\s+["`](\w+)|(\w+)["`]\s*\|\s*env\b""")


def readings(context: Context) -> Iterator[Reading]:
    """Give one reading for each file that is a watches.yaml, by its name or by its content."""
    for file in context.files:
        may_be_one = (file in context.named or "watches" in file.name) and b"chart" in context.file_cache.read(file)
        if file.stem == "watches" or (may_be_one and context.file_cache.kinds_in(file) and _is_a_list(file, context)):
            yield Reading(file, partial(_releases_in, file, context))


def _is_a_list(file: Path, context: Context) -> bool:
    return bool(re.match(rb"(?:\s|#.*+|---)*+(-\s|\[)", context.file_cache.read(file)))


def _releases_in(file: Path, context: Context) -> Iterator[ToCheck]:
    watches = _watches_in(file, context)
    for watch in watches:
        group, kind = watch["group"].text, watch["kind"].required
        # The API server gives a resource to a watch of any version. One with a watch of its own is left to that.
        others = {f"{other['group'].text}/{other['version'].text}" for other in watches if other["kind"].text == kind}
        others.discard(f"{group}/{watch['version'].text}")
        selected: list[DeployerObject | None] = [
            resource
            for resource in context.objects.deploying(group, kind)
            if resource.api_version not in others
            and selects(watch["selector"], resource.root.at("metadata", "labels").map)
        ]
        for resource in selected or [None]:
            yield _release(watch, resource, context)


def _watches_in(file: Path, context: Context) -> list[YamlNode]:
    """Return the entries that name a chart. An Ansible operator's name a role or a playbook."""
    lists = [part for part in context.file_cache.nodes(file) if isinstance(part.value, list)]
    entries = [entry for part in lists for entry in part.items if isinstance(entry.value, dict)]
    return [entry for entry in entries if {"chart", "kind"} <= entry.map.keys()]


def _release(watch: YamlNode, resource: DeployerObject | None, context: Context) -> ToCheck:
    # Only helm-operator-plugins has maxConcurrentReconciles in this file.
    plugins = bool(watch["maxConcurrentReconciles"])
    deployer = "operator-plugins" if plugins or watch["dryRunOption"].text == "server" else "operator-sdk"
    plugins = plugins or (context.common.deployers == ("operator-plugins",) and not watch["dryRunOption"])
    if resource:
        builder = builder_of(resource, context, deployer)
    else:
        kind = watch["kind"].text
        builder = ReleaseBuilder(context, deployer, kind, watch)
        builder.unresolved.append(Gap("no-custom-resource", kind))
        refusal = f"its values belong in the spec of a {kind}; name that resource's file too"
        builder.set(values_target=ValuesTarget(str(watch.file), watch.line, refusal=refusal))
    builder.set(inline_values_at=("spec",))
    builder.read_from.append(watch.file)
    builder.unresolved += _KEYS.gaps_in(watch.value)
    with builder.reading():
        builder.set(chart=watch["chart"].required)
        builder.chart_at(context.session.boundary.follow(_chart_of(watch)))
        overrides = list(_overrides(watch["overrideValues"], builder, "--set" if plugins else "--set-string"))
        if resource:
            _add_spec(resource, builder, {} if plugins else _lists_emptied(overrides))
            builder.set(deployer_settings=_settings(resource, plugins))
        builder.values += overrides
    return builder.result()


def _settings(resource: DeployerObject, plugins: bool) -> DeployerSettings:
    def is_on(name: str) -> bool:
        annotation = resource.root.at("metadata", "annotations", f"helm.sdk.operatorframework.io/{name}")
        return annotation.text.lower() in ("true", "t", "1")

    disabled = (action for action in ("install", "upgrade") if plugins and is_on(f"{action}-disable-hooks"))
    return DeployerSettings(disabled_hooks=frozenset(disabled), replaces_objects=is_on("upgrade-force"))


def _lists_emptied(overrides: Sequence[ValueInput]) -> dict[str, Any]:
    """Return values that empty each list that an override indexes. operator-sdk replaces such a list as a whole."""
    lists = [path for path, value in values.leaves(values.given(overrides)) if isinstance(value, list)]
    return values.merge(*(values.nest(path, []) for path in lists))


def _add_spec(resource: DeployerObject, builder: ReleaseBuilder, emptied: Mapping[str, Any]) -> None:
    builder.set(values_target=ValuesTarget(str(resource.root.file), resource.root.line, resource.spec.keys))
    if not resource.spec.map:
        return
    builder.values.append(resource.spec.as_values())
    if emptied:
        builder.values.append(ValueInput("--values", "overrideValues", json.dumps(emptied).encode()))
    # An operator gets integers from the API server. Helm reads floats from a file, and integers only from --set.
    replacements = values.merge(emptied, values.given(builder.context.common.values))
    if integers := list(_integers(resource.spec.map, "", replacements)):
        builder.values.append(ValueInput("--set", ",".join(integers)))


def _integers(tree: Any, path: str, replacement: Any) -> Iterator[str]:
    """Yield each integer as `path=number`, except those that `replacement` has."""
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
    """Find a watch's chart. Its path is one in the operator's image, whose end is also found beside watches.yaml."""
    written = Path(watch["chart"].text)
    tails = [Path(*written.parts[start:]) for start in range(written.is_absolute(), len(written.parts))]
    for place in (watch.file.parent / written, *(watch.file.parent / tail for tail in tails), written):
        if paths.is_chart(place) or place.is_file():
            return place
    raise watch["chart"].fault(f"names {written}, and there is no such chart in {watch.file.parent}/")


def _overrides(overrides: YamlNode, builder: ReleaseBuilder, flag: str) -> Iterator[ValueInput]:
    session = builder.context.session
    environment = session.boundary.environment
    for key in overrides.map:
        text = overrides[key].text
        names = [found[1] or found[2] for found in VARIABLE.finditer(text)]
        if "{{" in text:  # such a template is there to give an unset variable its default
            names += [first or second for first, second in _ENV_CALL.findall(text)]
            text = _evaluated(expand(text, environment), names, key, builder)
            unset = [name for name in names if name not in environment and session.boundary.withholds(name)]
        else:
            unset = [name for name in names if name not in environment]
            text = expand(text, {**dict.fromkeys(unset, UNRESOLVED_TEXT), **environment})
        builder.secrets += [environment[name] for name in names if name in environment]
        for name in unset:
            advice = f"set ${name} as in the operator's pod"
            if not session.boundary.trust:
                advice = f"${name} is not expanded; {advice} and, {session.boundary.how_to_allow}"
            builder.unresolved.append(Gap("unread-values", f"overrideValues {key}", advice))
        yield ValueInput(flag, f"{key}={text}")


def _evaluated(text: str, names: Sequence[str], key: str, builder: ReleaseBuilder) -> str:
    """Evaluate an override's template. Helm lacks Sprig's `env`, so the variables that it names come as data."""
    session = builder.context.session
    known = {name: value for name, value in session.boundary.environment.items() if name in names}
    job = go_templates.Template(go_templates.with_functions(text, {"env": "get $", "expandenv": "print"}), known)
    first, *later = (go_templates.evaluate(session.helm, [job], run)[0] for run in go_templates.runs_needed(text))
    if any(other != first for other in later):
        builder.unresolved.append(
            Gap("unread-values", f"overrideValues {key}", "it is new each time the operator starts")
        )
    return first
