"""What each deployer renders and compares. docs/reference/deployers.md says where these facts come from."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from helmidem.model.findings import Verdict
from helmidem.model.release import ApplyMethod, Comparison, DeployerSettings, Release
from helmidem.support.errors import HelmidemError

IgnoreRules = Literal["ignoreDifferences", "driftDetection"]
_EVERY_HELM = 3
_SETTABLE = ("applies_with", "compares", "compares_hooks", "on_difference", "renders_twice", "resolves_hosts")


class Deployer(NamedTuple):
    """One row of the table: how a program deploys a chart."""

    name: str
    lookup_from_helm: int | None  # the first major version of Helm with which `lookup` works in the compared render
    compares: Comparison
    on_difference: Verdict
    applies_with: ApplyMethod
    counts_revisions: bool = True  # else the revision is always 1
    upgrades: bool = True  # else it renders as an install and syncs that, by Argo CD's annotations
    compares_hooks: bool = False
    runs_upgrade_hooks: bool = True
    resolves_hosts: bool = False  # `getHostByName` asks the DNS; else it gives ""
    sync_options: frozenset[str] = frozenset()
    ignore_rules: IgnoreRules | None = None  # how its users tell it to overlook a field
    lookup_switch: str | None = None  # how its users make `lookup` work in the compared render
    renders_twice: bool = False  # for a plan and again for its apply, which fails unless it gets the same
    compares_live_objects: bool = False  # with the release's manifest, between upgrades
    by_default: bool = True  # a chart is judged for it when no deployer is named

    @property
    def always_has_lookup(self) -> bool:
        return self.lookup_from_helm == _EVERY_HELM

    def has_lookup(self, helm_major: Callable[[], int]) -> bool:
        """Whether `lookup` works in the render that this deployer compares.

        Asking for Helm's version costs a run of it, so that is done only where it decides.
        """
        return self.always_has_lookup or (self.lookup_from_helm is not None and helm_major() >= self.lookup_from_helm)

    def applies_server_side(self, helm_major: Callable[[], int]) -> bool:
        """Whether the Helm in this deployer uses server-side apply. Only `helm-cli` asks for the version."""
        if self.applies_with == "helm-cli":
            return helm_major() >= 4
        return self.applies_with in ("server-side", "forced-server-side")


DEPLOYERS = {
    deployer.name: deployer
    for deployer in (
        Deployer(
            "argocd",
            None,
            "objects",
            "out-of-sync",
            "kubectl",
            counts_revisions=False,
            upgrades=False,
            ignore_rules="ignoreDifferences",
        ),
        Deployer("flux", _EVERY_HELM, "nothing", "every-upgrade", "forced-server-side", ignore_rules="driftDetection"),
        Deployer("helm", _EVERY_HELM, "nothing", "every-upgrade", "helm-cli"),
        Deployer("helmfile", 4, "text", "out-of-sync", "helm-cli", counts_revisions=False, compares_hooks=True),
        Deployer(
            "operator-sdk",
            None,
            "text",
            "loops",
            "reconciling-patch",
            lookup_switch="from version 1.35, set `dryRunOption: server` for this chart in watches.yaml",
        ),
        Deployer("operator-plugins", _EVERY_HELM, "text", "loops", "reconciling-patch"),
        Deployer(
            "fleet",
            _EVERY_HELM,
            "nothing",
            "every-upgrade",
            "server-side",
            resolves_hosts=True,
            compares_live_objects=True,
            by_default=False,
        ),
        Deployer("terraform", _EVERY_HELM, "nothing", "every-upgrade", "client-side", by_default=False),
    )
}
PLAIN_HELM = DEPLOYERS["helm"]

# Mildest first.
VERDICTS: dict[Verdict, str] = {
    "stable": "stable",
    "once": "changes on the first upgrade, then settles",
    "every-upgrade": "changes on every upgrade",
    "out-of-sync": "always out of sync",
    "loops": "upgrades in an endless loop",
    "fails": "the upgrade fails",
}


def deployers_of(release: Release) -> list[Deployer]:
    """The rows that a release is judged by, changed by what its deployer's file says."""
    named = release.deployers or [name for name, row in DEPLOYERS.items() if row.by_default]
    return [_as_set(row, release.deployer_settings) for name, row in DEPLOYERS.items() if name in named]


def _as_set(row: Deployer, settings: DeployerSettings) -> Deployer:
    if "upgrade" in settings.disabled_hooks:
        row = row._replace(runs_upgrade_hooks=False, compares_hooks=False)
    if settings.deployer == row.name:
        stated: dict[str, Any] = {key: value for key in _SETTABLE if (value := getattr(settings, key)) is not None}
        row = row._replace(**stated)
    if settings.compares_with_lookup is not None and row.compares != "nothing":
        row = row._replace(lookup_from_helm=_EVERY_HELM if settings.compares_with_lookup else None)
    return row._replace(sync_options=settings.sync_options)


def reader_of(rules: IgnoreRules, release: Release) -> Deployer | None:
    """The deployer that takes such rules, if the release is judged for it."""
    return next((deployer for deployer in deployers_of(release) if deployer.ignore_rules == rules), None)


def require_known(names: Iterable[str]) -> None:
    for name in names:
        if name not in DEPLOYERS:
            raise HelmidemError(f"unknown deployer {name}; choose from {', '.join(DEPLOYERS)}")


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(VERDICTS).index, default="stable")
