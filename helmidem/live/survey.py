"""The reports of `helmidem live`: on one release or Application, or on many, ranked by churn."""

import re
from collections.abc import Sequence
from dataclasses import replace

from helmidem.ci.by_name import is_named
from helmidem.live.access import storage, stored_chart
from helmidem.live.access.kubectl import Forbidden, Kubectl
from helmidem.live.access.storage import ReleaseName
from helmidem.live.argocd.application import Application, applications
from helmidem.live.argocd.diagnose import diagnose_application
from helmidem.live.argocd.sources import named
from helmidem.live.helm import churn
from helmidem.live.helm.diagnose import Diagnosis, Uninstalled, diagnose, diagnose_without_history
from helmidem.live.run import LiveRun
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.outcome import Outcome
from helmidem.model.release import PassedOver, Release
from helmidem.model.report import Report
from helmidem.reports.build import report_of
from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.support.failures import failure_of
from helmidem.support.threads import parallel_map
from helmidem.support.wording import some_of

_RELEASES_AT_ONCE = 4
_HOW_TO_GO_ON = (
    "for a release that was checked only in part, run `helmidem live NAME --chart CHART`, "
    "or let it pass with --accept-partial NAME, or leave it out with --skip NAME"
)
_NO_CHART = Gap("cluster", "no-chart")


def one_release(run: LiveRun, name: str) -> Report:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", name):
        raise HelmidemError(f"{name} is not the name of a release; --all shows them, `helmidem check` takes charts")
    return _report(run, _outcomes_of(run, name))


def _outcomes_of(run: LiveRun, name: str) -> list[Outcome]:
    """Diagnose the Helm release of that name in the namespace, or else the Application."""
    kubectl = run.kubectl
    release = ReleaseName(kubectl.namespace, name)
    refusal = None
    try:
        may_be_helms = len(name) <= storage.LONGEST_NAME and not run.destination
        numbers = storage.latest_numbers(kubectl, *release) if may_be_helms else {}
    except Forbidden as error:
        numbers, refusal = {}, error
    if release in numbers:
        return [diagnose(run, release, numbers[release]).outcome]
    listed, unlisted = applications(kubectl)
    same_name = [application for application in listed if application.name == name]
    chosen = [application for application in same_name if application.belongs_to(kubectl.namespace)]
    if not (chosen or kubectl.names_a_namespace):
        chosen = same_name
    if chosen:
        return [outcome for application in chosen for outcome in diagnose_application(run, application)]
    if refusal:
        return [diagnose_without_history(run, release, refusal)]
    hints = ". ".join([*_where_to_look(kubectl, name, listed), *unlisted])
    raise HelmidemError(f"no release {name} in namespace {kubectl.namespace}, and no such Application. {hints}".strip())


def all_releases(run: LiveRun, all_namespaces: bool) -> Report:
    kubectl = run.kubectl
    listed, notes = applications(kubectl)
    listed = [application for application in listed if all_namespaces or application.belongs_to(kubectl.namespace)]
    listed = [application for application in listed if not _is_skipped(application, run.skip)]
    with_charts = [application for application in listed if application.may_deploy_a_chart]
    unread = []
    try:
        numbers = storage.latest_numbers(kubectl, None if all_namespaces else kubectl.namespace)
    except Forbidden as refusal:
        failure = f"cannot read Helm's records: {refusal}"
        if not with_charts:
            raise HelmidemError(failure) from None
        numbers, unread = {}, [Outcome(release=Release(chart="Helm's releases"), failure=failure)]

    numbers = {name: number for name, number in numbers.items() if not is_named(name.name, name.namespace, run.skip)}

    def of_release(name: ReleaseName) -> Diagnosis | None:
        try:
            return diagnose(run, name, numbers[name])
        except Uninstalled:
            return None
        except Exception as error:
            release = stored_chart.named(name, kubectl)
            return Diagnosis(Outcome(release=release, failure=failure_of(release, error)))

    def of_application(application: Application) -> list[Outcome]:
        try:
            return diagnose_application(run, application)
        except Exception as error:
            release = named(application, kubectl)
            return [Outcome(release=release, failure=failure_of(release, error))]

    ranked = sorted(filter(None, parallel_map(of_release, sorted(numbers), _RELEASES_AT_ONCE)), key=_rank)
    outcomes = [diagnosis.outcome for diagnosis in ranked]
    outcomes += [outcome for found in parallel_map(of_application, with_charts, _RELEASES_AT_ONCE) for outcome in found]
    if not outcomes:
        where = "any namespace" if all_namespaces else f"namespace {kubectl.namespace}; -A looks in all namespaces"
        raise HelmidemError(". ".join([f"no release in {where}", *notes]))
    passed_over = [
        PassedOver(other.place, 1, _NO_CHART, deploys=False) for other in listed if not other.may_deploy_a_chart
    ]
    notes = [*notes, *_ranking(ranked)]
    return _report(run, [*outcomes, *unread], notes, passed_over)


def _report(
    run: LiveRun, outcomes: Sequence[Outcome], notes: Sequence[str] = (), passed_over: Sequence[PassedOver] = ()
) -> Report:
    outcomes = [_accepted(outcome, run.accept_partial) for outcome in outcomes]
    if run.is_survey and any(outcome.unchecked and not outcome.unchecked_accepted for outcome in outcomes):
        notes = [*notes, _HOW_TO_GO_ON]
    return report_of(outcomes, run.session.helm.version, notes=notes, passed_over=passed_over)


def _accepted(outcome: Outcome, patterns: Sequence[str]) -> Outcome:
    release = outcome.release
    names = [ReleaseName(release.namespace, release.name)]
    if release.origin:  # an Application, whose name need not be its release's
        steps = release.origin.file.split("/")
        names.append(ReleaseName(steps[0], steps[-1]))
    if outcome.unchecked and any(is_named(name.name, name.namespace, patterns) for name in names):
        return replace(outcome, unchecked_accepted="named with --accept-partial")
    return outcome


def _is_skipped(application: Application, patterns: Sequence[str]) -> bool:
    namespaces = (application.namespace, application.destination_namespace)
    return any(is_named(application.name, namespace, patterns) for namespace in namespaces)


def _where_to_look(kubectl: Kubectl, name: str, listed: Sequence[Application]) -> list[str]:
    try:
        releases = set(storage.latest_numbers(kubectl, None))
    except ProgramError:
        releases = set(storage.latest_numbers(kubectl, kubectl.namespace))
    releases |= {ReleaseName(application.namespace, application.name) for application in listed}
    if elsewhere := sorted(release.namespace for release in releases if release.name == name):
        return [f"There is one in {some_of(elsewhere)}: choose with -n"]
    here = {release.name for release in releases if release.namespace == kubectl.namespace}
    here |= {application.name for application in listed if application.belongs_to(kubectl.namespace)}
    return [f"It has {some_of(sorted(here))}"] if here else []


def _churn_in(diagnosis: Diagnosis) -> Finding | None:
    return next((finding for finding in diagnosis.outcome.findings if finding.rule == churn.RULE.name), None)


def _rank(diagnosis: Diagnosis) -> tuple[float, ...]:
    """The sort key that puts churning releases first: the fast ones, then those with more needless upgrades."""
    history, churns = diagnosis.history, bool(_churn_in(diagnosis))
    if history is None:
        return (2,)
    needless = history.latest.number - 1 if churns and history.is_pruned else len(history.repeats) + history.swings
    seconds_apart = (history.seconds_apart or 0) if needless else 0
    return not churns, not (churns and history.is_climbing), -needless, seconds_apart


def _ranking(ranked: Sequence[Diagnosis]) -> list[str]:
    lines: list[str] = []
    for diagnosis in ranked:
        if finding := _churn_in(diagnosis):
            release = diagnosis.outcome.release
            lines.append(f"churn #{len(lines) + 1}: {release.namespace}/{release.name}, {finding.message}")
    return lines if lines or not ranked else ["no release churns"]
