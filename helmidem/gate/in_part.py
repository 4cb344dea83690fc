"""Releases that are checked only in part, and that the user lets pass. Their findings count as any others."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from helmidem.gate.config import AcceptEntry, Config
from helmidem.gate.scope import CheckedScope, home, within
from helmidem.model import Release
from helmidem.model.outcome import Outcome


def accepted(outcome: Outcome, config: Config, by_baseline: Callable[[Outcome], str | None] | None) -> Outcome:
    """A release of which nothing could be checked is never accepted."""
    if outcome.failure or outcome.is_library or not (outcome.release.unresolved or outcome.unchecked):
        return outcome
    reason = next((entry.reason for entry in config.accept_partial if _is_for(entry, outcome.release)), None)
    if not reason and by_baseline:
        reason = by_baseline(outcome)
    return replace(outcome, unchecked_accepted=reason)


def stale(config: Config, scope: CheckedScope) -> Iterator[str]:
    in_part = [outcome.release for outcome in scope.checked if outcome.unchecked_accepted]
    for entry in config.accept_partial:
        was_searched = all(within(path, scope.searched) for path in entry.paths)
        if was_searched and not any(_is_for(entry, release) for release in (*in_part, *scope.unchecked)):
            yield f"{entry.place}: stale accept-partial: it matches no release that is checked only in part"


def _is_for(entry: AcceptEntry, release: Release) -> bool:
    return within(home(release), entry.paths) and entry.release in (None, release.name)
