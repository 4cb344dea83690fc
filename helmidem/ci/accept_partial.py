"""The `accept-partial` entries of the configuration. A release that they accept has findings like any other."""

from collections.abc import Iterator
from dataclasses import replace

from helmidem.ci.config import AcceptEntry, Config
from helmidem.ci.scope import CheckedScope, defining_path, within
from helmidem.model.outcome import Outcome
from helmidem.model.release import PassedOver, Release


def accept_gaps(config: Config, outcome: Outcome) -> Outcome:
    """Mark a release that was checked in part as accepted, if an entry matches it."""
    reason = next((entry.reason for entry in config.accept_partial if _matches(entry, outcome.release)), None)
    return replace(outcome, unchecked_accepted=reason) if outcome.is_partial else outcome


def accept_passed_over(config: Config, passed_over: PassedOver) -> PassedOver:
    reason = next((entry.reason for entry in config.accept_partial if _matches(entry, passed_over)), None)
    return passed_over._replace(accepted=reason)


def stale(config: Config, scope: CheckedScope) -> Iterator[str]:
    in_part = [outcome.release for outcome in scope.checked if outcome.unchecked_accepted]
    candidates: list[Release | PassedOver] = [*in_part, *scope.unchecked, *scope.passed_over]
    for entry in config.accept_partial:
        if all(map(scope.has_read, entry.paths)) and not any(_matches(entry, each) for each in candidates):
            yield f"{entry.place}: stale accept-partial: it matches no release that is checked only in part"


def _matches(entry: AcceptEntry, candidate: Release | PassedOver) -> bool:
    """An entry that names a release does not match what is passed over, which has no known name."""
    if isinstance(candidate, PassedOver):
        return within(candidate.file, entry.paths) and entry.release is None
    return within(defining_path(candidate), entry.paths) and entry.release in (None, candidate.name)
