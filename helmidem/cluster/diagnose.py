"""One Helm release in a cluster: history ─► objects ─► dry run, watch ─► chart ─► outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from helmidem.analysis.applied.metadata import non_string_metadata
from helmidem.analysis.applied.settling import unsettled
from helmidem.cluster.access import objects, storage, stored_chart
from helmidem.cluster.access.kubectl import Forbidden
from helmidem.cluster.access.objects import Deployed
from helmidem.cluster.access.storage import ReleaseName, Revision
from helmidem.cluster.chart_check import CheckedChart
from helmidem.cluster.drift import managers
from helmidem.cluster.drift.deviations import deviations
from helmidem.cluster.drift.disputes import Disputes
from helmidem.cluster.drift.findings import drift_in
from helmidem.cluster.failing import failing_upgrades
from helmidem.cluster.fields import accounts_for
from helmidem.cluster.inquiry import Inquiry
from helmidem.cluster.outcome import Gap, combined
from helmidem.cluster.revisions.causes import find_causes
from helmidem.cluster.revisions.churn import history_notes, revision_churn
from helmidem.cluster.revisions.history import History
from helmidem.cluster.revisions.relevance import deployers_in_use
from helmidem.deployers import deployers_of
from helmidem.errors import HelmidemError
from helmidem.model import Finding, Release
from helmidem.model.outcome import Outcome
from helmidem.wording import some_of


class Uninstalled(HelmidemError):
    """Only the release's history is left."""


class Diagnosis(NamedTuple):
    """A release's outcome, with the history by which a survey ranks it."""

    outcome: Outcome
    history: History | None = None


def diagnose(inquiry: Inquiry, name: ReleaseName, newest_number: int) -> Diagnosis:
    kubectl, session = inquiry.kubectl, inquiry.session
    stored = storage.revisions_after(kubectl, name, newest_number - storage.REVISIONS_READ)
    if not stored or stored[-1].status == "uninstalled":
        raise Uninstalled(f"the release {name.name} in namespace {name.namespace} was uninstalled")
    revision = stored[-1]
    release = _release_of(revision, inquiry)
    deployed, unread = objects.read(kubectl, revision.objects, name.namespace)
    to_try = list(filter(_differs, deployed)) if inquiry.is_survey else deployed
    observed = inquiry.observe(to_try, [live for _, live in deployed])
    command = kubectl.helm_as_typed("history", name.name, f"--namespace={name.namespace}")
    history = History(stored, storage.revisions_after(kubectl, name, revision.number), datetime.now(UTC), command)
    release = replace(release, deployers=tuple(session.options.deployers) or deployers_in_use(history))

    claims, unlisted = inquiry.services.shared_claims(revision.objects, name.namespace)
    in_manifest = [
        *non_string_metadata(revision.objects, name.namespace),
        *unsettled(revision.objects, release, lambda: session.helm.major).findings,
    ]
    chart = find_causes(release, history, in_manifest, session)
    in_chart = chart.outcome.findings
    known = [*in_chart, *(fault for fault in in_manifest if not _is_told(fault, in_chart)), *claims]
    is_steady = revision.status == "deployed" and not history.arrived
    disputes = [observed.disputes(pair, is_steady=is_steady) for pair in deployed]
    drift = drift_in(disputes, known, chart, kubectl, session)

    gaps = list(_gaps(chart.outcome, [] if inquiry.chart else stored_chart.missing_subcharts(revision)))
    churn = _churn(history, [finding for finding in in_chart if finding.category == "render"], release, not gaps)
    symptoms = list(filter(None, [churn, failing_upgrades(history, release)]))
    notes = [*history_notes(history, bool(churn)), *observed.notes, *unread, *unlisted, *_taken_over(deployed)]
    outcome = combined(chart.outcome, symptoms, drift, gaps, notes)
    if not inquiry.chart:  # the archive is gone after the run
        outcome = replace(outcome, release=replace(outcome.release, path=None))
    return Diagnosis(outcome, history)


def diagnose_without_history(inquiry: Inquiry, name: ReleaseName, refusal: Forbidden) -> Outcome:
    """The usual read-only role may not read Secrets. The objects alone still show some faults."""
    failure = f"cannot read Helm's record of {name.name}: {refusal}"
    found = objects.annotated_with(inquiry.kubectl, name.name, name.namespace)
    if not found:
        raise HelmidemError(failure)
    unchecked = Outcome(release=stored_chart.named(name, inquiry.kubectl), failure=failure)
    observed = inquiry.observe([], found)
    fights = [
        Disputes(Deployed(live, live), was_tried=False, fights=observed.watched[live.key].fights)
        for live in found
        if live.key in observed.watched
    ]
    claims, unlisted = inquiry.services.shared_claims(found, name.namespace)
    known = [*claims, *non_string_metadata(found, name.namespace)]
    drift = drift_in(fights, known, CheckedChart(unchecked), inquiry.kubectl, inquiry.session)
    skipped = "skipped the history, the chart and the comparison with it; checked only, as found by annotation: "
    notes = (skipped + some_of([live.label for live in found]), *observed.notes, *unlisted)
    return replace(unchecked, findings=drift.findings, notes=notes)


def _release_of(revision: Revision, inquiry: Inquiry) -> Release:
    if inquiry.chart:
        return stored_chart.from_flag(inquiry.chart, revision, inquiry.kubectl, inquiry.session)
    return stored_chart.from_storage(revision, inquiry.kubectl, inquiry.session)


def _differs(deployed: Deployed) -> bool:
    return any(deviation.how != "filled" for deviation in deviations(*deployed))


def _taken_over(deployed: Sequence[Deployed]) -> Iterator[str]:
    if names := sorted({managers.tracking_application(live) for _, live in deployed} - {""}):
        yield (
            f"its objects belong to Argo CD's Application {some_of(names)}, so Helm's record may be left over. "
            "To ask about that one, give its name, and Argo CD's namespace with -n"
        )


def _is_told(fault: Finding, in_chart: Sequence[Finding]) -> bool:
    """The same fault in the chart has a line and a fix, and so stands for it."""
    alike = [finding for finding in in_chart if finding.rule == fault.rule]
    return all(accounts_for(alike, field) for field in fault.fields)


def _gaps(of_chart: Outcome, missing_subcharts: Sequence[str]) -> Iterator[Gap]:
    missing = f"Helm stores no subcharts ({some_of(missing_subcharts)}). Name the whole chart with --chart"
    if missing_subcharts and of_chart.failure:
        yield Gap(f"the chart: {missing}")
    elif missing_subcharts:
        yield Gap(f"the subcharts: {missing}", accepted="the stored revisions and the objects show no fault")
    elif of_chart.failure:
        yield Gap(f"the chart, which does not render without the cluster: {of_chart.failure}")
    yield from map(Gap, of_chart.unchecked)


def _churn(history: History, causes: Sequence[Finding], release: Release, is_whole: bool) -> Finding | None:
    """Where the chart does not explain it, it has verdicts of its own."""
    churn = revision_churn(history, causes, is_whole)
    if not churn or causes or churn.severity == "warning":
        return churn
    return replace(churn, verdicts={deployer.name: deployer.on_difference for deployer in deployers_of(release)})
