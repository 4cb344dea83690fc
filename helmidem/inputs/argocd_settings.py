"""What an Application says of where its objects go, and of how they are compared and applied."""

from helmidem.inputs.builder import ReleaseBuilder
from helmidem.inputs.documents import DeployerObject
from helmidem.model.release import DeployerSettings

_OWN_CLUSTER = ("https://kubernetes.default.svc", "in-cluster")


def describe_application(application: DeployerObject, builder: ReleaseBuilder, *, skips_crds: bool = False) -> None:
    spec = application.spec
    rules = spec["ignoreDifferences"].items
    for rule in rules:
        _ = rule["jsonPointers"].texts, rule["jqPathExpressions"].texts  # refused here, where the line is known
    compare_options = application.root.at("metadata", "annotations", "argocd.argoproj.io/compare-options").text
    settings = DeployerSettings(
        sync_options=frozenset(spec.at("syncPolicy", "syncOptions").texts),
        compare_options=frozenset(option.strip() for option in compare_options.split(",") if option.strip()),
        crds_on_upgrade=False if skips_crds else None,
    )
    cluster = spec.at("destination", "server").text or spec.at("destination", "name").text
    builder.set(deployer_settings=settings, cluster="" if cluster in _OWN_CLUSTER else cluster)
    builder.origin = builder.origin._replace(
        ignore_differences=tuple(rule.map for rule in rules),
        respects_ignore_differences="RespectIgnoreDifferences=true" in settings.sync_options,
        rule_lines=tuple(rule.line for rule in rules),
    )
