"""Findings for the overridden fields of a release's objects, with no fault reported twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from helmidem.chart.session import Session
from helmidem.checks.cluster.effects import DELETED, VALUE_OVER_WRITER, DeployModes, Effects
from helmidem.checks.deployers import deployers_of
from helmidem.live.access.kubectl import Kubectl
from helmidem.live.drift.conflicts import field_conflicts, removed_fields
from helmidem.live.drift.ignore_rules import for_argocd
from helmidem.live.drift.mutations import mutated_by_cluster
from helmidem.live.drift.overridden_fields import OverriddenFields
from helmidem.live.drift.value_search import ValueSearch
from helmidem.live.drift.wording import what_happens
from helmidem.live.fields import is_about, with_line
from helmidem.manifests.render import Resource
from helmidem.model.findings import Finding, Verdict
from helmidem.model.release import Release
from helmidem.pipeline.one_release import CheckedRelease
from helmidem.support.wording import some_of


class Drift(NamedTuple):
    """What the cluster's objects add to the findings in the chart and in the manifest."""

    findings: tuple[Finding, ...] = ()  # those others first, with what the cluster shows of them
    argocd_rules: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()


def drift_in(
    objects: Sequence[OverriddenFields],
    known: Sequence[Finding],
    chart: CheckedRelease,
    kubectl: Kubectl,
    session: Session,
) -> Drift:
    """Add findings for the overridden fields that the `known` findings are not about."""
    release = chart.outcome.release
    search = ValueSearch(chart.assessment)
    new = [overridden.only(partial(_is_new, known, overridden)) for overridden in objects]
    found = []
    for overridden in new:
        rendered = overridden.deployed.rendered
        if overridden.rewritten:
            found.append(mutated_by_cluster(overridden, kubectl, search))
        found += field_conflicts(overridden, search, _verdicts(VALUE_OVER_WRITER, rendered, release, session))
        if overridden.removed:
            found.append(removed_fields(overridden, search, _verdicts(DELETED, rendered, release, session)))
    rules = (for_argocd(overridden.deployed, overridden.lasting) for overridden in new if overridden.lasting)
    return Drift(
        findings=(
            *(_with_evidence(finding, objects) for finding in known),
            *(with_line(finding, chart) for finding in found),
        ),
        argocd_rules=tuple(filter(None, rules)),
        notes=tuple(note for overridden in new for note in _notes(overridden)),
    )


def _is_new(known: Sequence[Finding], overridden: OverriddenFields, pointer: str) -> bool:
    # Helm stores the very manifest that it sent, so a render that changes explains no difference from that.
    explaining = [finding for finding in known if overridden.by_argo_cd or finding.category == "cluster"]
    return not any(is_about(finding, overridden.deployed.rendered, pointer) for finding in explaining)


def _with_evidence(finding: Finding, objects: Sequence[OverriddenFields]) -> Finding:
    if finding.category != "cluster":
        return finding
    seen = []
    for overridden in objects:
        rendered, live = overridden.deployed
        own = overridden.only(partial(is_about, finding, rendered))
        for writer, deviations in {"the cluster": own.rewritten, **own.taken}.items():
            seen += [f"seen in {live.label}: {writer} {what_happens(live, deviation)}" for deviation in deviations[:1]]
    return replace(finding, consequences=(*finding.consequences, *seen))


def _verdicts(effects: Effects, rendered: Resource, release: Release, session: Session) -> dict[str, Verdict]:
    modes = DeployModes(release.deployer_settings, lambda: session.helm.major)
    verdicts = {row.name: modes.verdict(row, effects, rendered) for row in deployers_of(release)}
    return {name: verdict for name, verdict in verdicts.items() if verdict != "stable"}


def _notes(overridden: OverriddenFields) -> Iterator[str]:
    for lead, listed in (
        ("changed with kubectl, so the next upgrade undoes it or conflicts", overridden.edited),
        ("differs from the chart, and managedFields names nobody else", overridden.unexplained),
    ):
        if places := list(dict.fromkeys(deviation.pointer for deviation in listed)):
            yield f"{lead}: {overridden.deployed.live.label} {some_of(places)}"
