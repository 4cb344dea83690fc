"""Why an Application's objects are not what Argo CD sends, as far as the cluster shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.analysis.applied.settling import unsettled
from helmidem.cluster.access.objects import Deployed
from helmidem.cluster.argocd.application import Application, Managed, last_applied
from helmidem.cluster.chart_check import CheckedChart
from helmidem.cluster.drift.deviations import Deviation, deviations
from helmidem.cluster.drift.disputes import Disputes
from helmidem.cluster.drift.findings import Drift, drift_in
from helmidem.cluster.fields import is_in
from helmidem.cluster.inquiry import Inquiry
from helmidem.manifests import argo_ignores, pointers
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import merge_keys
from helmidem.model import Finding, Release


class Difference(NamedTuple):
    """An object that is out of sync, with what the cluster shows of it."""

    managed: Managed
    was_edited: bool = False  # with kubectl
    is_as_applied: bool = False  # the cluster holds all that the last sync sent
    is_renamed: bool = False  # it is missing, and one of its kind is left over


class Examined(NamedTuple):
    """What the objects of one chart show."""

    differences: list[Difference]
    drift: Drift
    notes: list[str]


def examine(
    inquiry: Inquiry,
    application: Application,
    chart: CheckedChart,
    managed: Sequence[Managed],
    live: Mapping[Resource, Resource],
) -> Examined:
    """`live` has the cluster's object for the identity of each of `managed` that could be read."""
    release = chart.outcome.release
    pairs = {row: _pair(row, live[row.identity], chart) for row in managed if row.identity in live}
    differing = [pair for row, pair in pairs.items() if row.is_out_of_sync and not row.is_left_over]
    held = [pair.live for pair in pairs.values()]
    observed = inquiry.observe([pair for pair in differing if pair.rendered is not pair.live], held)
    disputes = {}
    for pair in pairs.values():
        found = observed.disputes(pair, is_steady=application.has_synced_its_sources, by_argo_cd=True)
        if pair in differing or found.fights:  # self-healing hides a fight from Argo CD's status
            disputes[pair] = _as_argo_cd_compares(found, release)

    claims, unlisted = inquiry.services.shared_claims(held, release.namespace)
    in_chart = (
        chart.outcome.findings if chart.assessment else _faults_sent(list(pairs.values()), differing, chart, inquiry)
    )
    drift = drift_in(list(disputes.values()), [*in_chart, *claims], chart, inquiry.kubectl, inquiry.session)
    left_over = {row.identity.kind for row in pairs if row.is_left_over}
    differences = [
        _difference(row, disputes.get(pairs[row]))
        if row in pairs
        else Difference(row, is_renamed=row.identity.kind in left_over)
        for row in managed
        if row.is_out_of_sync
    ]
    return Examined(differences, drift, [*observed.notes, *unlisted])


def rendered_as(managed: Managed, chart: CheckedChart) -> Resource | None:
    group, kind, namespace, name = managed.identity.key
    keys = ((group, kind, namespace, name), (group, kind, "", name))
    return next((chart.objects_by_key[key] for key in keys if key in chart.objects_by_key), None)


def _pair(managed: Managed, live: Resource, chart: CheckedChart) -> Deployed:
    """What was really sent comes before a new render. With neither, the object stands beside itself."""
    rendered = rendered_as(managed, chart)
    if body := last_applied(live):
        return Deployed(Resource(body, rendered.source if rendered else ""), live)
    return Deployed(rendered or live, live)


def _as_argo_cd_compares(disputes: Disputes, release: Release) -> Disputes:
    """Without what its three-way comparison overlooks, or the Application's rules hide."""
    rendered = disputes.deployed.rendered
    rules = release.origin.ignore_differences if release.origin else ()
    own_rules = [rule for rule in rules if argo_ignores.matches(rule, rendered, release.namespace)]
    trusted = {manager for rule in own_rules for manager in rule.get("managedFieldsManagers") or ()}
    seen = replace(
        disputes,
        rewritten=[rewrite for rewrite in disputes.rewritten if not _is_merged_in(rewrite, rendered)],
        unexplained=[change for change in disputes.unexplained if not _is_merged_in(change, rendered)],
        taken={manager: taken for manager, taken in disputes.taken.items() if manager not in trusted},
    )
    return seen.only(lambda pointer: not argo_ignores.covers(own_rules, rendered, release.namespace, pointer))


def _is_merged_in(deviation: Deviation, rendered: Resource) -> bool:
    """An added entry counts only in a list that the chart sets, and that is replaced as a whole."""
    if deviation.how != "added":
        return False
    is_unset = pointers.resolve(rendered.body, deviation.pointer) is pointers.MISSING
    return is_unset or bool(merge_keys(rendered, deviation.pointer))


def _faults_sent(
    pairs: Sequence[Deployed], differing: Sequence[Deployed], chart: CheckedChart, inquiry: Inquiry
) -> list[Finding]:
    """With no chart, the rules for applied objects run on what the last sync sent, where Argo CD bears them out."""
    sent = [rendered for rendered, live in pairs if rendered is not live]
    found = unsettled(sent, chart.outcome.release, lambda: inquiry.session.helm.major).findings
    return [fault for fault in found if any(is_in(field, live) for field in fault.fields for _, live in differing)]


def _difference(managed: Managed, disputes: Disputes | None) -> Difference:
    if not disputes:
        return Difference(managed)
    rendered, live = disputes.deployed
    is_as_applied = rendered is not live and all(
        _is_merged_in(change, rendered) for change in deviations(rendered, live)
    )
    return Difference(managed, bool(disputes.edited), is_as_applied)
