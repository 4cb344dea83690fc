"""One release in a cluster: history ─► objects ─► dry run, watch ─► chart ─► report."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from helmidem.analysis.applied.metadata import non_string_metadata
from helmidem.cluster.access import dry_run, objects, storage, stored_chart
from helmidem.cluster.access.kubectl import Forbidden, Kubectl
from helmidem.cluster.access.objects import Deployed, some_of
from helmidem.cluster.access.services import Services
from helmidem.cluster.access.storage import ReleaseName
from helmidem.cluster.access.watch import Watched, watch
from helmidem.cluster.access.webhooks import webhooks_for
from helmidem.cluster.drift.conflicts import field_conflicts, write_counts
from helmidem.cluster.drift.deviations import deviations
from helmidem.cluster.drift.disputes import Disputes, disputes_over
from helmidem.cluster.drift.ignore_rules import for_argocd
from helmidem.cluster.drift.mutations import mutated_by_cluster
from helmidem.cluster.drift.settings import Settings
from helmidem.cluster.revisions.causes import Causes, find_causes
from helmidem.cluster.revisions.churn import history_notes, revision_churn
from helmidem.cluster.revisions.history import History
from helmidem.errors import HelmidemError
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.model import Finding, Fix, Release, ReleaseReport
from helmidem.session import Session


class Uninstalled(HelmidemError):
    """Only the release's history is left."""


class Diagnosis(NamedTuple):
    report: ReleaseReport
    history: History | None = None


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    kubectl: Kubectl
    session: Session
    chart: str | None = None
    watch_seconds: float | None = None
    is_survey: bool = False  # of many releases, so only an object that differs from the chart gets a dry run

    def diagnose(self, name: ReleaseName, newest_number: int) -> Diagnosis:
        stored = storage.revisions_after(self.kubectl, name, newest_number - storage.REVISIONS_READ)
        if not stored or stored[-1].status == "uninstalled":
            raise Uninstalled(f"the release {name[1]} in namespace {name[0]} was uninstalled")
        revision = stored[-1]
        release = self._release_of(revision)
        rendered = revision.render.resources(definitions=True)
        deployed, unread = objects.read(self.kubectl, rendered, revision.namespace)
        tried = [each for each in deployed if not self.is_survey or _differs(each)]
        rewrites, untried = dry_run.rewrites(self.kubectl, tried)
        watched, writes = self._watch([each.live for each in deployed])
        history = History(stored, storage.revisions_after(self.kubectl, name, revision.number), datetime.now(UTC))

        is_steady = revision.status == "deployed" and not history.arrived
        disputes = [disputes_over(each, rewrites.get(each), watched.get(each.live.key), is_steady) for each in deployed]
        standing, unlisted = self._standing_faults(rendered, revision.namespace)
        in_cluster = [*self._findings_of(disputes, release), *standing]
        causes = find_causes(release, history, self.session, is_stored=not self.chart)
        churn = revision_churn(history, causes.report.findings, causes.is_whole)
        notes = [*history_notes(history, bool(churn)), *_drift_notes(disputes), *writes, *unread, *untried, *unlisted]
        report = _report(causes, churn, in_cluster, list(_argocd_rules(disputes)), notes)
        return Diagnosis(replace(report, fix=report.fix and _aimed(report.fix, self.kubectl.as_typed)), history)

    def diagnose_without_history(self, name: ReleaseName, refusal: Forbidden) -> ReleaseReport:
        """The usual read-only role may not read Secrets. The objects alone still show some faults."""
        namespace, release_name = name
        error = f"cannot read Helm's record of {release_name}: {refusal}"
        found = objects.annotated_with(self.kubectl, release_name, namespace)
        if not found:
            raise HelmidemError(error)
        release = stored_chart.named(release_name, namespace)
        watched, writes = self._watch(found)
        fights = [
            Disputes(Deployed(live, live), was_tried=False, fights=watched[live.key].fights)
            for live in found
            if live.key in watched
        ]
        standing, unlisted = self._standing_faults(found, namespace)
        skipped = "skipped the history, the chart and the comparison with it; checked only, as found by annotation: "
        return ReleaseReport(
            release=release,
            status="error",
            error=error,
            findings=(*self._findings_of(fights, release), *standing),
            notes=(skipped + some_of([live.label for live in found]), *writes, *unlisted),
        )

    @cached_property
    def _services(self) -> Services:
        return Services(self.kubectl)

    def _release_of(self, revision: storage.Revision) -> Release:
        if self.chart:
            return stored_chart.from_flag(self.chart, revision, self.kubectl, self.session)
        return stored_chart.from_storage(revision, self.kubectl, self.session.helm)

    def _watch(self, live: Sequence[Resource]) -> tuple[dict[ResourceKey, Watched], list[str]]:
        if not (seconds := self.watch_seconds):
            return {}, []
        watched, skipped = watch(self.kubectl, live, seconds)
        counts = [write_counts(each, watched[each.key], seconds) for each in live if each.key in watched]
        quiet = [f"nothing wrote to the watched objects in {seconds:g} s"] if watched else []
        return watched, [*(list(filter(None, counts)) or quiet), *skipped]

    def _standing_faults(self, resources: Sequence[Resource], namespace: str) -> tuple[list[Finding], list[str]]:
        claims, notes = self._services.shared_claims(resources, namespace)
        return [*claims, *non_string_metadata(resources, namespace)], notes

    def _findings_of(self, disputes: Sequence[Disputes], release: Release) -> Iterator[Finding]:
        settings = Settings(self.session, release)
        for each in disputes:
            if each.rewritten:
                yield mutated_by_cluster(each, webhooks_for(self.kubectl, each.deployed.live), settings)
            yield from field_conflicts(each, settings)


def _differs(deployed: Deployed) -> bool:
    return any(deviation.how != "filled" for deviation in deviations(*deployed))


def _aimed(fix: Fix, kubectl: str) -> Fix:
    keep = tuple(re.sub(r"(?<![^\s(])kubectl(?= )", lambda _: kubectl, command) for command in fix.keep)
    return replace(fix, keep=keep, alternatives=tuple(_aimed(other, kubectl) for other in fix.alternatives))


def _argocd_rules(disputes: Sequence[Disputes]) -> Iterator[dict[str, Any]]:
    for each in disputes:
        overruled = [*each.rewritten, *(deviation for taken in each.taken.values() for deviation in taken)]
        if overruled and (rule := for_argocd(each.deployed, overruled)):
            yield rule


def _drift_notes(disputes: Sequence[Disputes]) -> Iterator[str]:
    for each in disputes:
        for lead, listed in (
            ("changed with kubectl, so the next upgrade undoes it or conflicts", each.edited),
            ("differs from the chart, and managedFields names nobody else", each.unexplained),
        ):
            if places := list(dict.fromkeys(deviation.pointer for deviation in listed)):
                yield f"{lead}: {each.deployed.live.label} {some_of(places)}"


def _report(
    causes: Causes,
    churn: Finding | None,
    in_cluster: Sequence[Finding],
    argocd_rules: Sequence[dict[str, Any]],
    notes: Sequence[str],
) -> ReleaseReport:
    of_chart = causes.report
    findings = (*([churn] if churn else ()), *of_chart.findings, *in_cluster)
    fix = of_chart.fix
    if fix and in_cluster:
        remaining = (*fix.remaining, *(finding.id for finding in in_cluster))
        leaves = (*fix.leaves, *dict.fromkeys(finding.message for finding in in_cluster))
        fix = replace(fix, complete=False, remaining=remaining, leaves=leaves)
    return replace(
        of_chart,
        status="error" if of_chart.error else "unstable" if findings else "stable",
        # The verdicts are about renders. Beside a fault of another kind, "stable" would mislead.
        verdicts=of_chart.verdicts if of_chart.findings or not findings else {},
        findings=findings,
        fix=fix,
        ignore_differences=(*of_chart.ignore_differences, *argocd_rules),
        notes=(*notes, *of_chart.notes),
    )
