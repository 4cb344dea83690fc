"""What `helmidem fix` does about a release, or why it does nothing. `reports/edits.py` puts it into words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from helmidem.model.findings import Finding
from helmidem.model.fix import Rehearsal
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.model.remedy import SettingPath
from helmidem.model.report import Report
from helmidem.model.values_fix import Setting, ValuesFix


class FileEdit(NamedTuple):
    """A file as it is, and as it should be."""

    file: str
    old: bytes | None  # None: there is no such file yet
    new: bytes


@dataclass(frozen=True)
class NothingHelps:
    """No value stops a finding, and no rule may hide one."""


@dataclass(frozen=True)
class NoPatch:
    """No change to the chart is known that stops a finding."""


@dataclass(frozen=True)
class NoValuesFile:
    """The release has no file of the user's own to hold values."""


@dataclass(frozen=True)
class Refused:
    """The file must not be edited, or cannot be."""

    reason: str


@dataclass(frozen=True)
class Shared:
    """The place would also change other releases."""

    file: str
    releases: tuple[Release, ...]  # all that read it


@dataclass(frozen=True)
class Unsupplied:
    """The fix has placeholders for which the user gave no value."""

    settings: tuple[Setting, ...]


@dataclass(frozen=True)
class Overridden:
    """Something outranks the file, so its new values would not reach the chart."""

    file: str
    paths: tuple[SettingPath, ...]


@dataclass(frozen=True)
class NotProven:
    """The edited copy did not come out as the search had promised."""

    outcome: Outcome | None  # None: the release was not found in it


@dataclass(frozen=True)
class RehearsalFailed:
    """The fix holds in renders, and not on an API server."""


Obstacle = (
    NothingHelps | NoPatch | NoValuesFile | Refused | Shared | Unsupplied | Overridden | NotProven | RehearsalFailed
)


@dataclass(frozen=True, kw_only=True)
class ReleaseEdit:
    """The edit for one release that has findings."""

    outcome: Outcome
    fix: ValuesFix | None = None  # placeholders stay in it, since what the user supplied for them may be secret
    hides: bool = False  # it adds ignoreDifferences rules
    patches_chart: bool = False  # `fix` then holds the values that some deployers still need
    cautions: tuple[str, ...] = ()  # for the chart's author
    files: tuple[str, ...] = ()
    proof: Outcome | None = None  # the release as it is read from the edited files
    rehearsal: Rehearsal | None = None
    obstacle: Obstacle | None = None  # with one, nothing is edited

    @property
    def release(self) -> Release:
        return self.outcome.release


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that `fix` would do, and the check that it follows from."""

    report: Report
    outcomes: Sequence[Outcome]  # in the order of the report's releases
    releases: Sequence[ReleaseEdit] = ()
    files: Sequence[FileEdit] = ()
    notes: Sequence[str] = ()

    def edit_of(self, outcome: Outcome) -> ReleaseEdit | None:
        return next((edit for edit in self.releases if edit.outcome is outcome), None)

    @property
    def has_failed_rehearsal(self) -> bool:
        return any(edit.rehearsal and not edit.rehearsal.passed for edit in self.releases)

    @property
    def fixes_to_deploy(self) -> list[tuple[Release, ValuesFix]]:
        """Those that the user is to make by hand are among them."""
        sound = (edit for edit in self.releases if not isinstance(edit.obstacle, NotProven | RehearsalFailed))
        return [(edit.release, edit.fix) for edit in sound if edit.fix]


def open_findings(outcome: Outcome) -> list[Finding]:
    """Those that `fix` takes on: no ignore covers them."""
    return [finding for finding in outcome.findings if not finding.ignored]
