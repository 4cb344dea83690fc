"""The reports of `helmidem live`: on one release, or on many, ranked by churn."""

import re

from helmidem.cluster.access import storage, stored_chart
from helmidem.cluster.access.kubectl import Forbidden, Kubectl
from helmidem.cluster.access.objects import some_of
from helmidem.cluster.access.storage import ReleaseName
from helmidem.cluster.diagnose import Diagnosis, Inquiry, Uninstalled
from helmidem.cluster.revisions import churn
from helmidem.errors import HelmidemError, ProgramError
from helmidem.model import ReleaseReport, Report
from helmidem.threads import parallel_map

_RELEASES_AT_ONCE = 4


def one_release(inquiry: Inquiry, name: str) -> Report:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", name):
        raise HelmidemError(
            f"{name} is not the name of a release; `helm list` shows them, `helmidem check` takes charts"
        )
    kubectl = inquiry.kubectl
    release = kubectl.namespace, name
    try:
        numbers = storage.latest_numbers(kubectl, *release)
    except Forbidden as refusal:
        return Report(helm=inquiry.session.helm.version, releases=(inquiry.diagnose_without_history(release, refusal),))
    if release not in numbers:
        raise HelmidemError(f"no release {name} in namespace {kubectl.namespace}. {_where_to_look(kubectl, name)}")
    return Report(helm=inquiry.session.helm.version, releases=(inquiry.diagnose(release, numbers[release]).report,))


def all_releases(inquiry: Inquiry, all_namespaces: bool) -> Report:
    kubectl = inquiry.kubectl
    where = "any namespace" if all_namespaces else f"namespace {kubectl.namespace}"
    try:
        numbers = storage.latest_numbers(kubectl, None if all_namespaces else kubectl.namespace)
    except Forbidden as refusal:
        raise HelmidemError(f"cannot read Helm's records: {refusal}") from None

    def diagnose(release: ReleaseName) -> Diagnosis | None:
        try:
            return inquiry.diagnose(release, numbers[release])
        except Uninstalled:
            return None
        except HelmidemError as error:
            unchecked = stored_chart.named(release[1], release[0])
            return Diagnosis(ReleaseReport(release=unchecked, status="error", error=str(error)))

    ranked = sorted(filter(None, parallel_map(diagnose, sorted(numbers), _RELEASES_AT_ONCE)), key=_rank)
    if not ranked:
        raise HelmidemError(f"no release in {where}" + ("" if all_namespaces else "; -A looks in all namespaces"))
    return Report(
        helm=inquiry.session.helm.version, releases=tuple(each.report for each in ranked), notes=_ranking(ranked)
    )


def _where_to_look(kubectl: Kubectl, name: str) -> str:
    try:
        releases = sorted(storage.latest_numbers(kubectl, None))
    except ProgramError:
        releases = sorted(storage.latest_numbers(kubectl, kubectl.namespace))
    if elsewhere := [namespace for namespace, other in releases if other == name]:
        return f"There is one in {some_of(elsewhere)}: choose with -n"
    here = [other for namespace, other in releases if namespace == kubectl.namespace]
    known = f"It has {some_of(here)}. " if here else ""
    return f"{known}Argo CD stores no release: give its Application to `helmidem check`"


def _churns(diagnosis: Diagnosis) -> bool:
    return any(finding.rule == churn.RULE.name for finding in diagnosis.report.findings)


def _rank(diagnosis: Diagnosis) -> tuple[float, ...]:
    """What churns comes first: fast before slow, then by the number of needless upgrades."""
    history, churns = diagnosis.history, _churns(diagnosis)
    if history is None:
        return (2,)
    needless = history.latest.number - 1 if churns and history.is_pruned else len(history.repeats) + history.swings
    return not churns, not (churns and history.is_climbing), -needless, (history.seconds_apart or 0) * bool(needless)


def _ranking(ranked: list[Diagnosis]) -> tuple[str, ...]:
    lines = []
    for place, diagnosis in enumerate(filter(_churns, ranked), 1):
        release = diagnosis.report.release
        lines.append(f"churn #{place}: {release.namespace}/{release.name}, {diagnosis.report.findings[0].message}")
    return tuple(lines) or ("no release churns",)
