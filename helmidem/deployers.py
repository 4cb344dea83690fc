"""What each deployer renders and compares. docs/deployers.md says where these facts come from."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from helmidem.errors import HelmidemError
from helmidem.model import Verdict


class Deployer(NamedTuple):
    name: str
    lookup_from_helm: int | None  # the first major version of Helm with which `lookup` works in the compared render
    counts_revisions: bool  # else the revision is always 1
    upgrades: bool  # else it always renders as an install
    compares: Literal["nothing", "objects", "text"]
    compares_hooks: bool
    on_difference: Verdict

    def has_lookup(self, helm_major: Callable[[], int]) -> bool:
        """Asking for Helm's version costs a run of it, so that is done only where it decides."""
        first = self.lookup_from_helm
        return first is not None and (first == 3 or helm_major() >= first)


DEPLOYERS = {
    deployer.name: deployer
    for deployer in (
        Deployer("argocd", None, False, False, "objects", False, "out-of-sync"),
        Deployer("flux", 3, True, True, "nothing", False, "every-upgrade"),
        Deployer("helm", 3, True, True, "nothing", False, "every-upgrade"),
        Deployer("helmfile", 4, False, True, "text", True, "out-of-sync"),
        Deployer("operator-sdk", None, True, True, "text", False, "loops"),
        Deployer("operator-plugins", 3, True, True, "text", False, "loops"),
    )
}

# Mildest first.
VERDICTS: dict[Verdict, str] = {
    "stable": "stable",
    "once": "changes on the first upgrade, then settles",
    "every-upgrade": "changes on every upgrade",
    "out-of-sync": "always out of sync",
    "loops": "upgrades in an endless loop",
    "fails": "the upgrade fails",
}


def require_known(names: Iterable[str]) -> None:
    for name in names:
        if name not in DEPLOYERS:
            raise HelmidemError(f"unknown deployer {name}; choose from {', '.join(DEPLOYERS)}")


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=list(VERDICTS).index, default="stable")
