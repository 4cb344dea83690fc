"""Builds the report from the outcomes. A release's status and verdicts are worked out here, and nowhere else."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from helmidem.checks.deployers import deployers_of, worst
from helmidem.model.findings import Finding, Verdict
from helmidem.model.fix import Fix
from helmidem.model.outcome import Outcome
from helmidem.model.post_renderer import PostRendererFix
from helmidem.model.release import PassedOver
from helmidem.model.report import ReleaseReport, Report, Status
from helmidem.reports.build_fix import fix_of
from helmidem.reports.gap_words import gap_in_words
from helmidem.support import yamlio


def report_of(
    outcomes: Iterable[Outcome],
    helm_version: str,
    *,
    notes: Sequence[str] = (),
    passed_over: Sequence[PassedOver] = (),
    strict: bool = False,
    judges: bool = True,
) -> Report:
    """Build the report. Unless it `judges`, it has no verdicts: two saved manifests say nothing of a deployer."""
    releases = tuple(release_report_of(outcome, judges=judges) for outcome in outcomes)
    return Report(
        helm=helm_version, releases=releases, notes=tuple(notes), passed_over=tuple(passed_over), strict=strict
    )


def release_report_of(outcome: Outcome, *, judges: bool = True) -> ReleaseReport:
    if outcome.is_library:
        notes: tuple[str, ...] = ("a library chart renders nothing by itself",)
    else:
        explored = (f"with other values, not checked: {gap_in_words(gap)}" for gap in outcome.unchecked_in_features)
        notes = (*outcome.release.notes, *outcome.notes, *explored, *outcome.remedy.notes)
    return ReleaseReport(
        release=outcome.release,
        status=status_of(outcome),
        error=_error(outcome),
        is_partial=outcome.is_partial,
        error_accepted=None if outcome.failure else outcome.unchecked_accepted,
        verdicts=_verdicts(outcome) if judges else {},
        findings=tuple(_with_advice(finding, outcome) for finding in outcome.findings),
        fix=_fix(outcome),
        unproven=outcome.remedy.unproven,
        ignore_differences=outcome.remedy.ignore_differences,
        notes=notes,
        chart_version=outcome.chart_version,
        coverage=outcome.coverage,
        preview=outcome.preview,
        features=tuple(map(release_report_of, outcome.features)),
    )


def status_of(outcome: Outcome) -> Status:
    if outcome.is_library:
        return "skipped"
    if outcome.failure or outcome.gaps:
        return "error"
    return "unstable" if outcome.findings else "stable"


def _fix(outcome: Outcome) -> Fix | None:
    if not outcome.remedy.fix:
        return None
    return fix_of(outcome, kubectl=outcome.release.kubectl)


def _error(outcome: Outcome) -> str | None:
    if not (gaps := outcome.gaps):
        return outcome.failure
    lead = f"{outcome.failure}\nalso not resolved:" if outcome.failure else "checked only in part; not resolved:"
    return "\n- ".join([lead, *map(gap_in_words, gaps)])


def _verdicts(outcome: Outcome) -> dict[str, Verdict]:
    """The worst verdict under each deployer. A release that was checked only in part is stable for none."""
    if outcome.is_library or outcome.failure:
        return {}
    judged = [deployer.name for deployer in deployers_of(outcome.release)]
    verdicts = {name: worst(finding.verdicts.get(name, "stable") for finding in outcome.findings) for name in judged}
    if outcome.gaps or _is_seen_to_be_unsettled(outcome):
        return {name: verdict for name, verdict in verdicts.items() if verdict != "stable"}
    return verdicts


def _is_seen_to_be_unsettled(outcome: Outcome) -> bool:
    """Whether its cluster shows a fault that no verdict is about, and beside which "stable" would mislead."""
    is_deployed = outcome.release.kubectl is not None
    return is_deployed and any(not (finding.verdicts or finding.ignored) for finding in outcome.findings)


def _with_advice(finding: Finding, outcome: Outcome) -> Finding:
    if way_out := outcome.remedy.post_renderers.get(finding.id):
        finding = replace(finding, advice=(*finding.advice, _post_renderer_advice(way_out)))
    for_author = outcome.remedy.for_the_author.get(finding.id)
    if for_author is None:
        return finding
    return replace(finding, advice=(*finding.advice, *for_author.advice), patch=for_author.patch)


def _post_renderer_advice(fix: PostRendererFix) -> str:
    lines = [
        "no value stops this; under Flux, this in the HelmRelease does (proven by rendering), after any that it has:",
        yamlio.dump({"spec": {"postRenderers": [{"kustomize": {"patches": list(fix.patches)}}]}}).rstrip(),
    ]
    if fix.has_placeholder:
        lines.append(
            "its `value` is a placeholder: put the installed Secret's own there, as a ${variable} from the "
            "Kustomization's postBuild.substituteFrom, so that it stays out of git"
        )
    if fix.drops_checksum:
        lines.append("the pods will no longer restart by themselves when that Secret changes")
    return "\n".join(lines)
