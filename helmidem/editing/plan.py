"""Carrying a plan out: as a diff or on disk, and the exit status that follows."""

import os
from dataclasses import replace
from pathlib import Path

from helmidem import files, values
from helmidem.boundary import repository_root
from helmidem.diffs import diff_of
from helmidem.errors import HelmidemError
from helmidem.model import FailOn
from helmidem.model.edits import Plan
from helmidem.reports.build import release_report_of

_SHORTEST_SECRET = 4


def folder_of_diff(plan: Plan) -> Path:
    """Where `git apply` must run, since it takes no path that leads up: here, or else the top of the repository."""
    here, paths = Path.cwd(), [Path(edit.file).resolve() for edit in plan.files]
    if all(path.is_relative_to(here) for path in paths):
        return here
    common = Path(os.path.commonpath([path.parent for path in paths]))
    return repository_root(common) or common


def diff(plan: Plan) -> bytes:
    folder = folder_of_diff(plan)
    edits = [edit._replace(file=str(Path(edit.file).resolve().relative_to(folder))) for edit in plan.files]
    texts = {line.strip().encode(errors="replace") for text in _secrets(plan) for line in text.splitlines()}
    secrets = [text for text in texts if len(text) >= _SHORTEST_SECRET]
    return diff_of(edits, lambda line: any(secret in line for secret in secrets))


def write(plan: Plan) -> None:
    """Nothing is written if someone has saved one of the files since it was read."""
    for edit in plan.files:
        now = files.read(edit.file) if Path(edit.file).exists() else None
        if now != edit.old:
            raise HelmidemError(f"{edit.file} changed while the fix was being proven, so nothing was written")
        if now is not None and not os.access(edit.file, os.W_OK):
            raise HelmidemError(f"{edit.file} is read-only, so nothing was written")
    for edit in plan.files:
        files.write(edit.file, edit.new)


def exit_status(plan: Plan, fail_on: FailOn, *, written: bool) -> int:
    """What `check` would now give; but at least 1 while an edit is not made or a rehearsal has failed."""
    releases = []
    for outcome, report in zip(plan.outcomes, plan.report.releases, strict=True):
        edit = plan.edit_of(outcome)
        is_edited = written and edit and not edit.obstacle
        releases.append(release_report_of(edit.proof) if is_edited and edit and edit.proof else report)
    is_pending = (plan.files and not written) or plan.has_failed_rehearsal
    return max(replace(plan.report, releases=tuple(releases)).exit_status(fail_on), 1 if is_pending else 0)


def _secrets(plan: Plan) -> list[str]:
    releases = [outcome.release for outcome in plan.outcomes if not outcome.failure]
    return [
        text for release in releases for text in (*release.secrets, *values.secret_texts(values.given(release.values)))
    ]
