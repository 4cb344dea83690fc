"""One Helm release in a cluster: history ─► objects ─► dry run, watch ─► chart ─► outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from helmidem.checks.cluster.metadata import non_string_metadata
from helmidem.checks.cluster.settling import unsettled
from helmidem.checks.deployers import deployers_of
from helmidem.live.access import objects, storage, stored_chart
from helmidem.live.access.kubectl import Forbidden
from helmidem.live.access.objects import DeployedObject
from helmidem.live.access.storage import ReleaseName, Revision
from helmidem.live.drift import managers
from helmidem.live.drift.deviations import deviations
from helmidem.live.drift.findings import drift_in
from helmidem.live.drift.overridden_fields import OverriddenFields
from helmidem.live.failing import failing_upgrades
from helmidem.live.fields import accounts_for, with_line
from helmidem.live.helm.causes import deployers_in_use, find_causes
from helmidem.live.helm.churn import history_notes, revision_churn
from helmidem.live.helm.history import History
from helmidem.live.missing_secrets import missing_secrets
from helmidem.live.outcome import combined_outcome
from helmidem.live.run import LiveRun
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.pipeline.one_release import CheckedRelease
from helmidem.support.errors import HelmidemError
from helmidem.support.wording import some_of


class Uninstalled(HelmidemError):
    """Only the release's history is left."""


class Diagnosis(NamedTuple):
    """A release's outcome, with the history by which a survey ranks it."""

    outcome: Outcome
    history: History | None = None


def diagnose(run: LiveRun, name: ReleaseName, newest_number: int) -> Diagnosis:
    kubectl, session = run.kubectl, run.session
    stored = storage.revisions_after(kubectl, name, newest_number - storage.REVISIONS_READ)
    if not stored or stored[-1].status == "uninstalled":
        raise Uninstalled(f"the release {name.name} in namespace {name.namespace} was uninstalled")
    revision = stored[-1]
    release = _release_of(revision, run)
    read = objects.read(kubectl, revision.objects, name.namespace)
    deployed = read.deployed
    to_try = list(filter(_differs, deployed)) if run.is_survey else deployed
    observed = run.observe(to_try, read.live)
    command = kubectl.helm_as_typed("history", name.name, f"--namespace={name.namespace}")
    history = History(stored, storage.revisions_after(kubectl, name, revision.number), datetime.now(UTC), command)
    release = replace(release, deployers=tuple(session.options.deployers) or deployers_in_use(history))

    claims, unlisted = run.services.shared_claims(revision.objects, name.namespace)
    in_manifest = [
        *non_string_metadata(revision.objects, name.namespace),
        *unsettled(revision.objects, release, lambda: session.helm.major).findings,
    ]
    chart = find_causes(release, history, in_manifest, session)
    in_chart = chart.outcome.findings
    known = [*in_chart, *(fault for fault in in_manifest if not _is_told(fault, in_chart)), *claims]
    is_steady = revision.status == "deployed" and not history.arrived
    overridden = [observed.overridden_in(pair, is_steady=is_steady) for pair in deployed]
    missing, unread = missing_secrets(kubectl, [*revision.objects, *revision.upgrade_hooks], read.live, name.namespace)
    known += [with_line(finding, chart) for finding in missing]
    drift = drift_in(overridden, known, chart, kubectl, session)

    gaps = list(_gaps(chart.outcome, [] if run.chart else stored_chart.missing_subcharts(revision)))
    churn = _churn(history, [finding for finding in in_chart if finding.category == "render"], release, not gaps)
    symptoms = list(filter(None, [churn, failing_upgrades(history, release)]))
    notes = [*history_notes(history, bool(churn)), *observed.notes, *read.notes, *unlisted, *_taken_over(deployed)]
    outcome = combined_outcome(chart.outcome, symptoms, drift, [*gaps, *read.gaps, *unread, *observed.gaps], notes)
    if not run.chart:  # the archive is gone after the run
        outcome = replace(outcome, release=replace(outcome.release, path=None))
    return Diagnosis(outcome, history)


def diagnose_without_history(run: LiveRun, name: ReleaseName, refusal: Forbidden) -> Outcome:
    """Check the live objects alone, for a user who may not read the Secrets in which Helm keeps the release."""
    failure = f"cannot read Helm's record of {name.name}: {refusal}"
    found = objects.annotated_with(run.kubectl, name.name, name.namespace)
    if not found:
        raise HelmidemError(failure)
    unchecked = Outcome(release=stored_chart.named(name, run.kubectl), failure=failure)
    observed = run.observe([], found)
    fights = [
        OverriddenFields(DeployedObject(live, live), was_tried=False, fights=observed.watched[live.key].fights)
        for live in found
        if live.key in observed.watched
    ]
    claims, unlisted = run.services.shared_claims(found, name.namespace)
    known = [*claims, *non_string_metadata(found, name.namespace)]
    drift = drift_in(fights, known, CheckedRelease(unchecked), run.kubectl, run.session)
    skipped = "skipped the history, the chart and the comparison with it; checked only, as found by annotation: "
    notes = (skipped + some_of([live.label for live in found]), *observed.notes, *unlisted)
    return replace(unchecked, findings=drift.findings, notes=notes, unchecked=tuple(observed.gaps))


def _release_of(revision: Revision, run: LiveRun) -> Release:
    if run.chart:
        return stored_chart.from_flag(run.chart, revision, run.kubectl, run.session)
    return stored_chart.from_storage(revision, run.kubectl, run.session)


def _differs(deployed: DeployedObject) -> bool:
    return any(deviation.how != "filled" for deviation in deviations(*deployed))


def _taken_over(deployed: Sequence[DeployedObject]) -> Iterator[str]:
    if names := sorted({managers.tracking_application(live) for _, live in deployed} - {""}):
        yield (
            f"its objects belong to Argo CD's Application {some_of(names)}, so Helm's record may be left over. "
            "To ask about that one, give its name, and Argo CD's namespace with -n"
        )


def _is_told(fault: Finding, in_chart: Sequence[Finding]) -> bool:
    """Whether the chart's findings have this fault of the manifest too. Theirs has a line and a fix."""
    alike = [finding for finding in in_chart if finding.rule == fault.rule]
    return all(accounts_for(alike, field) for field in fault.fields)


def _gaps(of_chart: Outcome, missing_subcharts: Sequence[str]) -> Iterator[Gap]:
    if missing_subcharts:
        yield Gap("cluster", "whole-chart" if of_chart.failure else "subcharts", some_of(missing_subcharts))
    elif of_chart.failure:
        yield Gap("cluster", "stored-chart", of_chart.failure)
    yield from of_chart.unchecked


def _churn(history: History, causes: Sequence[Finding], release: Release, is_whole: bool) -> Finding | None:
    """Make the finding for needless upgrades. It has verdicts of its own if the chart does not explain it."""
    churn = revision_churn(history, causes, is_whole)
    if not churn or causes or churn.severity == "warning":
        return churn
    return replace(churn, verdicts={deployer.name: deployer.on_difference for deployer in deployers_of(release)})
