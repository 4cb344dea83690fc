"""The way through: read ─► check ─► ignore ─► fix ─► report."""

import gc
import itertools
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from helmidem.chart.session import Session, open_session
from helmidem.checks.cluster.claims import shared_claims_between
from helmidem.checks.deployers import require_known
from helmidem.ignores.marking import Ignore, suppress
from helmidem.inputs.discover import find_releases
from helmidem.model.claims import ReleaseClaims
from helmidem.model.options import Options
from helmidem.model.outcome import Outcome
from helmidem.model.release import ToCheck, release_in
from helmidem.model.report import Report
from helmidem.pipeline.one_release import check_release
from helmidem.pipeline.unmade_secrets import with_notes_on_unmade_secrets
from helmidem.reports.build import report_of
from helmidem.support.boundary import Boundary
from helmidem.support.threads import parallel_map

_RELEASES_PER_COLLECTION = 8  # a chart's texts are held in cycles, and are too few objects for Python to notice


def check(*paths: str | os.PathLike[str], options: Options | None = None) -> Report:
    """Check charts, archives, trees of charts or deployers' files, as `helmidem check` does.

    A release that cannot be checked has the status "error". HelmidemError is raised only where none can be.
    """
    options = options or Options()
    require_known(options.deployers)
    boundary = Boundary.around(paths, trust=options.trust, untrusted=options.untrusted)
    with open_session(options, boundary=boundary) as session:
        found = find_releases(paths, session)
        outcomes = check_releases(found.releases, session)
        return report_of(outcomes, session.helm.version, passed_over=found.passed_over, strict=options.strict)


def check_releases(
    releases: Sequence[ToCheck],
    session: Session,
    ignores: Sequence[Ignore] = (),
    on_checked: Callable[[], None] = lambda: None,
) -> list[Outcome]:
    """The outcome of each release, in the order given. `on_checked` is called as each one is done."""
    checked = itertools.count(1)

    def check_one(found: ToCheck) -> Outcome:
        outcome = check_release(found, session, ignores, search=session.options.fix).outcome
        on_checked()
        if next(checked) % _RELEASES_PER_COLLECTION == 0:
            gc.collect()
        return outcome

    _ = session.helm.program  # with no Helm, the run fails and not each release
    # One more than there are jobs, so that Helm has work while Python has the other core.
    outcomes = parallel_map(check_one, releases, session.helm.runner.jobs + 1, weight=_size_of)
    outcomes = with_notes_on_unmade_secrets(outcomes, session)
    shared = shared_claims_between([outcome.claims or ReleaseClaims({}) for outcome in outcomes])
    return [
        replace(outcome, findings=outcome.findings + suppress(outcome.release, more, ignores))
        for outcome, more in zip(outcomes, shared, strict=True)
    ]


def _size_of(found: ToCheck) -> int:
    """The number of files in its chart. Large charts go first, since one that came last would leave cores idle."""
    path = release_in(found).path
    folders = [Path(path, "templates"), Path(path, "charts")] if path else []
    return sum(len(files) for folder in folders if not folder.is_symlink() for _, _, files in os.walk(folder))
