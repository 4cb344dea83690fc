"""What `helmidem fix` does about a release, or why it does nothing. `reports/edits.py` puts it into words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from helmidem.model.findings import Finding
from helmidem.model.fix import Rehearsal
from helmidem.model.outcome import Outcome
from helmidem.model.release import Release
from helmidem.model.report import Report
from helmidem.model.secrets import Declaration
from helmidem.model.setting_path import SettingPath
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
class Refused:
    """The file must not be edited, or cannot be."""

    reason: str
    is_harmful: bool = False  # the fix must not be made by hand either


@dataclass(frozen=True)
class Unnamed:
    """The release's name is needed, and nobody has given it."""


@dataclass(frozen=True)
class SharedPlace:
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
    reason: str = ""  # why the proof refused it, where the outcome does not show that


@dataclass(frozen=True)
class RehearsalFailed:
    """The fix holds in renders, and not on an API server."""


Obstacle = (
    NothingHelps | NoPatch | Refused | Unnamed | SharedPlace | Unsupplied | Overridden | NotProven | RehearsalFailed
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
    declarations: tuple[Declaration, ...] = ()  # of the Secrets that the fix needs
    proof: Outcome | None = None  # the release as it is read from the edited files
    rehearsal: Rehearsal | None = None
    obstacle: Obstacle | None = None  # with one, nothing is edited

    @property
    def release(self) -> Release:
        return self.outcome.release

    @property
    def is_sound(self) -> bool:
        """Whether nothing speaks against its fix, even if the user must make the edit by hand."""
        is_harmful = isinstance(self.obstacle, Refused) and self.obstacle.is_harmful
        return not (is_harmful or isinstance(self.obstacle, NotProven | RehearsalFailed))

    @property
    def hands_over(self) -> bool:
        """Whether its values make the user answer for a credential or a Secret that the chart has made so far."""
        if self.patches_chart or not self.fix:
            return False
        carry_over = self.fix.carry_over
        return bool(carry_over.secrets or carry_over.passwords or carry_over.kept or carry_over.lost)


class FixRequest(NamedTuple):
    """What the user asks of `helmidem fix`. Each field is the flag of the same name."""

    write: bool = False
    secrets_ready: bool = False
    rehearse: bool = False
    script: str | None = None
    supply: Mapping[str, str] = {}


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
    def hands_over(self) -> bool:
        """Whether one of its edits must wait until the credentials are copied."""
        return any(edit.hands_over and not edit.obstacle for edit in self.releases)


def open_findings(outcome: Outcome) -> list[Finding]:
    """Those that `fix` takes on: no ignore covers them."""
    return [finding for finding in outcome.findings if not finding.ignored]
