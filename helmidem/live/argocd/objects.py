"""Why an Application's objects are not what Argo CD sends, as far as the cluster shows it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.checks.cluster.settling import unsettled
from helmidem.live.access.objects import DeployedObject
from helmidem.live.argocd.application import Application, ManagedObject, last_applied
from helmidem.live.drift.deviations import Deviation, deviations
from helmidem.live.drift.findings import Drift, drift_in
from helmidem.live.drift.overridden_fields import OverriddenFields
from helmidem.live.fields import is_in, with_line
from helmidem.live.missing_secrets import missing_secrets
from helmidem.live.run import LiveRun
from helmidem.manifests import argo_ignores, pointers
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import merge_keys
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.release import Release
from helmidem.pipeline.one_release import CheckedRelease


class OutOfSyncObject(NamedTuple):
    """An object that is out of sync, with what the cluster shows of it."""

    managed: ManagedObject
    was_edited: bool = False  # with kubectl
    is_as_applied: bool = False  # the cluster holds all that the last sync sent
    is_missing: bool = False
    is_renamed: bool = False  # it is missing, and one of its kind is left over


class ExaminedObjects(NamedTuple):
    """What the objects of one chart show."""

    differences: list[OutOfSyncObject]
    drift: Drift
    notes: list[str]
    gaps: list[Gap]


def examine(
    run: LiveRun,
    application: Application,
    chart: CheckedRelease,
    managed: Sequence[ManagedObject],
    live: Mapping[Resource, Resource] | None,
) -> ExaminedObjects:
    """Compare a chart's objects with those in `live`, which is None if their cluster cannot be reached."""
    release = chart.outcome.release
    pairs = {row: _pair(row, live[row.identity], chart) for row in managed if live and row.identity in live}
    differing = [pair for row, pair in pairs.items() if row.is_out_of_sync and not row.is_left_over]
    held = [pair.live for pair in pairs.values()]
    observed = run.observe([pair for pair in differing if pair.rendered is not pair.live], held)
    overridden = {}
    for pair in pairs.values():
        found = observed.overridden_in(pair, is_steady=application.has_synced_its_sources, by_argo_cd=True)
        if pair in differing or found.fights:  # self-healing hides a fight from Argo CD's status
            overridden[pair] = _as_argo_cd_compares(found, release)

    claims, unlisted = run.services.shared_claims(held, release.namespace)
    in_chart = chart.outcome.findings if chart.assessment else _faults_sent(list(pairs.values()), differing, chart, run)
    to_apply = [] if live is None else list(chart.objects.values())
    missing, unread = missing_secrets(run.kubectl, to_apply, held, release.namespace)
    known = [*in_chart, *claims, *(with_line(finding, chart) for finding in missing)]
    drift = drift_in(list(overridden.values()), known, chart, run.kubectl, run.session)
    left_over = {row.identity.kind for row in pairs if row.is_left_over}
    differences = [
        _out_of_sync_object(row, overridden.get(pairs[row])) if row in pairs else _unseen(row, live, left_over)
        for row in managed
        if row.is_out_of_sync
    ]
    return ExaminedObjects(differences, drift, [*observed.notes, *unlisted], [*unread, *observed.gaps])


def rendered_as(managed: ManagedObject, chart: CheckedRelease) -> Resource | None:
    group, kind, namespace, name = managed.identity.key
    keys = ((group, kind, namespace, name), (group, kind, "", name))
    return next((chart.objects[key] for key in keys if key in chart.objects), None)


def _pair(managed: ManagedObject, live: Resource, chart: CheckedRelease) -> DeployedObject:
    """Pair the live object with what the last sync sent or else with a new render.

    With neither, pair it with itself.
    """
    rendered = rendered_as(managed, chart)
    if body := last_applied(live):
        return DeployedObject(Resource(body, rendered.source if rendered else ""), live)
    return DeployedObject(rendered or live, live)


def _as_argo_cd_compares(overridden: OverriddenFields, release: Release) -> OverriddenFields:
    """Leave out what Argo CD's three-way comparison overlooks, and what the Application's rules hide."""
    rendered = overridden.deployed.rendered
    rules = release.origin.ignore_differences if release.origin else ()
    own_rules = [rule for rule in rules if argo_ignores.matches(rule, rendered, release.namespace)]
    trusted = {manager for rule in own_rules for manager in rule.get("managedFieldsManagers") or ()}
    seen = replace(
        overridden,
        rewritten=[rewrite for rewrite in overridden.rewritten if not _is_merged_in(rewrite, rendered)],
        unexplained=[change for change in overridden.unexplained if not _is_merged_in(change, rendered)],
        taken={manager: taken for manager, taken in overridden.taken.items() if manager not in trusted},
    )
    return seen.only(lambda pointer: not argo_ignores.covers(own_rules, rendered, release.namespace, pointer))


def _is_merged_in(deviation: Deviation, rendered: Resource) -> bool:
    """Whether it is an added entry that Argo CD overlooks: in a list that is merged, or that the chart does not set."""
    if deviation.how != "added":
        return False
    is_unset = pointers.resolve(rendered.body, deviation.pointer) is pointers.MISSING
    return is_unset or bool(merge_keys(rendered, deviation.pointer))


def _faults_sent(
    pairs: Sequence[DeployedObject], differing: Sequence[DeployedObject], chart: CheckedRelease, run: LiveRun
) -> list[Finding]:
    """With no chart, the rules for applied objects run on what the last sync sent, where Argo CD bears them out."""
    sent = [rendered for rendered, live in pairs if rendered is not live]
    found = unsettled(sent, chart.outcome.release, lambda: run.session.helm.major).findings
    return [fault for fault in found if any(is_in(field, live) for field in fault.fields for _, live in differing)]


def _unseen(managed: ManagedObject, live: Mapping[Resource, Resource] | None, left_over: set[str]) -> OutOfSyncObject:
    is_missing = live is not None and not managed.is_left_over
    return OutOfSyncObject(managed, is_missing=is_missing, is_renamed=managed.identity.kind in left_over)


def _out_of_sync_object(managed: ManagedObject, overridden: OverriddenFields | None) -> OutOfSyncObject:
    if not overridden:
        return OutOfSyncObject(managed)
    rendered, live = overridden.deployed
    is_as_applied = rendered is not live and all(
        _is_merged_in(change, rendered) for change in deviations(rendered, live)
    )
    return OutOfSyncObject(managed, bool(overridden.edited), is_as_applied)
