"""Where releases lie, and how much of what was found a run has checked."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from helmidem.model import Release
from helmidem.model.outcome import Outcome
from helmidem.reports.build import status_of


def real(path: str | os.PathLike[str]) -> Path:
    return _resolved(Path.cwd(), os.fspath(path))


@cache  # a fleet asks this of each release for each entry in its configuration
def _resolved(start: Path, path: str) -> Path:
    return Path(os.path.realpath(start / path))


def within(path: str | os.PathLike[str], places: Iterable[Path]) -> bool:
    full = real(path)
    return any(full.is_relative_to(real(place)) for place in places)


def is_hidden(path: Path) -> bool:
    return any(part.startswith(".") and part != ".." for part in Path(os.path.relpath(path)).parts)


def home(release: Release) -> str:
    """The file or folder that makes it a release."""
    return release.origin.file if release.origin else release.path or release.chart


class CheckedScope(NamedTuple):
    """What a run has and has not checked. An ignore is stale only if all that it could match was checked."""

    searched: Sequence[Path]
    checked: Sequence[Outcome]
    unchecked: Sequence[Release]  # left to another shard, unchanged, excluded, or broken

    @classmethod
    def of(cls, searched: Sequence[Path], outcomes: Sequence[Outcome], left_out: Sequence[Release]) -> "CheckedScope":
        checked, broken = [], []
        for outcome in outcomes:
            if status_of(outcome) == "error" and not outcome.unchecked_accepted:
                broken.append(outcome.release)
            elif not outcome.is_library:
                checked.append(outcome)
        return cls(searched, checked, [*left_out, *broken])
