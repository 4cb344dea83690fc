"""Work on one release, with its chart loaded, so that whatever goes wrong costs that release alone."""

from collections.abc import Callable
from dataclasses import replace

from helmidem.charts.schema_references import drop_referring_schemas
from helmidem.charts.tree import Chart
from helmidem.errors import ProgramError
from helmidem.failures import failure_of
from helmidem.fixes import with_flag_to_pass
from helmidem.model import Release
from helmidem.model.outcome import Outcome
from helmidem.model.release import ToCheck, Unreadable
from helmidem.session import Session


def outcome_of(found: ToCheck, session: Session, check: Callable[[Chart, Release], Outcome]) -> Outcome:
    """What `check` makes of the release, or the reason why it could not be checked."""
    if isinstance(found, Unreadable):
        return Outcome(release=replace(found.release, error=found.reason), failure=found.reason)
    try:
        chart, notes = load_chart(found, session)
    except Exception as error:
        return Outcome(release=found, failure=failure_of(found, error))
    if chart.is_library:
        return Outcome(release=found, chart_version=chart.version, is_library=True)
    release = with_chart_files(found, chart)
    try:
        outcome = _asking_for_values(check, chart, release)
    except Exception as error:
        return Outcome(release=found, chart_version=chart.version, failure=failure_of(release, error))
    # Without the chart's files again, so that a run's outcomes keep no chart in memory.
    return replace(outcome, release=found, chart_version=chart.version, notes=(*notes, *outcome.notes))


def load_chart(release: Release, session: Session) -> tuple[Chart, list[str]]:
    """The chart with its dependencies, and notes on what was left out of it."""
    if release.path:
        session.boundary.follow_tree(release.path)  # Helm follows the links in a chart by itself
    chart = session.fetcher.chart_of(release)
    _ = chart.metadata  # a broken Chart.yaml is a failure to load
    dropped = drop_referring_schemas(chart) if session.boundary.untrusted else []
    why = "refers to another document, so the values were not validated against it under --untrusted"
    return chart, [f"{name} {why}" for name in dropped]


def with_chart_files(release: Release, chart: Chart) -> Release:
    """So that the chart's own values are hidden in messages, too."""
    return replace(release, chart_files=tuple(part.files for part in chart.walk()))


def _asking_for_values(check: Callable[[Chart, Release], Outcome], chart: Chart, release: Release) -> Outcome:
    try:
        return check(chart, release)
    except ProgramError as error:
        raise ProgramError(with_flag_to_pass(str(error), chart, release)) from None
