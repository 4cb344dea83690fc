"""The rule `mutated-by-cluster`."""

from collections.abc import Iterator, Sequence

from helmidem.cluster.drift.disputes import Disputes
from helmidem.cluster.drift.value_trials import ValueTrials
from helmidem.cluster.drift.wording import field_of, template_of, what_happens
from helmidem.model import Finding, finding_id
from helmidem.rules import RULES
from helmidem.wording import some_of

_RULE = RULES["mutated-by-cluster"]


def mutated_by_cluster(disputes: Disputes, webhooks: Sequence[str], trials: ValueTrials) -> Finding:
    deployed, rewritten = disputes.deployed, disputes.rewritten
    consequences = ["a deployer that compares whole objects never sees them equal, and writes again"]
    if webhooks:
        consequences.append(f"mutating webhooks that see it: {some_of(webhooks)}")
    if not disputes.was_tried:
        consequences.append("inferred without a dry run; if it happens only when the object is created, it settles")
    return Finding(
        id=finding_id(_RULE.name, *deployed.live.key),
        rule=_RULE.name,
        category="cluster",
        severity="error" if disputes.was_tried else "warning",
        message=_RULE.summary,
        fields=tuple(
            field_of(deployed, rewrite, f"the cluster {what_happens(deployed.live, rewrite)}") for rewrite in rewritten
        ),
        consequences=tuple(consequences),
        advice=(*dict.fromkeys(_remedies(disputes, trials)), *disputes.advice_to_ignore(rewritten)),
    )


def _remedies(disputes: Disputes, trials: ValueTrials) -> Iterator[str]:
    rendered = disputes.deployed.rendered
    template = template_of(rendered)
    in_the_chart = {
        "changed": f"In {template} or its values, set each changed field to what the cluster makes of it.",
        "removed": (
            f"Drop from {template} what the cluster drops. If you need it, check its spelling and indentation: "
            "the API server drops a field that it does not know."
        ),
        "added": (
            f"Put the added entries in {template} or its values, if the webhook then leaves the list alone; "
            "or have the webhook's owner exempt this object."
        ),
        "reordered": f"In {template} or its values, list the entries in the cluster's order.",
    }
    for deviation in disputes.rewritten:
        yield trials.to_agree(rendered, deviation) or in_the_chart[deviation.how]
