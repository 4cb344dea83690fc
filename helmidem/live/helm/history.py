"""What a release's revisions say about how it is being upgraded."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import pairwise, takewhile
from statistics import median

from helmidem.live.access.storage import REVISIONS_READ, Revision
from helmidem.manifests.compare import Difference, Spot, compare

MANY = 5  # fewer upgrades than this are someone trying things out
HIGH_NUMBER = 10
_HIGHER_THAN_BY_HAND = 100
_LOOP_SECONDS = 3600  # slower than this is a schedule or a pipeline
_QUIET_SECONDS = 600
Upgrade = tuple[Revision, Revision]


@dataclass(frozen=True)
class History:
    """The newest revisions of one release."""

    stored: Sequence[Revision]  # oldest first
    arrived: Sequence[Revision]  # since `stored` was read
    now: datetime
    command: str = "helm history"  # shows it to the user

    @cached_property
    def recent(self) -> Sequence[Revision]:
        return [*self.stored, *self.arrived][-REVISIONS_READ:]

    @property
    def latest(self) -> Revision:
        return self.recent[-1]

    @cached_property
    def failures(self) -> list[Revision]:
        """The upgrades that have failed since the last one that went through, oldest first."""
        ended = (revision for revision in reversed(self.recent) if not revision.is_pending)
        upgrades = (revision for revision in ended if not revision.is_rollback)
        return list(takewhile(lambda revision: revision.status == "failed", upgrades))[::-1]

    @property
    def keeps_failing(self) -> bool:
        return len(self.failures) > 1

    @cached_property
    def repeats(self) -> list[Upgrade]:
        """The upgrades that changed neither chart nor values."""
        return [(old, new) for old, new in pairwise(self.recent) if new.has_inputs_of(old) and not new.is_rollback]

    @cached_property
    def current_repeats(self) -> list[Upgrade]:
        """The repeats with the newest chart and values. Those from before a fix do not count."""
        return [(old, new) for old, new in self.repeats if new.has_inputs_of(self.latest)]

    @cached_property
    def changes(self) -> list[dict[Spot, Difference]]:
        """What each of the current repeats changed."""
        return [compare(old.render, new.render) for old, new in self.current_repeats]

    @property
    def keeps_changing(self) -> bool:
        """Whether the last repeat changed something, or several did. A change that happened once has settled."""
        return any(self.changes[-1:]) or sum(map(bool, self.changes)) > 1

    @property
    def is_first_upgrade(self) -> bool:
        return [old.number for old, _ in self.current_repeats] == [1]

    @property
    def is_pruned(self) -> bool:
        """Whether the number is high and the older revisions are gone, as under operator-sdk."""
        oldest, newest = self.stored[0], self.stored[-1]
        return newest.number >= MANY and newest.number - oldest.number <= 1 and oldest.has_inputs_of(newest)

    @property
    def looks_like_pruned_loop(self) -> bool:
        """Whether so many revisions were pruned that it is a loop.

        The average pace would hide one that began lately.
        """
        return self.is_pruned and self.latest.number >= (HIGH_NUMBER if self.is_fast else _HIGHER_THAN_BY_HAND)

    @cached_property
    def swings(self) -> int:
        """How many of the newest revisions each went back to the chart and values before the last change."""
        triples = zip(self.recent[::-1], self.recent[-2::-1], self.recent[-3::-1], strict=False)
        swung = (new.has_inputs_of(old) and not new.has_inputs_of(middle) for new, middle, old in triples)
        return len(list(takewhile(bool, swung)))

    @cached_property
    def seconds_apart(self) -> float | None:
        if upgrades := self.repeats or list(pairwise(self.recent)):
            return median((new.deployed - old.deployed).total_seconds() / _gap(old, new) for old, new in upgrades)
        latest = self.latest
        if latest.first_deployed and latest.number > 1:
            return (latest.deployed - latest.first_deployed).total_seconds() / (latest.number - 1)
        return None

    @property
    def is_fast(self) -> bool:
        return self.seconds_apart is not None and self.seconds_apart <= _LOOP_SECONDS

    @property
    def is_climbing(self) -> bool:
        """Whether revisions come fast, and the next one is not long overdue."""
        waited = (self.now - self.latest.deployed).total_seconds()
        return self.is_fast and waited < max(_QUIET_SECONDS, 3 * (self.seconds_apart or 0))

    @property
    def repeats_fast(self) -> bool:
        upgrades = sum(_gap(old, new) for old, new in self.current_repeats)
        return self.is_climbing and (upgrades >= MANY or (upgrades > 0 and self.looks_like_pruned_loop))

    @property
    def swings_fast(self) -> bool:
        return self.is_climbing and self.swings >= MANY - 1

    @property
    def pace(self) -> str:
        """How often a revision comes, in words such as "one every 7 s"."""
        seconds = max(self.seconds_apart or 0, 0.1)
        for unit, length in (("days", 86400), ("h", 3600), ("min", 60), ("s", 1)):
            if seconds >= 2 * length:
                return f"one every {seconds / length:.0f} {unit}"
        return f"one every {seconds:.1f} s"

    @property
    def summary(self) -> str:
        if self.is_pruned:
            pace = f", {self.pace}" if self.seconds_apart else ""
            average = " on average since the install" if pace and len(self.recent) == 1 else ""
            return f"{self.latest.number} revisions{pace}{average}; the older ones were deleted"
        pace = f", {self.pace}" if self.repeats else ""
        return f"{len(self.repeats)} of the last {len(self.recent)} revisions{pace}"


def _gap(old: Revision, new: Revision) -> int:
    return max(new.number - old.number, 1)
