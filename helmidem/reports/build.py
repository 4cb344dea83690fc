"""From outcomes to the report. A release's status and verdicts are worked out here, and nowhere else."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from helmidem.deployers import deployers_of, worst
from helmidem.model import Finding, Fix, ReleaseReport, Report, Status, Verdict
from helmidem.model.outcome import Outcome
from helmidem.model.release import PassedOver
from helmidem.reports.post_renderer_words import advice_on


def report_of(
    outcomes: Iterable[Outcome],
    helm_version: str,
    *,
    notes: Sequence[str] = (),
    passed_over: Sequence[PassedOver] = (),
    strict: bool = False,
    judges: bool = True,
) -> Report:
    """Unless it `judges`, the report has no verdicts: two saved manifests say nothing of a deployer."""
    releases = tuple(release_report_of(outcome, judges=judges) for outcome in outcomes)
    return Report(
        helm=helm_version, releases=releases, notes=tuple(notes), passed_over=tuple(passed_over), strict=strict
    )


def release_report_of(outcome: Outcome, *, judges: bool = True) -> ReleaseReport:
    if outcome.is_library:
        notes: tuple[str, ...] = ("a library chart renders nothing by itself",)
    else:
        notes = (*outcome.release.notes, *outcome.notes, *outcome.remedy.notes)
    return ReleaseReport(
        release=outcome.release,
        status=status_of(outcome),
        error=_error(outcome),
        error_accepted=None if outcome.failure else outcome.unchecked_accepted,
        verdicts=_verdicts(outcome) if judges else {},
        findings=tuple(_with_advice(finding, outcome) for finding in outcome.findings),
        fix=_fix(outcome),
        ignore_differences=outcome.remedy.ignore_differences,
        notes=notes,
        chart_version=outcome.chart_version,
        coverage=outcome.coverage,
        features=tuple(map(release_report_of, outcome.features)),
    )


def status_of(outcome: Outcome) -> Status:
    if outcome.is_library:
        return "skipped"
    if outcome.failure or _gaps(outcome):
        return "error"
    return "unstable" if outcome.findings else "stable"


def _fix(outcome: Outcome) -> Fix | None:
    if not outcome.remedy.fix:
        return None
    from helmidem.reports.build_fix import fix_of  # a stable chart does not pay for the import

    return fix_of(outcome, kubectl=outcome.release.kubectl)


def _gaps(outcome: Outcome) -> tuple[str, ...]:
    return () if outcome.is_library else (*outcome.release.unresolved, *outcome.unchecked)


def _error(outcome: Outcome) -> str | None:
    if not (gaps := _gaps(outcome)):
        return outcome.failure
    lead = f"{outcome.failure}\nalso not resolved:" if outcome.failure else "checked only in part; not resolved:"
    return "\n- ".join([lead, *gaps])


def _verdicts(outcome: Outcome) -> dict[str, Verdict]:
    """A release that was checked only in part keeps what was found, and is stable for no deployer."""
    if outcome.is_library or outcome.failure:
        return {}
    judged = [deployer.name for deployer in deployers_of(outcome.release)]
    verdicts = {name: worst(finding.verdicts.get(name, "stable") for finding in outcome.findings) for name in judged}
    if _gaps(outcome) or _is_seen_to_be_unsettled(outcome):
        return {name: verdict for name, verdict in verdicts.items() if verdict != "stable"}
    return verdicts


def _is_seen_to_be_unsettled(outcome: Outcome) -> bool:
    """Its cluster shows a fault that no verdict is about, and beside which "stable" would mislead."""
    is_deployed = outcome.release.kubectl is not None
    return is_deployed and any(not (finding.verdicts or finding.ignored) for finding in outcome.findings)


def _with_advice(finding: Finding, outcome: Outcome) -> Finding:
    if way_out := outcome.remedy.post_renderers.get(finding.id):
        finding = replace(finding, advice=(*finding.advice, advice_on(way_out)))
    for_author = outcome.remedy.for_the_author.get(finding.id)
    if for_author is None:
        return finding
    return replace(finding, advice=(*finding.advice, *for_author.advice), patch=for_author.patch)
