"""The way through: read ─► assess ─► triage ─► remedy ─► report."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from helmidem.analysis.applied.between_releases import ReleaseClaims, shared_claims_between
from helmidem.analysis.assess import assess
from helmidem.boundary import Boundary
from helmidem.deployers import require_known
from helmidem.errors import ProgramError
from helmidem.failures import failure_of
from helmidem.fixes import remedy, with_flag_to_pass
from helmidem.inputs import find_releases
from helmidem.model import Options, Release, Report
from helmidem.model.outcome import Outcome
from helmidem.model.release import ToCheck, Unreadable, release_in
from helmidem.reports.build import report_of
from helmidem.session import Session, open_session
from helmidem.threads import parallel_map
from helmidem.triage import Ignore, suppress, triage


def check(*paths: str | os.PathLike[str], options: Options | None = None) -> Report:
    """Check charts, archives, trees of charts or deployers' files, as `helmidem check` does.

    A release that cannot be checked has the status "error". HelmidemError is raised only where none can be.
    """
    options = options or Options()
    require_known(options.deployers)
    with open_session(options, boundary=Boundary.around(paths, untrusted=options.untrusted)) as session:
        found = find_releases(paths, session)
        outcomes = check_releases(found.releases, session)
        return report_of(outcomes, session.helm.version, passed_over=found.passed_over, strict=options.strict)


def check_releases(
    releases: Sequence[ToCheck],
    session: Session,
    ignores: Sequence[Ignore] = (),
    on_checked: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    def check_or_fail(found: ToCheck) -> tuple[Outcome, ReleaseClaims]:
        try:
            if isinstance(found, Unreadable):
                return Outcome(release=replace(found.release, error=found.reason), failure=found.reason), ReleaseClaims(
                    {}
                )
            return _check_release(found, session, ignores)
        except Exception as error:
            return Outcome(release=release_in(found), failure=failure_of(release_in(found), error)), ReleaseClaims({})
        finally:
            on_checked()

    _ = session.helm.program  # with no Helm, the run fails and not each release
    # One more than there are jobs, so that Helm has work while Python has the other core.
    checked = parallel_map(check_or_fail, releases, session.helm.runner.jobs + 1)
    shared = shared_claims_between([claims for _, claims in checked])
    return [
        replace(outcome, findings=outcome.findings + suppress(outcome.release, more, ignores))
        for (outcome, _), more in zip(checked, shared, strict=True)
    ]


def _check_release(release: Release, session: Session, ignores: Sequence[Ignore]) -> tuple[Outcome, ReleaseClaims]:
    if release.error:
        return Outcome(release=release, failure=release.error), ReleaseClaims({})
    if release.path:
        session.boundary.follow_tree(release.path)  # Helm follows the links in a chart by itself
    chart = session.fetcher.chart_of(release)
    if chart.is_library:
        return Outcome(release=release, chart_version=chart.version, is_library=True), ReleaseClaims({})
    try:
        assessment = assess(session.helm, chart, release)
    except ProgramError as error:
        raise ProgramError(with_flag_to_pass(str(error), chart, release)) from None
    triaged = triage(assessment, ignores)
    outcome = Outcome(
        release=release,
        chart_version=chart.version,
        findings=triaged.findings,
        notes=assessment.notes + triaged.notes,
        unchecked=assessment.unchecked,
        remedy=remedy(assessment, triaged.findings, search=session.options.fix),
    )
    return outcome, ReleaseClaims.of(assessment.subject)
