"""Asking the API server what it would make of the chart's objects."""

import re
from collections import defaultdict
from collections.abc import Sequence

from helmidem.live.access.kubectl import Forbidden, Kubectl
from helmidem.live.access.objects import DeployedObject
from helmidem.live.drift.deviations import Deviation, as_patch, deviations
from helmidem.support.errors import LimitError, ProgramError
from helmidem.support.threads import parallel_map
from helmidem.support.values import dig
from helmidem.support.wording import some_of


def rewrites(
    kubectl: Kubectl, objects: Sequence[DeployedObject]
) -> tuple[dict[DeployedObject, list[Deviation]], list[str]]:
    """What admission changes in each object that could be tried, and notes on the others."""
    untrusted = _untrusted_groups(kubectl, {deployed.live.group for deployed in objects})

    def attempt(deployed: DeployedObject) -> list[Deviation] | str:
        rendered, live = deployed
        if live.group in untrusted:
            return untrusted[live.group]
        try:
            admitted = kubectl.dry_run(live, as_patch(rendered, live))
        except (ProgramError, LimitError) as error:
            return _refusal(error)
        return [deviation for deviation in deviations(rendered, admitted) if deviation.how != "filled"]

    found, skipped = {}, defaultdict(list)
    for deployed, outcome in zip(objects, parallel_map(attempt, objects), strict=True):
        if isinstance(outcome, str):
            skipped[outcome].append(deployed.live.label)
        else:
            found[deployed] = outcome
    return found, [f"skipped the dry run of {some_of(labels)}: {reason}" for reason, labels in skipped.items()]


def _untrusted_groups(kubectl: Kubectl, groups: set[str]) -> dict[str, str]:
    """Find the API groups that get no dry run, each with the reason.

    kube-apiserver honours a dry run. A server that extends it might store the request, so it is sent none.
    """
    others = {group for group in groups if "." in group and not group.endswith(".k8s.io")}
    if not others:
        return {}
    try:
        services = kubectl.objects("apiservices.apiregistration.k8s.io")
    except ProgramError:
        return dict.fromkeys(others, "without `list apiservices`, it is not known that its server honours one")
    extended = (dig(service.body, "spec", "group") for service in services if dig(service.body, "spec", "service"))
    return dict.fromkeys(extended, "an extension API server serves it, and might not honour one")


def _refusal(error: ProgramError | LimitError) -> str:
    """Say why the dry run failed, without the server's own words, which can quote a secret."""
    if isinstance(error, Forbidden):
        return "no permission to patch, which a dry run needs although it stores nothing"
    if isinstance(error, LimitError):
        return str(error)
    if webhook := re.search(r'(failed calling|admission) webhook "([\w.-]+)"', str(error)):
        return f"the webhook {webhook[2]} {'refuses it' if webhook[1] == 'admission' else 'does not answer'}"
    if re.search(r"immutable|may not change|updates to \w+ spec", str(error)):
        return "the chart's version differs in a field that cannot be changed"
    return "the API server refuses the chart's version of it"
