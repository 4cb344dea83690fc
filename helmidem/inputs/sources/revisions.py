"""Reads the git sources that are pinned to a tag or a commit.

Readers read a copy of that revision. Reports, baselines and ignores know its files by their names in the working tree.
"""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.chart.session import Session
from helmidem.chart.versions import newest_in_range
from helmidem.model.release import Found, PassedOver, Release, ValueInput, ValuesTarget, release_in
from helmidem.support import values
from helmidem.support.errors import MissingRevisionError
from helmidem.tools import git

DEFAULT_BRANCHES = ("", "HEAD", "main", "master")
_RANGE = re.compile(r"[*^~<>=| ]|^v?[\d.]+\.[xX]\b")


class PinnedCheckout(NamedTuple):
    """A checkout at a tag or a commit."""

    revision: str
    working_tree: Path
    copy: Path


class Revisions:
    """The revisions that the readers have asked for."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._pins: dict[Path, PinnedCheckout] = {}
        self._refs_in = cache(git.refs_in)
        self.pin = cache(self._pin)

    def _pin(self, checkout: Path, revision: str) -> PinnedCheckout | None:
        """Return the checkout at that revision. None for a branch, for which the working tree stands."""
        if revision in DEFAULT_BRANCHES or revision.startswith("refs/heads/"):
            return None
        refs = self._refs_in(checkout)
        if _RANGE.search(revision):
            revision = self._newest(refs.tags, revision)
        elif revision in refs.branches and revision not in refs.tags:
            return None
        pin = PinnedCheckout(
            revision.removeprefix("refs/tags/"), checkout, git.at_revision(checkout, revision, self._session.revisions)
        )
        self._pins[pin.copy] = pin
        return pin

    def _newest(self, tags: frozenset[str], version_range: str) -> str:
        newest = newest_in_range(self._session.helm, tags, version_range)
        if not newest:
            raise MissingRevisionError(f"the clone has no tag in the range {version_range}; run `git fetch --tags`")
        return newest

    def holding(self, path: str | Path) -> PinnedCheckout | None:
        """Return the pin whose copy holds the path."""
        return next((pin for pin in self._pins.values() if Path(path).is_relative_to(pin.copy)), None)

    def in_working_tree(self, path: Path) -> Path:
        """Return the working tree's file of the same name, for a file of a copy. Any other path stays as it is."""
        pin = self.holding(path)
        return pin.working_tree / path.relative_to(pin.copy) if pin else path

    def refusal_to_edit(self, file: str | Path) -> str | None:
        pin = self.holding(file)
        return pin and (
            f"{self.in_working_tree(Path(file))} is deployed at the revision {pin.revision}; "
            "add the fix in a new commit, and pin that one"
        )

    def with_users_names(self, found: Found) -> Found:
        """Return what a reader found, with the working tree's names in place of the copies'."""
        if not self._pins:
            return found
        renamed: Found = self._renamed(found)
        if isinstance(renamed, PassedOver) or isinstance(found, PassedOver):
            return renamed
        release = self._with_users_names(release_in(found))
        return release if isinstance(renamed, Release) else renamed._replace(release=release)

    def _with_users_names(self, release: Release) -> Release:
        origin, target = release.origin, release.values_target
        if origin and (pin := self.holding(origin.file)):
            note = f"{origin.file} was read at the revision {pin.revision}"
            target = ValuesTarget(origin.file, origin.line, refusal=self.refusal_to_edit(origin.file))
            release = replace(release, notes=(*release.notes, note), values_target=target)
        release = replace(release, values=tuple(map(self._with_content, release.values)))
        copies = [file for file in (release.path, *release.read_from) if file and self.holding(file)]
        fields = {name: self._renamed(value) for name, value in vars(release).items()}
        return replace(Release(**fields), pinned=tuple((self._renamed(copy), copy) for copy in copies))

    def _with_content(self, given: ValueInput) -> ValueInput:
        """Read a `--set-file` of a copy, since Helm would look for it under its new name."""
        named = values.files_in(given.argument) if given.flag == "--set-file" else []
        if len(named) == 1 and self.holding(named[0]):
            return given._replace(content=self._session.boundary.read(named[0]))
        return given

    def _renamed(self, value: Any) -> Any:
        if isinstance(value, tuple):
            parts = map(self._renamed, value)
            return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
        for pin in self._pins.values() if isinstance(value, str) else ():
            folder = "" if pin.working_tree == Path() else f"{pin.working_tree}/"
            value = value.replace(f"{pin.copy}/", folder).replace(str(pin.copy), str(pin.working_tree))
        return value
