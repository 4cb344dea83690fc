"""One `helm_release` with its arguments evaluated, and the arguments that the Helm provider has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.inputs.terraform.unknown import Unknown
from helmidem.inputs.values.known_keys import KnownKeys
from helmidem.support.wording import some_of

SHOW_PLAN = "name the output of `terraform show -json PLAN`, saved beside the .tf files"

# From the schemas of versions 2 and 3 of the provider. The harmless ones are never evaluated.
HARMLESS = """
    atomic cleanup_on_fail create_namespace dependency_update disable_crd_hooks disable_openapi_validation keyring lint
    max_history pass_credentials render_subchart_notes replace repository_ca_file repository_cert_file
    repository_key_file repository_password repository_username skip_crds take_ownership timeout timeouts
    upgrade_install verify wait wait_for_jobs id manifest metadata resources status
    count for_each depends_on lifecycle provisioner connection
"""
HARMLESS_IN_PROVIDER = """
    alias for_each version burst_limit debug helm_driver kubernetes plugins_path qps registries registry
    registry_config_path repository_cache repository_config_path
"""
KEYS = KnownKeys(
    honoured="""
        name namespace chart repository version devel description values set set_list set_sensitive set_wo
        set_wo_revision reset_values reuse_values disable_webhooks force_update recreate_pods
        provider.experiments.manifest
    """,
    harmless=HARMLESS,
)


class ReleaseResource(NamedTuple):
    """One instance of the resource."""

    address: str  # module.addons.helm_release.app["eu"]
    arguments: Mapping[str, Any]  # with those of its provider under "provider"
    file: Path
    line: int
    root: Path  # the root module's folder, from which Terraform reads paths
    variant: str | None = None
    read_from: Sequence[Path] = ()
    secrets: Sequence[Any] = ()
    notes: Sequence[str] = ()
    advice: str = SHOW_PLAN  # how the user can make known what is unknown
    ignored_changes: Sequence[str] = ()  # dotted paths such as "set.0.value", or "all"

    def ignores(self, path: str) -> bool:
        return any(ignored == "all" or f"{path}.".startswith(f"{ignored}.") for ignored in self.ignored_changes)


def why_unknown(unknown: Unknown, advice: str = SHOW_PLAN) -> str:
    return f"depends on {some_of(list(unknown.needs))}; {advice}"
