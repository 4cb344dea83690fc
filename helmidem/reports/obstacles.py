"""Why `helmidem fix` did not edit a release, and what the user can do about it."""

import shlex
from collections.abc import Sequence
from typing import assert_never

from helmidem.model.edits import (
    NoPatch,
    NothingHelps,
    NotProven,
    Overridden,
    Refused,
    RehearsalFailed,
    ReleaseEdit,
    SharedPlace,
    Unnamed,
    Unsupplied,
    open_findings,
)
from helmidem.model.findings import Finding
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import Role, Setting
from helmidem.reports.build import release_report_of
from helmidem.reports.fix_words import miss_in_brief
from helmidem.support.wording import some_of


def reason_for(edit: ReleaseEdit) -> str:
    obstacle = edit.obstacle
    assert obstacle is not None
    match obstacle:
        case NothingHelps():
            left = findings_in_brief(open_findings(edit.outcome))
            nearest = "".join(f" ({miss_in_brief(miss)})" for miss in edit.outcome.remedy.unproven[:1])
            what_next = "`helmidem check` says more, and --templates edits the chart"
            return f"no value was found that stops {left}{nearest}; {what_next}"
        case NoPatch():
            return f"no change to the chart is known for {findings_in_brief(open_findings(edit.outcome))}"
        case Refused():
            return obstacle.reason
        case Unnamed():
            return "the Secrets to keep are named after the release; pass --release NAME, and -n NAMESPACE"
        case SharedPlace():
            readers = some_of([_short_title(release) for release in obstacle.releases])
            return f"{obstacle.file} is shared by {readers}. The edit belongs {_own_place(edit.release)}"
        case Unsupplied():
            return "the fix needs a value of your own; pass " + " ".join(map(_supply_flag, obstacle.settings))
        case Overridden():
            names = some_of([setting_name(path) for path in obstacle.paths])
            return f"a --set, a parameter or a patch outranks {obstacle.file} for {names}; make the edit there"
        case NotProven():
            return f"the edit did not hold on a copy of the files: {obstacle.reason or _disproof(obstacle.outcome)}"
        case RehearsalFailed():
            return "its rehearsal failed"
    assert_never(obstacle)


def _own_place(release: Release) -> str:
    if not release.origin:
        return "in a values file for this release alone, passed last with -f"
    if release.origin.own_place:
        return release.origin.own_place
    if release.variant:
        return f"in a patch or a values file of {release.variant} alone"
    keys = ".".join(release.inline_values_at)
    return f"in {release.origin.file}" + (f", under {keys}" if keys else "") + ", for this release alone"


def _short_title(release: Release) -> str:
    place = release.variant or (release.origin.file if release.origin else release.chart)
    return f"{release.name} ({place})"


def _supply_flag(setting: Setting) -> str:
    wanted = "ISSUER" if setting.role is Role.ISSUER else "VALUE"
    flag = f"--supply {shlex.quote(f'{setting_name(setting.path)}={wanted}')}"
    return f"{flag} ({setting.format})" if setting.format else flag


def _disproof(outcome: Outcome | None) -> str:
    if outcome is None:
        return "the release was not found in it"
    return release_report_of(outcome).error or f"it still has {findings_in_brief(open_findings(outcome))}"


def findings_in_brief(findings: Sequence[Finding]) -> str:
    return some_of([_in_brief(finding) for finding in findings])


def _in_brief(finding: Finding) -> str:
    return f"{finding.rule} at {finding.cause.file}:{finding.cause.line}" if finding.cause else finding.rule
