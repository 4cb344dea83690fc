"""The rule `mutated-by-cluster`: admission changes a field on every write."""

from collections.abc import Iterator
from typing import Any

from helmidem.checks.rules.catalog import RULES
from helmidem.live.access.kubectl import Kubectl
from helmidem.live.drift.overridden_fields import OverriddenFields
from helmidem.live.drift.value_search import ValueSearch
from helmidem.live.drift.wording import field_of, template_of, what_happens
from helmidem.manifests.render import Resource
from helmidem.manifests.selectors import selects
from helmidem.model.findings import Finding
from helmidem.support.errors import ProgramError
from helmidem.support.values import dig
from helmidem.support.wording import some_of

_RULE = RULES["mutated-by-cluster"]


def mutated_by_cluster(overridden: OverriddenFields, kubectl: Kubectl, search: ValueSearch) -> Finding:
    deployed, rewritten = overridden.deployed, overridden.rewritten
    consequences = ["a deployer that compares whole objects never sees them equal, and writes again"]
    if webhooks := _webhooks_for(kubectl, deployed.live):
        consequences.append(f"mutating webhooks that see it: {some_of(webhooks)}")
    if not overridden.was_tried:
        consequences.append("inferred without a dry run; if it happens only when the object is created, it settles")
    return _RULE.finding(
        *deployed.live.key,
        severity="error" if overridden.was_tried else "warning",
        fields=tuple(
            field_of(deployed, rewrite, f"the cluster {what_happens(deployed.live, rewrite)}") for rewrite in rewritten
        ),
        consequences=tuple(consequences),
        advice=(*dict.fromkeys(_remedies(overridden, search)), *overridden.advice_to_ignore(rewritten)),
    )


def _remedies(overridden: OverriddenFields, search: ValueSearch) -> Iterator[str]:
    rendered = overridden.deployed.rendered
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
    for deviation in overridden.rewritten:
        yield search.advice_to_agree(rendered, deviation) or in_the_chart[deviation.how]


def _webhooks_for(kubectl: Kubectl, live: Resource) -> list[str]:
    """Name the mutating webhooks that see the object. There are none if the user may not list them."""
    try:
        configurations = kubectl.objects("mutatingwebhookconfigurations.admissionregistration.k8s.io")
        plural = kubectl.plural(live)
        homes = kubectl.objects("namespaces", "--", live.namespace) if live.namespace else []
    except ProgramError:
        return []
    return [
        f"{webhook['name']} (in {configuration.label})"
        for configuration in configurations
        for webhook in configuration.body.get("webhooks") or ()
        if any(_covers(rule, live.group, plural) for rule in webhook.get("rules") or ())
        and _selects(webhook.get("objectSelector") or {}, live)
        and all(_selects(webhook.get("namespaceSelector") or {}, home) for home in homes)
    ]


def _covers(rule: dict[str, Any], group: str, plural: str) -> bool:
    asked = {"apiGroups": {"*", group}, "resources": {"*", "*/*", plural}, "operations": {"*", "CREATE", "UPDATE"}}
    return all(names.intersection(rule.get(key) or ()) for key, names in asked.items())


def _selects(selector: dict[str, Any], resource: Resource) -> bool:
    return selects(selector, dig(resource.body, "metadata", "labels") or {})
