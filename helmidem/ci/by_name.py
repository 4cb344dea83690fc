"""Selects releases by name: `--only`, `--skip`, and the configuration's `skip`."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path

from helmidem.ci.config import Config, SkipEntry
from helmidem.ci.request import Request
from helmidem.model.release import Found, PassedOver, Unreadable, release_in
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError


def is_named(name: str, namespace: str, patterns: Iterable[str]) -> bool:
    """Whether one of the globs matches NAME or NAMESPACE/NAME."""
    return any(fnmatchcase(f"{namespace}/{name}" if "/" in pattern else name, pattern) for pattern in patterns)


class NameFilter:
    """Says which of the things that a run found it takes."""

    def __init__(self, request: Request, boundary: Boundary) -> None:
        self._only, self._skip, self._config, self._boundary = request.only, request.skip, request.config, boundary

    def takes(self, found: Found) -> bool:
        if not (name := _name_of(found)):
            return not self._only or self._may_hold_a_wanted_release(found)
        is_wanted = not self._only or is_named(*name, self._only)
        return is_wanted and not is_named(*name, self._skip) and not self._entry_for(*name)

    def notes(self, found: Iterable[Found]) -> Iterator[str]:
        """Say what the configuration skips, and why."""
        for name, namespace in dict.fromkeys(filter(None, map(_name_of, found))):
            if entry := self._entry_for(name, namespace):
                yield f"{entry.place} skips {namespace}/{name}: {entry.reason}"

    def require_a_match_for_each(self, found: Iterable[Found]) -> None:
        """A mistyped `--only` would otherwise pass, with nothing checked."""
        names = set(filter(None, map(_name_of, found)))
        for pattern in self._only:
            if not any(is_named(*name, [pattern]) for name in names):
                known = [f"{namespace}/{name}" if "/" in pattern else name for name, namespace in names]
                close = get_close_matches(pattern, known, n=1)
                advice = f"did you mean {close[0]!r}?" if close else "`helmidem list` shows their names"
                raise HelmidemError(f"--only {pattern} matches no release; {advice}")

    def _entry_for(self, name: str, namespace: str) -> SkipEntry | None:
        """The configuration's entry that skips a release. An `--only` that spells its name out outranks that."""
        if name in self._only or f"{namespace}/{name}" in self._only:
            return None
        return next((entry for entry in self._config.skip if is_named(name, namespace, [entry.release])), None)

    def _may_hold_a_wanted_release(self, found: Found) -> bool:
        """Whether something that gave no release has one of the wanted names in its path or its text."""
        file = found.file if isinstance(found, PassedOver) else release_in(found).chart
        try:
            text = self._boundary.read(file).decode(errors="replace")
        except HelmidemError:
            return not isinstance(found, PassedOver)
        words = set(re.findall(r"[\w-]+", f"{file} {text}"))
        return any(fnmatchcase(word, pattern.rpartition("/")[2]) for pattern in self._only for word in words)


def stale_skips(config: Config, found: Iterable[Found]) -> Iterator[str]:
    names = set(filter(None, map(_name_of, found)))
    for entry in config.skip:
        if not any(is_named(*name, [entry.release]) for name in names):
            yield f"{entry.place}: stale skip: it matches no release"


def _name_of(found: Found) -> tuple[str, str] | None:
    """The name and the namespace, if it stands for one release. A chart that nobody deploys goes by its own name."""
    if isinstance(found, PassedOver):
        return found.release
    release = release_in(found)
    if isinstance(found, Unreadable) and not (release.origin or release.path or release.remote):
        return None
    return Path(release.chart).absolute().name if release.has_made_up_name else release.name, release.namespace
