"""From the disputes over a release's objects to findings, with no fault told twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from helmidem.analysis.applied.effects import VALUE_OVER_WRITER, Judge
from helmidem.cluster.access.kubectl import Kubectl
from helmidem.cluster.access.webhooks import webhooks_for
from helmidem.cluster.chart_check import CheckedChart
from helmidem.cluster.drift.conflicts import field_conflicts
from helmidem.cluster.drift.disputes import Disputes
from helmidem.cluster.drift.ignore_rules import for_argocd
from helmidem.cluster.drift.mutations import mutated_by_cluster
from helmidem.cluster.drift.value_trials import ValueTrials
from helmidem.cluster.drift.wording import what_happens
from helmidem.cluster.fields import is_about
from helmidem.deployers import deployers_of
from helmidem.manifests.render import Resource
from helmidem.model import Finding, Release, Verdict
from helmidem.session import Session
from helmidem.wording import some_of


class Drift(NamedTuple):
    """What the cluster's objects add to the findings in the chart and in the manifest."""

    findings: tuple[Finding, ...] = ()  # those others first, with what the cluster shows of them
    argocd_rules: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()


def drift_in(
    disputes: Sequence[Disputes], known: Sequence[Finding], chart: CheckedChart, kubectl: Kubectl, session: Session
) -> Drift:
    """In an Application, a field that one of the `known` findings has gets no second one."""
    release = chart.outcome.release
    trials = ValueTrials(session, release)
    new = [dispute.only(partial(_is_new, known, dispute)) for dispute in disputes]
    found = []
    for dispute in new:
        rendered, live = dispute.deployed
        if dispute.rewritten:
            found.append(mutated_by_cluster(dispute, webhooks_for(kubectl, live), trials))
        found += field_conflicts(dispute, trials, _over_another_writer(rendered, release, session))
    rules = (for_argocd(dispute.deployed, dispute.overruled) for dispute in new if dispute.overruled)
    return Drift(
        findings=(*(_with_evidence(finding, disputes) for finding in known), *map(chart.with_line, found)),
        argocd_rules=tuple(filter(None, rules)),
        notes=tuple(note for dispute in new for note in _notes(dispute)),
    )


def _is_new(known: Sequence[Finding], dispute: Disputes, pointer: str) -> bool:
    # Programs look for `field-conflict` and `mutated-by-cluster`, so a Helm release has them beside the chart's fault.
    return not (dispute.by_argo_cd and any(is_about(finding, dispute.deployed.rendered, pointer) for finding in known))


def _with_evidence(finding: Finding, disputes: Sequence[Disputes]) -> Finding:
    if finding.category != "cluster":
        return finding
    seen = []
    for dispute in disputes:
        rendered, live = dispute.deployed
        own = dispute.only(partial(is_about, finding, rendered))
        for writer, deviations in {"the cluster": own.rewritten, **own.taken}.items():
            seen += [f"seen in {live.label}: {writer} {what_happens(live, deviation)}" for deviation in deviations[:1]]
    return replace(finding, consequences=(*finding.consequences, *seen))


def _over_another_writer(rendered: Resource, release: Release, session: Session) -> dict[str, Verdict]:
    judge = Judge(release.deployer_settings, lambda: session.helm.major)
    verdicts = {row.name: judge.verdict(row, VALUE_OVER_WRITER, rendered) for row in deployers_of(release)}
    return {name: verdict for name, verdict in verdicts.items() if verdict != "stable"}


def _notes(dispute: Disputes) -> Iterator[str]:
    for lead, listed in (
        ("changed with kubectl, so the next upgrade undoes it or conflicts", dispute.edited),
        ("differs from the chart, and managedFields names nobody else", dispute.unexplained),
    ):
        if places := list(dict.fromkeys(deviation.pointer for deviation in listed)):
            yield f"{lead}: {dispute.deployed.live.label} {some_of(places)}"
