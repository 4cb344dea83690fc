"""Runs `helmidem render` on each release that was asked for."""

from typing import NamedTuple

from helmidem.chart.session import Session
from helmidem.ci.accept_partial import accept_gaps
from helmidem.ci.request import Request
from helmidem.ci.run import session_for
from helmidem.ci.selection import select
from helmidem.model.options import Options
from helmidem.model.outcome import Outcome
from helmidem.model.release import ToCheck, Unreadable
from helmidem.model.report import Report
from helmidem.pipeline.one_release import load_chart, with_chart_files
from helmidem.preview.given_values import values_of
from helmidem.preview.snapshot import manifests_of
from helmidem.reports import phrases
from helmidem.reports.build import report_of
from helmidem.support.failures import failure_of
from helmidem.support.threads import parallel_map


class Rendered(NamedTuple):
    """The YAML of all the releases, and a report that says which of them are missing or incomplete."""

    text: str
    report: Report


def render(request: Request, options: Options, *, values_only: bool, show_secrets: bool) -> Rendered:
    with session_for(request, options) as session:
        selection = select(request, session)

        def render_one(found: ToCheck) -> tuple[str, Outcome]:
            return _render(found, session, values_only=values_only, show_secrets=show_secrets)

        results = parallel_map(render_one, selection.chosen, session.helm.runner.jobs + 1)
    texts = [(outcome.release, text) for text, outcome in results if text]
    if len(selection.chosen) > 1:
        texts = [
            (release, _with_heading(f"{release.namespace}/{release.name}: {phrases.title(release)}", text))
            for release, text in texts
        ]
    outcomes = [accept_gaps(request.config, outcome) for _, outcome in results]
    report = report_of(outcomes, "", passed_over=selection.passed_over, judges=False)
    return Rendered("".join(text for _, text in texts), report)


def _with_heading(title: str, text: str) -> str:
    heading = phrases.printable(" ".join(title.split()))
    return f"---\n# Release {heading}\n" + text.removeprefix("---\n")


def _render(found: ToCheck, session: Session, *, values_only: bool, show_secrets: bool) -> tuple[str, Outcome]:
    if isinstance(found, Unreadable):
        return "", Outcome(release=found.release, failure=found.reason)
    release = found
    try:
        if values_only:
            return values_of(session.helm, found, show_secrets=show_secrets), Outcome(release=found)
        chart, _ = load_chart(found, session)
        if chart.is_library:
            return "", Outcome(release=found, is_library=True)
        release = with_chart_files(found, chart)
        text, gaps = manifests_of(session, chart, release, show_secrets=show_secrets)
        return text, Outcome(release=found, unchecked=tuple(gaps))
    except Exception as error:
        return "", Outcome(release=found, failure=failure_of(release, error))
