"""Makes a release of one `helm_release`, as Terraform's Helm provider installs it."""

from typing import Any

from helmidem.inputs.files.yaml_node import YamlNode
from helmidem.inputs.reading.builder import ReleaseBuilder
from helmidem.inputs.reading.context import Context
from helmidem.inputs.sources import remotes
from helmidem.inputs.terraform.resource import KEYS, ReleaseResource, why_unknown
from helmidem.inputs.terraform.unknown import as_bool, as_text, unknown_from
from helmidem.inputs.terraform.values import add_values
from helmidem.model.gap import Gap
from helmidem.model.release import DeployerSettings, Found, PassedOver, Remote
from helmidem.support import values
from helmidem.support.errors import HelmidemError

_IDENTITY = ("name", "namespace", "chart", "repository", "version")
# Each plan renders the chart, with no `lookup`, and tries the objects in a server-side dry run.
_MANIFEST_EXPERIMENT = DeployerSettings(
    compares="objects",
    compares_with_lookup=False,
    on_difference="out-of-sync",
    applies_with="forced-server-side",
    renders_twice=True,
)


def release_of(resource: ReleaseResource, context: Context) -> Found:
    for name in _IDENTITY:
        if unknown := unknown_from(resource.arguments.get(name)):
            return _passed_over(resource, f"its {name} {why_unknown(unknown, resource.advice)}")
    builder = ReleaseBuilder(context, "terraform", "helm_release", YamlNode(None, resource.file, resource.line))
    with builder.reading():
        try:
            _read(resource, builder)
        except (TypeError, KeyError, AttributeError, ValueError):
            raise HelmidemError("an argument is missing or of the wrong type; run `terraform validate`") from None
    return _passed_over(resource, builder.failure) if builder.failure else builder.release()


def _passed_over(resource: ReleaseResource, reason: str) -> PassedOver:
    return PassedOver(
        str(resource.file), resource.line, Gap("unreadable", resource.variant or resource.address, reason), deploys=True
    )


def _text(resource: ReleaseResource, name: str) -> str:
    value = resource.arguments.get(name)
    return "" if value is None else as_text(value).strip()


def _read(resource: ReleaseResource, builder: ReleaseBuilder) -> None:
    arguments = resource.arguments
    builder.set(name=as_text(arguments["name"]), namespace=_text(resource, "namespace"))
    # Each root module has a provider of its own, so there is no telling that two share a cluster.
    builder.set(variant=resource.variant, cluster=f"terraform:{resource.root}")
    builder.read_from += resource.read_from
    builder.notes += resource.notes
    builder.hide(list(resource.secrets))
    _find_chart(resource, builder)
    add_values(resource, builder)
    builder.unresolved += KEYS.gaps_in(arguments)
    builder.set(deployer_settings=_settings(resource, builder))
    if _is_on(arguments.get("recreate_pods"), "recreate_pods", builder):
        builder.notes.append("its recreate_pods restarts the pods on every upgrade, whatever the chart renders")


def _settings(resource: ReleaseResource, builder: ReleaseBuilder) -> DeployerSettings:
    arguments = resource.arguments
    experiments = values.dig(arguments, "provider", "experiments")
    # In version 2 of the provider it is a block, which is read as a list.
    manifest = (
        unknown_from(experiments) or values.dig(experiments, "manifest") or values.dig(experiments, 0, "manifest")
    )
    settings = _MANIFEST_EXPERIMENT if _is_on(manifest, "provider.experiments", builder) else DeployerSettings()
    has_no_hooks = _is_on(arguments.get("disable_webhooks"), "disable_webhooks", builder)  # its name for --no-hooks
    return settings._replace(
        disabled_hooks=frozenset(("install", "upgrade") if has_no_hooks else ()),
        replaces_objects=_is_on(arguments.get("force_update"), "force_update", builder),
    )


def _is_on(switch: Any, name: str, builder: ReleaseBuilder) -> bool:
    if unknown_from(switch):
        builder.unresolved.append(Gap("not-applied", name))
        return False
    return switch is not None and as_bool(switch)


def _find_chart(resource: ReleaseResource, builder: ReleaseBuilder) -> None:
    chart, repository = as_text(resource.arguments["chart"]).strip(), _text(resource, "repository")
    version = _text(resource, "version") or None
    if not version and _is_on(resource.arguments.get("devel"), "devel", builder):
        version = remotes.WITH_PRERELEASES
    if "://" in chart:
        builder.pulls(Remote(chart, None, version))
    elif "://" in repository and not repository.startswith("oci://") and (resource.root / chart).exists():
        builder.notes.append(f"the provider takes {resource.root / chart} for its chart, and leaves `repository` aside")
        builder.chart_at(resource.root / chart)
    elif "://" in repository:
        builder.pulls(remotes.in_repository(repository, chart, version))
    else:
        reference = f"{repository}/{chart}" if repository and "/" not in chart else chart
        if (resource.root / reference).exists():
            builder.chart_at(builder.context.session.boundary.follow(resource.root / reference))
        elif reference.count("/") == 1 and not reference.startswith((".", "/")):
            builder.pulls(Remote(reference, None, version))
        else:
            raise HelmidemError(f"there is no chart at {reference}, from {resource.root}/")
