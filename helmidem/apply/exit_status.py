"""The exit status that follows from a plan."""

from dataclasses import replace

from helmidem.model.edits import Plan
from helmidem.model.options import FailOn
from helmidem.reports.build import release_report_of


def exit_status(plan: Plan, fail_on: FailOn, *, written: bool) -> int:
    """Give the status that `check` would give next, but at least 1 while an edit waits or a rehearsal has failed."""
    releases = []
    for outcome, report in zip(plan.outcomes, plan.report.releases, strict=True):
        edit = plan.edit_of(outcome)
        is_edited = written and edit and not edit.obstacle
        releases.append(release_report_of(edit.proof) if is_edited and edit and edit.proof else report)
    is_pending = (plan.files and not written) or plan.has_failed_rehearsal
    return max(replace(plan.report, releases=tuple(releases)).exit_status(fail_on), 1 if is_pending else 0)
