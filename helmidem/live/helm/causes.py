"""`check` on a stored release's chart and values, cut down to what matters for that release."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from helmidem.chart.session import Session
from helmidem.checks.deployers import DEPLOYERS, worst
from helmidem.live.fields import accounts_for
from helmidem.live.helm.history import History
from helmidem.model.findings import Finding
from helmidem.model.release import Release
from helmidem.model.remedy import Remedy
from helmidem.model.values_fix import ValuesFix
from helmidem.pipeline.one_release import CheckedRelease, check_release

_SHOWS_ONLY_AT_TIMES = ("clock", "map-order")


def find_causes(release: Release, history: History, in_manifest: Sequence[Finding], session: Session) -> CheckedRelease:
    """Check the release's chart, and keep the findings that apply to it as it is deployed.

    `in_manifest` are the faults of the stored manifest. A fault that only a new render has is not deployed.
    """

    def is_deployed(finding: Finding) -> bool:
        if finding.category == "render":
            return _applies(finding, history, release.deployers)
        alike = [fault for fault in in_manifest if fault.rule == finding.rule]
        return any(accounts_for(alike, field) for field in finding.fields)

    def suppress(_: Release, finding: Finding) -> Finding:
        return finding if is_deployed(finding) else replace(finding, ignored="not as it is deployed")

    # The deployer is inferred, so the chart is first judged for all of them.
    judged, notes = release, []
    if not session.options.deployers:
        for_all = check_release(replace(release, deployers=()), session, search=False)
        findings = for_all.outcome.findings
        notes = list(_about_other_deployers([found for found in findings if not is_deployed(found)], release))
        if not any(map(is_deployed, findings)):
            outcome = replace(for_all.outcome, release=release, findings=(), notes=tuple(notes), remedy=Remedy())
            return replace(for_all, outcome=outcome)
        if any(
            _is_confirmed(finding, history) and not _is_unstable_under(finding, release.deployers)
            for finding in findings
        ):
            judged, notes = for_all.outcome.release, []  # it moves, so it is not deployed in the way that it seems
    checked = check_release(judged, session, [suppress], search=session.options.fix)
    outcome, remedy = checked.outcome, checked.outcome.remedy
    suppressed = {finding.id for finding in outcome.findings if finding.ignored}
    kept = tuple(finding for finding in outcome.findings if not finding.ignored)
    remedy = remedy._replace(fix=remedy.fix and _without(remedy.fix, suppressed)) if kept else Remedy()
    return replace(checked, outcome=replace(outcome, findings=kept, notes=(*outcome.notes, *notes), remedy=remedy))


def _is_unstable_under(finding: Finding, deployers: Sequence[str]) -> bool:
    return any(finding.verdicts.get(name, "stable") != "stable" for name in deployers)


def _without(fix: ValuesFix, suppressed: Collection[str]) -> ValuesFix:
    return replace(
        fix,
        leaves=tuple(finding for finding in fix.leaves if finding.id not in suppressed),
        alternatives=tuple(_without(other, suppressed) for other in fix.alternatives),
    )


def _about_other_deployers(not_deployed: Sequence[Finding], release: Release) -> Iterator[str]:
    unsettled = {
        name
        for finding in not_deployed
        for name, verdict in finding.verdicts.items()
        if finding.category == "render" and verdict not in ("stable", "once")
    }
    if others := sorted(unsettled - set(release.deployers)):
        judged = ", ".join(release.deployers)
        yield f"judged for {judged}. Under {', '.join(others)} more would keep changing; --deployer shows it"


def deployers_in_use(history: History) -> tuple[str, ...]:
    """Infer which deployers upgrade the release.

    Helm's records say little about who wrote them, so operator-sdk is suspected where the history fits it.
    """
    latest = history.latest
    by_operator = bool(latest.owner) or "helm-operator" in latest.writers
    usual = "operator-plugins" if by_operator else "flux" if "helm-controller" in latest.writers else "helm"
    if history.looks_like_pruned_loop or (by_operator and history.repeats_fast):
        return usual, "operator-sdk"
    return (usual,)


def _applies(finding: Finding, history: History, deployers: Sequence[str]) -> bool:
    """Whether a finding about fields that change is true of this release under these deployers."""
    if _is_confirmed(finding, history):
        return True
    verdict = worst(finding.verdicts.get(name, "stable") for name in deployers)
    if verdict == "stable" or (verdict == "once" and history.latest.number > 1):
        return False
    sees_only_real_upgrades = all(DEPLOYERS[name].always_has_lookup for name in deployers)
    return not (sees_only_real_upgrades and _refuted(finding, history))


def _is_confirmed(finding: Finding, history: History) -> bool:
    """Whether the last upgrade changed all of the finding's fields. A checksum alone follows any cause."""
    if not (finding.fields and history.changes) or history.is_first_upgrade:
        return False
    moved = {(spot.kind, spot.name, spot.pointer) for spot in history.changes[-1]}
    return all((field.kind, field.name, field.pointer) in moved for field in finding.fields)


def _refuted(finding: Finding, history: History) -> bool:
    """Whether real upgrades changed nothing, as when `lookup` finds something that only this cluster has."""
    visible = finding.rule not in _SHOWS_ONLY_AT_TIMES and not any(field.hook for field in finding.fields)
    return visible and bool(history.changes) and not any(history.changes)
