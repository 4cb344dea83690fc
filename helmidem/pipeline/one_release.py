"""The way through for one release. Whatever goes wrong with it costs that release alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from helmidem.chart.schema_references import drop_referring_schemas
from helmidem.chart.session import Session
from helmidem.chart.tree import Chart
from helmidem.checks.assess import Assessment, assess
from helmidem.checks.cluster.claims import release_claims
from helmidem.checks.placeholders import placeholders_left
from helmidem.fixes.values.required_value import with_flag_to_pass
from helmidem.ignores.marking import Ignore, apply_ignores, suppress
from helmidem.manifests.needed_secrets import secrets_of
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.model.gap import Gap
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release, ToCheck, Unreadable
from helmidem.support.errors import ProgramError
from helmidem.support.failures import failure_of
from helmidem.support.wording import some_of


@dataclass(frozen=True)
class CheckedRelease:
    """A release's outcome, with the assessment behind it if the chart could be rendered."""

    outcome: Outcome
    assessment: Assessment | None = None

    @cached_property
    def objects(self) -> dict[ResourceKey, Resource]:
        """What the chart renders, CRDs included."""
        rendered = self.assessment.render.resources(definitions=True) if self.assessment else []
        return {resource.key: resource for resource in rendered}


def check_release(found: ToCheck, session: Session, ignores: Sequence[Ignore] = (), *, search: bool) -> CheckedRelease:
    """Check the release and, with `search`, look for values that fix it. A failure is an outcome too."""
    if isinstance(found, Unreadable):
        return CheckedRelease(Outcome(release=found.release, failure=found.reason))
    try:
        chart, notes = load_chart(found, session)
    except Exception as error:
        return CheckedRelease(Outcome(release=found, failure=failure_of(found, error)))
    if chart.is_library:
        return CheckedRelease(Outcome(release=found, chart_version=chart.version, is_library=True))
    release = with_chart_files(found, chart)
    try:
        assessment = _assess(chart, release, session)
        outcome = _outcome_of(assessment, session, ignores, search)
    except Exception as error:
        return CheckedRelease(Outcome(release=found, chart_version=chart.version, failure=failure_of(release, error)))
    # Without the chart's files again, so that a run's outcomes keep no chart in memory.
    outcome = replace(outcome, release=found, chart_version=chart.version, notes=(*notes, *outcome.notes))
    return CheckedRelease(outcome, assessment)


def load_chart(release: Release, session: Session) -> tuple[Chart, list[str]]:
    """The chart with its dependencies, and notes on what was left out of it."""
    chart = session.fetcher.chart_of(release)
    _ = chart.metadata  # a broken Chart.yaml is a failure to load
    dropped = drop_referring_schemas(chart, session.boundary)
    why = f"refers to another document, so the values were not validated against it; {session.boundary.how_to_allow}"
    return chart, [f"{name} {why}" for name in dropped]


def with_chart_files(release: Release, chart: Chart) -> Release:
    """So that the chart's own values are hidden in messages, too."""
    return replace(release, chart_files=tuple(part.files for part in chart.walk()))


def _assess(chart: Chart, release: Release, session: Session) -> Assessment:
    """Assess the release. If the chart demands a value, the error says which flag passes it."""
    try:
        return assess(session.helm, chart, release)
    except ProgramError as error:
        if release.kubectl:  # it is in a cluster, and `live` has no flags for values
            raise
        raise ProgramError(with_flag_to_pass(str(error), chart, release)) from None


def _outcome_of(assessment: Assessment, session: Session, ignores: Sequence[Ignore], search: bool) -> Outcome:
    marked = apply_ignores(assessment, ignores)
    release = assessment.subject.release
    outcome = Outcome(
        release=release,
        findings=marked.findings + suppress(release, list(placeholders_left(assessment.subject)), ignores),
        notes=assessment.notes + marked.notes,
        unchecked=assessment.unchecked,
        secrets=secrets_of(assessment.render.resources(), release.namespace),
        claims=release_claims(assessment.subject),
    )
    if not (marked.findings or session.options.explore):
        return outcome
    # Imported here, since a stable chart needs neither and they would take a tenth of its time.
    from helmidem.explore.run import explore
    from helmidem.fixes.remedies import remedy

    found = remedy(assessment, marked.findings, search=search, second_route=session.options.details)
    outcome = replace(outcome, remedy=found)
    if not session.options.explore:
        return outcome
    explored = explore(outcome, assessment, session, ignores)
    return _with_unreached_as_gap(explored) if session.options.strict else explored


def _with_unreached_as_gap(outcome: Outcome) -> Outcome:
    """In a strict run, a call that exploring did not reach leaves the release checked in part."""
    if not (outcome.coverage and (calls := outcome.coverage.unreached)):
        return outcome
    names = tuple(f"{call.file} {call.function}" for call in calls)
    gap = Gap("unreached-calls", names, some_of([f"{call.function} at {call.file}:{call.line}" for call in calls]))
    return replace(outcome, unchecked=(*outcome.unchecked, gap))
