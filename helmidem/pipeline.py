"""The way through: read ─► assess ─► triage ─► remedy ─► report."""

import gc
import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from helmidem.analysis.applied.between_releases import ReleaseClaims, shared_claims_between
from helmidem.analysis.assess import assess
from helmidem.boundary import Boundary
from helmidem.charts.tree import Chart
from helmidem.deployers import require_known
from helmidem.fixes import remedy
from helmidem.guarded import outcome_of
from helmidem.inputs import find_releases
from helmidem.model import Options, Release, Report
from helmidem.model.outcome import Outcome
from helmidem.model.release import ToCheck, release_in
from helmidem.reports.build import report_of
from helmidem.session import Session, open_session
from helmidem.threads import parallel_map
from helmidem.triage import Ignore, suppress, triage

_RELEASES_PER_COLLECTION = 8  # a chart's texts are held in cycles, and are too few objects for Python to notice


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
    checked = itertools.count(1)

    def check_one(found: ToCheck) -> Outcome:
        outcome = outcome_of(found, session, partial(_check_release, session=session, ignores=ignores))
        on_checked()
        if next(checked) % _RELEASES_PER_COLLECTION == 0:
            gc.collect()
        return outcome

    _ = session.helm.program  # with no Helm, the run fails and not each release
    # One more than there are jobs, so that Helm has work while Python has the other core.
    outcomes = parallel_map(check_one, releases, session.helm.runner.jobs + 1, weight=_size_of)
    shared = shared_claims_between([outcome.claims or ReleaseClaims({}) for outcome in outcomes])
    return [
        replace(outcome, findings=outcome.findings + suppress(outcome.release, more, ignores))
        for outcome, more in zip(outcomes, shared, strict=True)
    ]


def _size_of(found: ToCheck) -> int:
    """A rough one, in files. A large chart that comes last would leave the other cores idle."""
    path = release_in(found).path
    folders = [Path(path, "templates"), Path(path, "charts")] if path else []
    return sum(len(files) for folder in folders if not folder.is_symlink() for _, _, files in os.walk(folder))


def _check_release(chart: Chart, release: Release, session: Session, ignores: Sequence[Ignore]) -> Outcome:
    assessment = assess(session.helm, chart, release)
    triaged = triage(assessment, ignores)
    outcome = Outcome(
        release=release,
        findings=triaged.findings,
        notes=assessment.notes + triaged.notes,
        unchecked=assessment.unchecked,
        remedy=remedy(assessment, triaged.findings, search=session.options.fix),
        claims=ReleaseClaims.of(assessment.subject),
    )
    if session.options.explore:
        from helmidem.explore import explore  # a plain check does not pay for the import

        return explore(outcome, assessment, session, ignores)
    return outcome
