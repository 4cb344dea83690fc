"""Names the files that deploy a chart in a way that no reader knows."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.objects.sandbox import FILE_NAMES
from helmidem.inputs.reading import following
from helmidem.inputs.reading.context import Context, Reading
from helmidem.model.gap import Gap
from helmidem.model.release import Found, PassedOver, release_in
from helmidem.support.errors import HelmidemError


class _Sign(NamedTuple):
    """How to know one tool's file."""

    tool: str  # baselines store it; reports/gap_words.py says it in words
    pattern: str  # each match is passed over, at its line
    only_with: str = ""  # another that the file must also match
    name: str = ""  # a pattern for the file's name


def _object(group: str, kind: str) -> tuple[str, str]:
    return rf"""kind["']?: *["']?(?:{kind})\b""", rf"""apiVersion["']?: *["']?(?:{group})/"""


_JSONNET = r".*\.(jsonnet|libsonnet|cue)"
_SIGNS = (
    _Sign("k3s", *_object(r"helm\.cattle\.io", "HelmChart")),
    _Sign("crossplane", *_object(r"helm\.(m\.)?crossplane\.io", "Release")),
    _Sign("cluster-api", *_object(r"addons\.cluster\.x-k8s\.io", "HelmChartProxy")),
    _Sign("flux-1", *_object(r"helm\.fluxcd\.io|flux\.weave\.works", "HelmRelease")),
    _Sign("sveltos", r"helmCharts:", r"config\.projectsveltos\.io/"),
    _Sign("kapp-controller", r"- helmTemplate:", r"(kappctrl\.k14s\.io|carvel\.dev)/"),
    _Sign("k0s", r"chart[Nn]ame:", r"k0sproject\.io/"),
    _Sign("kubevela", r"type: *helm\b", r"core\.oam\.dev/"),
    _Sign("skaffold", r"(chartPath|remoteChart):", r"apiVersion: *skaffold/"),
    _Sign("garden", r"type: *helm\b", name=r".*garden\.ya?ml"),
    _Sign("devspace", r"^ +helm:", name=r"devspace.*\.ya?ml"),
    _Sign("helmwave", r"^ +(- )?chart:", name=r"helmwave\.ya?ml(\.tpl)?"),
    _Sign("helmsman", r"^ +chart:", r"^helmRepos:"),
    _Sign("like-helmsman", r"^ +chart:", r"(?s)\A(?!.*^helmRepos:)(?=.*^apps:)(?=.*^(namespaces|settings):)"),
    _Sign("helmsman", r"^ *chart *=", r"^ *\[apps[.\]]", name=r".*\.toml"),
    _Sign("kluctl", r"^helmChart:"),
    _Sign("kapitan", r"input_type: *helm\b"),
    _Sign("zarf", r"^ +(- )?charts:", r"kind: *ZarfPackageConfig"),
    _Sign("tanka", r"^ *- chart:", name=r"chartfile\.yaml"),
    _Sign("ansible", r"^ +chart_ref:", r"helm(_template)?:"),
    _Sign("pulumi", r"^runtime:", name=r"Pulumi\.ya?ml"),
    _Sign("terragrunt", r"(?is)\A(?:[^\n]*\n)*?[^#\n]*?helm", name=r"terragrunt\.hcl"),
    _Sign("tilt", r"\bhelm(_resource|_remote)?\(", name="Tiltfile"),
    _Sign("jsonnet", r"helm\.template\(|helm\.toolkit\.fluxcd\.io/|argoproj\.io/v1", name=_JSONNET),
    _Sign("helm-command", r"""^[^#\n]*?(?<![\w/`'"-])(?i:helm)[)}]? (install|upgrade) +[^\s`'"]"""),
)
# Their signs do not show that a chart is deployed: a command may stand in an example, or in a script for tests.
_ONLY_MAY_DEPLOY = ("pulumi", "terragrunt", "tanka", "jsonnet", "helm-command", "like-helmsman", "nested", "unknown")
_KNOWN_KINDS = (*following.KINDS, "Kustomization", "Component", "HelmChart", "CustomResourceDefinition")
_CHART_KEY = re.compile(r"(?i)(helm_?)?chart(_?(name|path|ref|url))?")
_CHART_SETTING = re.compile(r"""(?i)\b(helm_?)?chart(_?(name|path|ref|url))?["']?:""")
_KEY_BESIDE_A_CHART = re.compile(r"(?i)(chart_?)?(version|repo(sitory)?(_?url)?)|values(_?files?)?|release_?name")
_LABELS = ("labels", "matchLabels", "annotations", "selector")
_NESTED = re.compile(
    r"""apiVersion["']?: *["']?(helm\.toolkit\.fluxcd\.io/|argoproj\.io/v1alpha1["']?\s+kind: *["']?Application)"""
)


def readings(context: Context) -> Iterator[Reading]:
    for file in context.files:
        if re.search(rb"(?i)helm|chart|argoproj|^runtime", context.file_cache.read(file)) or file.stem == "Pulumi":
            yield Reading(file, partial(_passed_over, file, context))


def _passed_over(file: Path, context: Context) -> Iterator[PassedOver]:
    text = context.file_cache.read(file).decode(errors="replace")
    found: list[tuple[int, str]] = []
    for sign in _SIGNS:
        if re.fullmatch(sign.name or ".*", file.name) and re.search(sign.only_with, text, re.M):
            found += [(match.end(), sign.tool) for match in re.finditer(sign.pattern, text, re.M)]
    if not (found or _NESTED.search(text) or _CHART_SETTING.search(text)):
        return
    parts = _parts(file, context)
    if not found and _may_hide_objects(file, parts):
        found += [(match.start(), "nested") for match in _NESTED.finditer(text)]
    lines = [(text.count("\n", 0, at) + 1, tool) for at, tool in found if not _is_in_a_comment(text, at)]
    known = [part for part in parts or () if DeployerObject(part).kind in _KNOWN_KINDS or file.name in FILE_NAMES]
    if lines:
        references = {line for part in parts or () for line in _lines_of_references(part)}
        lines = [(line, tool) for line, tool in lines if line not in references]
        lines = [
            (line, tool) for line, tool in lines if tool != "nested" or not any(_spans(part, line) for part in known)
        ]
    else:
        charts = (node for part in parts or () if part not in known for node in _maps_in(part) if _names_a_chart(node))
        lines = [(node.line, "unknown") for node in islice(charts, 1)]
    for line, tool in lines:
        yield PassedOver(str(file), line, Gap("other-deployer", tool), deploys=tool not in _ONLY_MAY_DEPLOY)


def without_guesses_at_read_files(found: list[Found], claimed: Collection[Path]) -> list[Found]:
    """Drop the guess that a file is an unknown tool's, where a reader has taken it, as for a generator or as values."""
    read = {Path(file) for item in found if not isinstance(item, PassedOver) for file in release_in(item).read_from}
    read.update(claimed)
    guess = Gap("other-deployer", "unknown")
    return [
        item for item in found if not (isinstance(item, PassedOver) and item.gap == guess and Path(item.file) in read)
    ]


def _parts(file: Path, context: Context) -> list[YamlNode] | None:
    """Return the documents of a YAML file, or None for any other file."""
    try:
        return context.file_cache.nodes(file) if file.suffix.lower() in (".yaml", ".yml") else None
    except HelmidemError:
        return [] if file in context.file_cache.broken or file.stem == "kustomization" else None


def _may_hide_objects(file: Path, parts: list[YamlNode] | None) -> bool:
    if parts is None:
        return file.suffix not in (".json", ".tf") and file.name != "Kustomization"
    return bool(parts)


def _is_in_a_comment(text: str, position: int) -> bool:
    return text[text.rfind("\n", 0, position) + 1 : position].lstrip().startswith(("#", "//"))


def _spans(part: YamlNode, line: int) -> bool:
    return part.node is not None and part.line <= line <= part.node.end_mark.line + 1


def _maps_in(node: YamlNode) -> Iterator[YamlNode]:
    if isinstance(node.value, dict):
        yield node
        children = [
            node[key] for key, child in node.value.items() if isinstance(child, dict | list) and key not in _LABELS
        ]
    else:
        children = node.items if isinstance(node.value, list) else []
    for child in children:
        yield from _maps_in(child)


def _lines_of_references(part: YamlNode) -> Iterator[int]:
    """Yield where an object only refers to another, as `dependsOn` and `healthChecks` do."""
    for node in _maps_in(part):
        if node is not part and "kind" in node.map and node.map.keys().isdisjoint(("spec", "metadata")):
            yield from (node[key].line for key in ("apiVersion", "kind") if key in node.map)


def _names_a_chart(node: YamlNode) -> bool:
    keys = [str(key) for key, value in node.map.items() if value]
    return any(map(_CHART_KEY.fullmatch, keys)) and any(map(_KEY_BESIDE_A_CHART.fullmatch, keys))
