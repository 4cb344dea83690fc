"""`check` on a deployed release's chart and values, cut down to what matters for that release."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from helmidem.cluster.access.objects import some_of
from helmidem.cluster.access.stored_chart import missing_subcharts
from helmidem.cluster.revisions.history import History
from helmidem.cluster.revisions.relevance import applies, deployers_in_use
from helmidem.deployers import VERDICTS
from helmidem.model import Finding, Release, ReleaseReport
from helmidem.pipeline import check_releases
from helmidem.reports.build import release_report_of
from helmidem.session import Session


class Causes(NamedTuple):
    report: ReleaseReport
    is_whole: bool  # all of the chart was checked


def find_causes(release: Release, history: History, session: Session, *, is_stored: bool) -> Causes:
    deployers = tuple(session.options.deployers) or deployers_in_use(history)

    def excuse(_: Release, finding: Finding) -> Finding:
        return finding if applies(finding, history, deployers) else replace(finding, ignored="not as it is deployed")

    checked = release_report_of(check_releases([release], session, [excuse])[0])
    report = _without_excused(checked, deployers)
    if not is_stored:
        return Causes(report, not report.error)
    report = replace(report, release=replace(report.release, path=None))  # the archive is gone after the run
    if missing := some_of(missing_subcharts(history.latest)):
        skipped = "the chart" if report.error else "the subcharts"
        note = f"skipped {skipped}: Helm stores no subcharts ({missing}). Name the whole chart with --chart"
        fix = report.fix and replace(
            report.fix, complete=False, leaves=(*report.fix.leaves, "whatever moves in the subcharts"), alternatives=()
        )
        verdicts = {name: verdict for name, verdict in report.verdicts.items() if verdict != "stable"}
        partial = replace(report, release=replace(report.release, deployers=()), error=None, verdicts=verdicts)
        return Causes(replace(partial, fix=fix, notes=(*report.notes, note)), False)
    if report.error:
        reason = report.error.partition("\npass ")[0]  # `live` has no flags for values
        note = f"skipped the chart, which does not render without the cluster: {reason}"
        return Causes(replace(report, error=None, notes=(note,)), False)
    return Causes(report, True)


def _without_excused(checked: ReleaseReport, deployers: tuple[str, ...]) -> ReleaseReport:
    kept = tuple(finding for finding in checked.findings if not finding.ignored)
    if checked.error:
        return replace(checked, findings=kept)
    notes = (*(checked.notes if kept else checked.release.notes), *_about_other_deployers(checked, deployers))
    if not kept:
        release = replace(checked.release, deployers=deployers)
        return ReleaseReport(release=release, status="stable", verdicts=dict.fromkeys(deployers, "stable"), notes=notes)
    excused = {finding.id for finding in checked.findings if finding.ignored}
    fix = checked.fix
    fix = fix and replace(fix, remaining=tuple(each for each in fix.remaining if each not in excused))
    return replace(checked, findings=kept, fix=fix, notes=notes)


def _about_other_deployers(checked: ReleaseReport, deployers: tuple[str, ...]) -> Iterator[str]:
    excused = (finding for finding in checked.findings if finding.ignored and finding.category == "render")
    unsettled = list(VERDICTS)[list(VERDICTS).index("once") + 1 :]
    others = {name for finding in excused for name, verdict in finding.verdicts.items() if verdict in unsettled}
    if others := others - set(deployers):
        yield (
            f"judged for {', '.join(deployers)}. Under {', '.join(sorted(others))} more would keep moving; "
            "--deployer shows it"
        )
