"""Where releases lie, and how much of what was found a run has checked."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from helmidem.model.outcome import Outcome
from helmidem.model.release import PassedOver, Release


def real_path(path: str | os.PathLike[str]) -> Path:
    return _resolved(Path.cwd(), os.fspath(path))


@cache  # a fleet asks this of each release for each entry in its configuration
def _resolved(start: Path, path: str) -> Path:
    return Path(os.path.realpath(start / path))


def within(path: str | os.PathLike[str], places: Iterable[Path]) -> bool:
    full = real_path(path)
    return any(full.is_relative_to(real_path(place)) for place in places)


def defining_path(release: Release) -> str:
    """The deployer's file that a release was read from, or else its chart."""
    return release.origin.file if release.origin else release.path or release.chart


class CheckedScope(NamedTuple):
    """What a run has and has not checked. An ignore is stale only if all that it could match was checked."""

    searched: Sequence[Path]
    checked: Sequence[Outcome]
    unchecked: Sequence[Release]  # left to another shard, unchanged, excluded, passed over, or broken
    passed_over: Sequence[PassedOver]
    has_read: Callable[[Path], bool]  # whether `passed_over` has all that is passed over at this path
