"""What the experiments suggest about a finding, before any search for a fix."""

from collections.abc import Iterator, Sequence

from helmidem.checks.deployers import PLAIN_HELM, Deployer
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.judging.handling import is_deleted
from helmidem.checks.render.judging.immutable import changes_data
from helmidem.checks.render.judging.lookup_advice import why_lookup_fails
from helmidem.checks.render.tracing.blame import Spots
from helmidem.checks.render.tracing.renderer import Renderer
from helmidem.checks.render.upgrades.observations import Observations

_KEEP_THE_DEFINITION = (
    "render the CustomResourceDefinition whether or not the cluster has it, behind a value for those who install it "
    "elsewhere, and annotate it `helm.sh/resource-policy: keep`; or move it to crds/, which Helm never deletes. "
    "Before the next upgrade of an installed release, put that annotation on the CRD in the cluster"
)
_KEEP_THE_OBJECT = (
    "an upgrade deletes what the chart no longer renders: render the object whether or not the cluster has it, "
    "and use `lookup` only for the values to keep"
)
_RENDERED_TWICE = (
    "under Terraform's manifest experiment even the install fails: the plan and the apply each render the chart, "
    "with no lookup, and must get the same"
)


class Adviser:
    """Gives the advice on each culprit of one release."""

    def __init__(self, renderer: Renderer, observed: Observations) -> None:
        self._renderer, self._observed = renderer, observed
        self._steady = Spots(observed.steady)

    def on(self, culprit: Culprit, deployers: Sequence[Deployer]) -> Iterator[str]:
        observed = self._observed
        in_data = [difference for difference in culprit.differences.values() if changes_data(difference)]
        lost = [difference.resource for difference in in_data if self._steady.like(difference.spot)]
        rotates = any(site in change.sites for change in observed.steady.values() for site in culprit.sites)
        if lost and rotates and culprit.is_offline:
            reason = why_lookup_fails(self._renderer, culprit.sites[0], lost[0], observed.questions)
            if reason:
                yield reason
        yield from _on_deletions(culprit)
        if culprit.fails_the_install:
            yield _RENDERED_TWICE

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
