"""`check` on a stored release's chart and values, cut down to what matters for that release."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from helmidem.cluster.chart_check import CheckedChart, check_chart
from helmidem.cluster.fields import accounts_for
from helmidem.cluster.revisions.history import History
from helmidem.cluster.revisions.relevance import applies, is_confirmed
from helmidem.model import Finding, Release
from helmidem.model.remedy import Remedy
from helmidem.model.values_fix import ValuesFix
from helmidem.session import Session


def find_causes(release: Release, history: History, in_manifest: Sequence[Finding], session: Session) -> CheckedChart:
    """`in_manifest` are the faults of the stored manifest. One that a new render alone has is not deployed."""

    def is_deployed(finding: Finding) -> bool:
        if finding.category == "render":
            return applies(finding, history, release.deployers)
        alike = [fault for fault in in_manifest if fault.rule == finding.rule]
        return any(accounts_for(alike, field) for field in finding.fields)

    def suppress(_: Release, finding: Finding) -> Finding:
        return finding if is_deployed(finding) else replace(finding, ignored="not as it is deployed")

    # The deployer is inferred, so the chart is first judged for all of them.
    judged, notes = release, []
    if not session.options.deployers:
        for_all = check_chart(replace(release, deployers=()), session, search=False)
        findings = for_all.outcome.findings
        notes = list(_about_other_deployers([found for found in findings if not is_deployed(found)], release))
        if not any(map(is_deployed, findings)):
            outcome = replace(for_all.outcome, release=release, findings=(), notes=tuple(notes), remedy=Remedy())
            return replace(for_all, outcome=outcome)
        if any(is_confirmed(finding, history) and not _bites(finding, release.deployers) for finding in findings):
            judged, notes = for_all.outcome.release, []  # it moves, so it is not deployed in the way that it seems
    checked = check_chart(judged, session, [suppress], search=session.options.fix)
    outcome, remedy = checked.outcome, checked.outcome.remedy
    suppressed = {finding.id for finding in outcome.findings if finding.ignored}
    kept = tuple(finding for finding in outcome.findings if not finding.ignored)
    remedy = remedy._replace(fix=remedy.fix and _without(remedy.fix, suppressed)) if kept else Remedy()
    return replace(checked, outcome=replace(outcome, findings=kept, notes=(*outcome.notes, *notes), remedy=remedy))


def _bites(finding: Finding, deployers: Sequence[str]) -> bool:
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
        yield f"judged for {judged}. Under {', '.join(others)} more would keep moving; --deployer shows it"
