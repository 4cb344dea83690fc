"""One run of the gate: select, check, suppress, and say what has gone stale."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from helmidem.boundary import Boundary
from helmidem.gate import ignores, in_part
from helmidem.gate.inline import InlineIgnores
from helmidem.gate.request import Request
from helmidem.gate.scope import CheckedScope
from helmidem.gate.selection import select
from helmidem.model import Options, Report
from helmidem.model.outcome import Outcome
from helmidem.model.release import release_in
from helmidem.pipeline import check_releases
from helmidem.reports.build import report_of
from helmidem.session import Session, open_session
from helmidem.triage import Ignore

# Given the number of releases, it wraps their checking, and yields what to call after each.
Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]


class GateResult(NamedTuple):
    """A run's report, and the outcomes that it was built from."""

    report: Report
    outcomes: list[Outcome]


def no_progress(_: int) -> AbstractContextManager[Callable[[], None]]:
    return nullcontext(lambda: None)


def run(request: Request, options: Options, progress: Progress = no_progress) -> Report:
    with session_for(request, options) as session:
        return run_in(session, request, progress).report


def session_for(request: Request, options: Options) -> AbstractContextManager[Session]:
    """A session whose options include those that the configuration turns on."""
    config = request.config
    options = replace(
        options,
        ci_values=options.ci_values or config.ci_values,
        explore=options.explore or config.explore,
        strict=options.strict or config.strict,
        clusters=options.clusters or config.clusters,
    )
    named = () if request.pre_commit else request.paths
    boundary = Boundary.around(named, untrusted=options.untrusted, exclude=config.exclude)
    return open_session(options, locate_helm=request.find_helm, head_start=request.head_start, boundary=boundary)


def run_in(session: Session, request: Request, progress: Progress = no_progress) -> GateResult:
    config = request.config
    request = request._replace(baseline=request.write_baseline or request.baseline or config.baseline)
    inline, baseline = InlineIgnores(), None
    in_force: list[Ignore] = [inline.suppress, partial(ignores.suppress, config)]
    if request.baseline:
        from helmidem.gate.baseline import Baseline  # a run without one does not pay for the import

        baseline = Baseline(request.baseline, session.helm, renewing=bool(request.write_baseline))
        in_force.append(baseline.suppress)

    selection = select(request, session)
    if baseline:
        baseline.meet([*map(release_in, selection.chosen), *selection.left_out])
    outcomes = []
    if selection.chosen:
        with progress(len(selection.chosen)) as advance:
            outcomes = check_releases(selection.chosen, session, in_force, advance)
    by_baseline = baseline.accepts_gaps if baseline else None
    outcomes = [in_part.accepted(outcome, config, by_baseline) for outcome in outcomes]

    scope = CheckedScope.of(selection.searched, outcomes, selection.left_out)
    notes = [*selection.notes, *inline.stale(scope), *ignores.stale(config, scope), *in_part.stale(config, scope)]
    if baseline:
        notes += baseline.conclude(scope)
    helm_version = session.helm.version if outcomes else ""
    strict = session.options.strict
    report = report_of(outcomes, helm_version, notes=notes, passed_over=selection.passed_over, strict=strict)
    return GateResult(report, outcomes)
