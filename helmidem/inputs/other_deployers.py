"""Files that deploy a chart in a way that no reader knows. They are named, so that nobody takes them for checked."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from helmidem.inputs import following, paths
from helmidem.inputs.reader import Context, Reading
from helmidem.model.release import PassedOver


class _Sign(NamedTuple):
    """How to know one tool's file."""

    what: str
    pattern: str  # each match is passed over, at its line
    only_with: str = ""  # another that the file must also match
    name: str = ""  # a pattern for the file's name


def _object(group: str, kind: str) -> tuple[str, str]:
    return rf"""kind["']?: *["']?(?:{kind})\b""", rf"""apiVersion["']?: *["']?(?:{group})/"""


_JSONNET = r".*\.(jsonnet|libsonnet|cue)"
_SIGNS = (
    _Sign("a HelmChart of k3s or RKE2", *_object(r"helm\.cattle\.io", "HelmChart")),
    _Sign("a Crossplane Release", *_object(r"helm\.(m\.)?crossplane\.io", "Release")),
    _Sign("a Cluster API HelmChartProxy", *_object(r"addons\.cluster\.x-k8s\.io", "HelmChartProxy")),
    _Sign("a HelmRelease of Flux 1", *_object(r"helm\.fluxcd\.io|flux\.weave\.works", "HelmRelease")),
    _Sign("a Sveltos profile", r"helmCharts:", r"config\.projectsveltos\.io/"),
    _Sign("a kapp-controller template", r"- helmTemplate:", r"(kappctrl\.k14s\.io|carvel\.dev)/"),
    _Sign("a chart of k0s", r"chart[Nn]ame:", r"k0sproject\.io/"),
    _Sign("a KubeVela component", r"type: *helm\b", r"core\.oam\.dev/"),
    _Sign("a Skaffold release", r"(chartPath|remoteChart):", r"apiVersion: *skaffold/"),
    _Sign("a Garden action", r"type: *helm\b", name=r".*garden\.ya?ml"),
    _Sign("a DevSpace deployment", r"^ +helm:", name=r"devspace.*\.ya?ml"),
    _Sign("a helmwave release", r"^ +(- )?chart:", name=r"helmwave\.ya?ml(\.tpl)?"),
    _Sign("a Helmsman app", r"^ +chart:", r"^helmRepos:"),
    _Sign("a Kluctl chart", r"^helmChart:"),
    _Sign("a Kapitan input", r"input_type: *helm\b"),
    _Sign("a Zarf chart", r"^ +(- )?charts:", r"kind: *ZarfPackageConfig"),
    _Sign("a chart that Tanka vendors", r"^ *- chart:", name=r"chartfile\.yaml"),
    _Sign("an Ansible task", r"^ +chart_ref:", r"helm(_template)?:"),
    _Sign("a Pulumi program, which may deploy charts,", r"^runtime:", name=r"Pulumi\.ya?ml"),
    _Sign("a Terragrunt unit that names Helm", r"(?is)\A(?:[^\n]*\n)*?[^#\n]*?helm", name=r"terragrunt\.hcl"),
    _Sign("a Tiltfile's chart", r"\bhelm(_resource|_remote)?\(", name="Tiltfile"),
    _Sign("a chart in Jsonnet or CUE", r"helm\.template\(|helm\.toolkit\.fluxcd\.io/|argoproj\.io/v1", name=_JSONNET),
    _Sign("a Helm command", r"""^[^#\n]*?(?<![\w/`'"-])(?i:helm)[)}]? (install|upgrade) +[^\s`'"]"""),
)
_ADVICE = "is not read; check its chart with the same values, or exclude the file"
_NESTED = re.compile(
    r"""apiVersion["']?: *["']?(helm\.toolkit\.fluxcd\.io/|argoproj\.io/v1alpha1["']?\s+kind: *["']?Application)"""
)


def readings(context: Context) -> Iterator[Reading]:
    for file in context.files:
        if re.search(rb"(?i)helm|chart|argoproj|^runtime", context.shelf.glance(file)) or file.stem == "Pulumi":
            yield Reading(file, partial(_passed_over, file, context))


def _passed_over(file: Path, context: Context) -> Iterator[PassedOver]:
    text = context.shelf.glance(file).decode(errors="replace")
    found: list[tuple[int, str]] = []
    for sign in _SIGNS:
        if re.fullmatch(sign.name or ".*", file.name) and re.search(sign.only_with, text, re.M):
            found += [(match.end(), f"{sign.what} {_ADVICE}") for match in re.finditer(sign.pattern, text, re.M)]
    if not found and _may_hide_objects(file, context):
        reason = "it holds an Application or a HelmRelease in a template or inside another object; check its output"
        found += [(match.start(), reason) for match in _NESTED.finditer(text)]
    for position, reason in found:
        line_start = text.rfind("\n", 0, position) + 1
        if not text[line_start:position].lstrip().startswith(("#", "//")):
            yield PassedOver(str(file), text.count("\n", 0, position) + 1, reason)


def _may_hide_objects(file: Path, context: Context) -> bool:
    """Whether it is no object that a reader has taken, and no patch of one."""
    if not _NESTED.search(context.shelf.glance(file).decode(errors="replace")):
        return False
    if not paths.is_yaml(file) or file.suffix == ".gotmpl":
        return file.suffix != ".json" and not file.name.endswith(".tf") and file.name != "Kustomization"
    kinds = [*following.KINDS, "Kustomization", "Component"]
    is_kustomization = file.stem == "kustomization"
    return not (is_kustomization or context.shelf.documents(file, kinds) or file in context.shelf.broken)
