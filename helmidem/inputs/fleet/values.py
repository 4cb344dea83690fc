"""Reads a Fleet release's values: the bundle's, then its customizations', with templates and `valuesFrom`."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from helmidem.inputs.files import paths
from helmidem.inputs.files.documents import UNRESOLVED_TEXT
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.references import data_of
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.values import go_templates
from helmidem.inputs.values.changing import by_dotted_path, changed_between
from helmidem.model.gap import Gap
from helmidem.model.release import ValueInput, ValuesTarget
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError

_ACTION = re.compile(r"""\$\{((?:"(?:\\.|[^"\\])*"|`[^`]*`|[^}"`])*)\}""")
_CLUSTER_FIELD = re.compile(r"\.Cluster(Name|Namespace|Labels|Annotations|Values)\b")
_CLUSTER_LABEL = "global.fleet.clusterLabels."
_REFERENCES = {"configMapKeyRef": "ConfigMap", "secretKeyRef": "Secret"}


def add_values(layers: Sequence[YamlNode], folder: Path | None, builder: ReleaseBuilder) -> None:
    for layer in layers:
        helm = layer["helm"]
        if helm["values"].map:
            builder.values.append(helm["values"].as_values())
        builder.set(values_target=ValuesTarget(str(layer.file), layers[0].line, helm["values"].keys))
        if layer is layers[0] and helm["valuesFiles"] and not (helm["chart"] or helm["repo"]):
            builder.notes.append("Fleet does not read helm.valuesFiles here, because helm.chart is not set")
            continue
        for name in helm["valuesFiles"].texts if folder else ():
            file = paths.normal(Path(f"{folder}/{name}"))
            builder.add_values_file(file)
            builder.set(values_target=builder.target_file(file))
    _apply_templates(layers, builder)
    for layer in layers:
        for source in layer.at("helm", "valuesFrom").items:
            for key, kind in _REFERENCES.items():
                if source[key]:
                    _add_referenced(source[key], kind, builder)


def _apply_templates(layers: Sequence[YamlNode], builder: ReleaseBuilder) -> None:
    """Evaluate the templates in the values.

    Fleet evaluates `${ }` in the merged values as YAML text. Each of `templateValues` then replaces a whole key.
    """
    has_templates = not any(layer.at("helm", "disablePreProcess").flag for layer in layers)
    merged = values.given(builder.values)
    entries = [layer.at("helm", "templateValues") for layer in layers if has_templates]
    whole_keys = {key: entry[key].text for entry in entries for key in entry.map}
    per_cluster: list[str] = []
    known = _without_cluster_data(merged, (), has_templates, per_cluster)
    for key in [key for key, text in whole_keys.items() if _CLUSTER_FIELD.search(text)]:
        per_cluster.append(key)
        del whole_keys[key]
    if per_cluster:
        builder.unresolved.append(Gap("per-cluster-values", tuple(per_cluster)))
    texts = [yamlio.dump(known), *whole_keys.values()]
    if has_templates and (whole_keys or _ACTION.search(texts[0])):
        jobs = [go_templates.Template(_in_helms_delimiters(text), {}) for text in texts]
        needed = go_templates.runs_needed("".join(job.text for job in jobs))
        runs = [_evaluated(jobs, list(whole_keys), run, builder) for run in needed]
        builder.set(moving_values=changed_between([by_dotted_path(run) for run in runs]))
        known = runs[0]
    if known != merged:
        builder.values[:] = [ValueInput("--values", f"{builder.origin.file} (its values)", json.dumps(known).encode())]


def _without_cluster_data(tree: Any, path: tuple[str, ...], has_templates: bool, replaced: list[str]) -> Any:
    """Return the tree with made-up text for what Fleet takes from the cluster.

    The paths of those go into `replaced`.
    """
    if isinstance(tree, Mapping):
        return {key: _without_cluster_data(child, (*path, key), has_templates, replaced) for key, child in tree.items()}
    if isinstance(tree, list):
        return [_without_cluster_data(child, path, has_templates, replaced) for child in tree]
    if not isinstance(tree, str):
        return tree
    if tree.startswith(_CLUSTER_LABEL):
        replaced.append(values.dotted(path))
        return UNRESOLVED_TEXT
    if has_templates and any(map(_CLUSTER_FIELD.search, _ACTION.findall(tree))):
        replaced.append(values.dotted(path))
        return _ACTION.sub(UNRESOLVED_TEXT, tree)
    return tree


def _in_helms_delimiters(text: str) -> str:
    def translated(found: re.Match[str]) -> str:
        return '{{ "{{" }}' if found[0] == "{{" else f"{{{{{found[1]}}}}}"

    return re.sub(rf"{_ACTION.pattern}|\{{\{{", translated, text)


def _evaluated(jobs: list[go_templates.Template], keys: list[str], run: int, builder: ReleaseBuilder) -> dict[str, Any]:
    name = f"{builder.origin.file} (its values)"
    merged, *whole_keys = go_templates.evaluate(builder.context.session.helm, jobs, run)
    replacements = {key: yamlio.load(text, name) for key, text in zip(keys, whole_keys, strict=True)}
    return values.from_file(merged.encode(), name) | replacements


def _add_referenced(reference: YamlNode, kind: str, builder: ReleaseBuilder) -> None:
    """Add the values of a ConfigMap or a Secret.

    It lives in the downstream cluster, so only a copy among the files can tell what it holds.
    """
    name, key = reference["name"].required, reference["key"].text or "values.yaml"
    namespace = reference["namespace"].text or builder.release().namespace
    named = [found for found in builder.context.objects.of_kinds(kind) if found.name == name]
    copies = [found for found in named if found.namespace in ("", namespace)]
    try:
        entries = [data_of(copy).get(key) for copy in copies]
        if len({entry.text if entry else None for entry in entries}) > 1:
            raise HelmidemError("several files define it; check one folder at a time")
        if not (entries and (entry := entries[0])):
            raise HelmidemError(f"no readable copy of it with the key {key} is among the files given; name one too")
        builder.uses(copies[0])
        builder.values.append(layer := entry.as_values())
        if kind == "Secret":
            builder.hide(values.given([layer]))
    except HelmidemError as error:
        builder.unresolved.append(Gap("unread-values", f"valuesFrom {kind} {name}", str(error)))
