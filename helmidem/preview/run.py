"""`helmidem preview`: reads both sides, pairs their releases, and previews those that the change can affect."""

import os
import stat
from dataclasses import replace
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.ci import accept_partial
from helmidem.ci.request import Request
from helmidem.ci.run import Progress, ignores_in_force, no_progress, session_for
from helmidem.ci.selection import Selection, select
from helmidem.model.options import Options
from helmidem.model.outcome import Outcome
from helmidem.model.release import ToCheck, Unreadable, release_in
from helmidem.model.report import Report
from helmidem.preview.old_checkout import OldCheckout
from helmidem.preview.old_release import OldRelease, old_release
from helmidem.preview.one_release import ReleaseUpgrade
from helmidem.preview.scope import AffectedReleases
from helmidem.reports.build import report_of
from helmidem.support import files
from helmidem.support.errors import HelmidemError
from helmidem.support.threads import parallel_map

_NOTHING = Selection((), (), (), ())


def preview(request: Request, options: Options, since: str, progress: Progress = no_progress) -> Report:
    """What deploying the working tree does to a cluster that runs the revision `since`."""
    with session_for(request, options) as session:
        session = session._replace(options=_with_pipes_read(session))
        checkout = OldCheckout(since, request.paths, session)
        everything = request._replace(only=(), skip=(), shard=None, config=replace(request.config, skip=()))
        new = select(everything, session)
        checkout.add_ignored_files(map(release_in, new.chosen))
        scope = AffectedReleases(request, session, checkout.difference, new)
        old_options = checkout.options_like(session.options)
        with checkout.entered():
            changes = _read_old_side(checkout, scope, old_options, since)
        ignores, _, baseline = ignores_in_force(request, session)
        if baseline:
            baseline.match_releases([release_in(found) for found in new.chosen])
        with progress(len(changes)) as advance:

            def outcomes_of(change: ReleaseUpgrade) -> list[Outcome]:
                outcomes = change.outcomes(session, ignores)
                advance()
                return outcomes

            outcomes = [one for own in parallel_map(outcomes_of, changes, session.helm.runner.jobs + 1) for one in own]
        outcomes = [accept_partial.accept_gaps(request.config, outcome) for outcome in outcomes]
        passed_over = scope.passed_over
        if baseline:
            outcomes, passed_over = list(map(baseline.accept_gaps, outcomes)), baseline.accept_passed_over(passed_over)
        affected = f"releases affected by changes since {since}: {len(changes)} of {scope.total}"
        notes = [affected] if len(changes) < scope.total else []
        if not checkout.difference.is_ancestor:
            notes.append(f"{since} has commits that this branch lacks; the preview shows them undone")
        helm_version = session.helm.version if outcomes else ""
        report = report_of(outcomes, helm_version, notes=notes, passed_over=passed_over, strict=request.config.strict)
        return replace(report, since=since)


def _with_pipes_read(session: Session) -> Options:
    """Both sides read the values files, and a pipe can be read only once."""

    def as_file(name: str) -> str:
        if name != "-" and not (os.path.lexists(name) and stat.S_ISFIFO(Path(name).stat().st_mode)):
            return name
        copy = session.helm.new_folder() / "values.yaml"
        copy.write_bytes(files.read(name, "values file"))
        return str(copy)

    return replace(session.options, values=[as_file(os.fspath(name)) for name in session.options.values])


def _read_old_side(
    checkout: OldCheckout, scope: AffectedReleases, options: Options, since: str
) -> list[ReleaseUpgrade]:
    """Call it while the checkout is entered. No old release can be rendered once that is left."""
    try:
        request = checkout.request_like(scope.request, options)
    except HelmidemError as error:
        raise HelmidemError(f"at {since}: {error}") from None
    if not request:
        return [ReleaseUpgrade(pair, None, since) for pair in scope.pairs(_NOTHING)]
    with session_for(request, options) as session:
        pairs = scope.pairs(select(request, session))

        def read(found: ToCheck | None) -> OldRelease | Unreadable | None:
            return old_release(found, session) if found else None

        olds = parallel_map(read, [pair.old for pair in pairs], session.helm.runner.jobs + 1)
    return [ReleaseUpgrade(pair, old, since) for pair, old in zip(pairs, olds, strict=True)]
