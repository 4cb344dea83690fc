"""What the experiments suggest about a finding, before any search for a fix."""

from collections.abc import Iterator, Sequence

from helmidem.analysis.judging.culprit import Culprit
from helmidem.analysis.judging.guards import why_guard_fails
from helmidem.analysis.judging.handling import is_deleted
from helmidem.analysis.judging.immutable import changes_data
from helmidem.analysis.tracing.blame import Spots
from helmidem.analysis.tracing.renderer import Renderer
from helmidem.analysis.upgrades.observations import Observations
from helmidem.deployers import PLAIN_HELM, Deployer

_SAFE_UNDER_HELM = "this is safe under Helm and Flux; to judge for those alone, pass --deployer helm or --deployer flux"
_KEEP_THE_DEFINITION = (
    "render the CustomResourceDefinition whether or not the cluster has it, behind a value for those who install it "
    "elsewhere, and annotate it `helm.sh/resource-policy: keep`; or move it to crds/, which Helm never deletes. "
    "Before the next upgrade of an installed release, put that annotation on the CRD in the cluster"
)
_KEEP_THE_OBJECT = (
    "an upgrade deletes what the chart no longer renders: render the object whether or not the cluster has it, "
    "and use `lookup` only for the values to keep"
)


class Adviser:
    """Gives the advice on each culprit of one release."""

    def __init__(self, renderer: Renderer, observed: Observations) -> None:
        self._renderer, self._observed = renderer, observed
        self._steady = Spots(observed.steady)
        self._upgraded = Spots(observed.first | observed.steady)

    def on(self, culprit: Culprit, deployers: Sequence[Deployer]) -> Iterator[str]:
        observed = self._observed
        in_data = [difference for difference in culprit.differences.values() if changes_data(difference)]
        lost = [difference.resource for difference in in_data if self._steady.like(difference.spot)]
        rotates = any(site in move.sites for move in observed.steady.values() for site in culprit.sites)
        if lost and rotates and culprit.is_offline:
            reason = why_guard_fails(self._renderer, culprit.sites[0], lost[0], observed.questions)
            if reason:
                yield reason
        yield from _on_deletions(culprit)

        lost_otherwise = any(
            self._upgraded.like(difference.spot) or self._upgraded.like(difference.spot, "/metadata/name")
            for difference in in_data
        )
        upgrade_was_judged = any(deployer.compares == "nothing" for deployer in deployers)
        if upgrade_was_judged and not (culprit.shows_on_upgrade or lost_otherwise):
            yield _SAFE_UNDER_HELM

        if self._renderer.has("lookup") and not (rotates or observed.refused_by_helm):
            for deployer in deployers:
                if deployer.lookup_switch and culprit.verdicts.get(deployer.name) in ("loops", "fails"):
                    yield f"{deployer.name} compares a render in which lookup finds nothing; {deployer.lookup_switch}"


def _on_deletions(culprit: Culprit) -> Iterator[str]:
    dropped = {
        difference.spot.kind
        for difference in culprit.differences.values()
        if is_deleted(difference, PLAIN_HELM) and not difference.after
    }
    if "CustomResourceDefinition" in dropped:
        yield _KEEP_THE_DEFINITION
    elif dropped - {"Job"} and any(site.volatile.kind == "lookup" for site in culprit.sites):
        yield _KEEP_THE_OBJECT
