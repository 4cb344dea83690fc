"""Reads where an Application puts its objects, how they are compared and applied, and its sources' variables."""

from dataclasses import replace
from pathlib import Path

from helmidem.inputs.argocd import keys
from helmidem.inputs.argocd.merge_patches import merged
from helmidem.inputs.files.documents import DeployerObject
from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.reading.context import Context
from helmidem.inputs.values.variables import expand
from helmidem.model.release import DeployerSettings
from helmidem.support import values

_OWN_CLUSTER = ("https://kubernetes.default.svc", "in-cluster")
_COMMIT = "abcdef0123456789abcdef0123456789abcdef01"  # stands for the commit, which one sync does not change


def describe_application(application: DeployerObject, source: YamlNode, builder: ReleaseBuilder) -> None:
    spec = application.spec
    builder.unresolved += keys.APPLICATION.gaps_in(spec.value) + keys.SOURCE.gaps_in(source.value)
    rules = spec["ignoreDifferences"].items
    for rule in rules:
        _ = rule["jsonPointers"].texts, rule["jqPathExpressions"].texts  # refused here, where the line is known
    compare_options = application.root.at("metadata", "annotations", "argocd.argoproj.io/compare-options").text
    settings = DeployerSettings(
        sync_options=frozenset(spec.at("syncPolicy", "syncOptions").texts),
        compare_options=frozenset(option.strip() for option in compare_options.split(",") if option.strip()),
        crds_on_upgrade=False if source.at("helm", "skipCrds").flag else None,
        # The hydrator commits one render for each commit of the source, and Argo CD compares that.
        on_difference="every-upgrade" if spec["sourceHydrator"] else None,
    )
    cluster = spec.at("destination", "server").text or spec.at("destination", "name").text
    builder.set(deployer_settings=settings, cluster="" if cluster in _OWN_CLUSTER else cluster)
    builder.origin = builder.origin._replace(
        ignore_differences=tuple(rule.map for rule in rules),
        respects_ignore_differences="RespectIgnoreDifferences=true" in settings.sync_options,
        rule_lines=tuple(rule.line for rule in rules),
    )


def names_tool(source: YamlNode, tool: str) -> bool:
    """Tell whether a source asks for Helm, kustomize or plain files. Argo CD drops a section that sets nothing."""
    return any(value for _, value in values.leaves(source[tool].map))


def override_files(application: DeployerObject, folder: Path) -> list[Path]:
    """List the files in a source's folder that override its settings."""
    files = (folder / ".argocd-source.yaml", folder / f".argocd-source-{application.name}.yaml")
    return [file for file in files if file.is_file()]


def overridden(source: YamlNode, files: list[Path], context: Context) -> YamlNode:
    for file in files:
        for override in context.file_cache.nodes(file):
            source = replace(source, value=merged(source.map, override.map))
    return source


def expanded(application: DeployerObject, source: YamlNode, text: str) -> str:
    """Fill in the variables of Argo CD's build environment."""
    variables = {
        "NAME": application.name,
        "NAMESPACE": application.spec.at("destination", "namespace").text,
        "PROJECT_NAME": application.spec["project"].text,
        "REVISION": _COMMIT,
        "REVISION_SHORT": _COMMIT[:7],
        "REVISION_SHORT_8": _COMMIT[:8],
        "SOURCE_REPO_URL": source["repoURL"].text,
        "SOURCE_PATH": source["path"].text,
        "SOURCE_TARGET_REVISION": source["targetRevision"].text,
    }
    return expand(text, {"$": "$"} | {f"ARGOCD_APP_{name}": value for name, value in variables.items()})
