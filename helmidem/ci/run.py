"""Runs a check under the configuration: selects, checks, applies what is accepted, and notes what is stale."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from helmidem.chart.session import Session, open_session
from helmidem.ci import accept_partial, ignores
from helmidem.ci.baseline import Baseline
from helmidem.ci.inline import InlineIgnores
from helmidem.ci.request import Request
from helmidem.ci.scope import CheckedScope
from helmidem.ci.selection import Selection, select
from helmidem.ignores.marking import Ignore
from helmidem.model.options import Options
from helmidem.model.outcome import Outcome
from helmidem.model.release import release_in
from helmidem.model.report import Report
from helmidem.pipeline.run import check_releases
from helmidem.reports.build import report_of

# Given the number of releases, it wraps their checking, and yields what to call after each.
Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]


class GateResult(NamedTuple):
    """A run's report, and the outcomes that it was built from."""

    report: Report
    outcomes: list[Outcome]


def no_progress(_: int) -> AbstractContextManager[Callable[[], None]]:
    return nullcontext(lambda: None)


def run(request: Request, options: Options, progress: Progress = no_progress) -> Report:
    """Run `helmidem check`."""
    options = replace(options, strict=options.strict or request.config.strict)
    with session_for(request, options) as session:
        return run_in(session, request, progress).report


def session_for(request: Request, options: Options) -> AbstractContextManager[Session]:
    """A session whose options include those that the configuration turns on."""
    config = request.config
    options = replace(
        options,
        ci_values=options.ci_values or config.ci_values,
        explore=options.explore or config.explore,
        clusters=options.clusters or config.clusters,
        mirrors=options.mirrors or config.mirrors,
    )
    boundary = request.boundary(trust=options.trust, untrusted=options.untrusted)
    return open_session(options, locate_helm=request.find_helm, boundary=boundary)


def ignores_in_force(request: Request, session: Session) -> tuple[list[Ignore], InlineIgnores, Baseline | None]:
    """All the ignores, and those two among them that keep track of what they have matched."""
    inline, baseline = InlineIgnores(), None
    in_force: list[Ignore] = [inline.suppress, partial(ignores.suppress, request.config)]
    if file := request.baseline or request.config.baseline:
        baseline = Baseline(file, session, renewing=bool(request.write_baseline))
        in_force.append(baseline.suppress)
    return in_force, inline, baseline


def run_in(session: Session, request: Request, progress: Progress = no_progress) -> GateResult:
    config = request.config
    request = request._replace(baseline=request.write_baseline or request.baseline or config.baseline)
    in_force, inline, baseline = ignores_in_force(request, session)
    selection = select(request, session)
    if baseline:
        baseline.match_releases([*map(release_in, selection.chosen), *selection.left_out])
    outcomes = []
    if selection.chosen:
        with progress(len(selection.chosen)) as advance:
            outcomes = check_releases(selection.chosen, session, in_force, advance)
    outcomes = [accept_partial.accept_gaps(config, outcome) for outcome in outcomes]
    if baseline:
        outcomes = list(map(baseline.accept_gaps, outcomes))
        selection = selection._replace(passed_over=baseline.accept_passed_over(selection.passed_over))

    scope = _scope_of(selection, outcomes)
    notes = [
        *selection.notes,
        *inline.stale(scope),
        *ignores.stale(config, scope),
        *accept_partial.stale(config, scope),
    ]
    if baseline:
        notes += baseline.conclude(scope)
    helm_version = session.helm.version if outcomes else ""
    strict = session.options.strict
    report = report_of(outcomes, helm_version, notes=notes, passed_over=selection.passed_over, strict=strict)
    return GateResult(report, outcomes)


def _scope_of(selection: Selection, outcomes: list[Outcome]) -> CheckedScope:
    checked, broken = [], []
    for outcome in outcomes:
        if outcome.failure or (outcome.is_partial and not outcome.unchecked_accepted):
            broken.append(outcome.release)
        elif not outcome.is_library:
            checked.append(outcome)
    unchecked = [*selection.left_out, *broken]
    return CheckedScope(selection.searched, checked, unchecked, selection.passed_over, selection.has_read)
