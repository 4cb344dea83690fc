"""Which releases a preview takes: those that the change can affect, and that the user has not left out."""

import os
from collections.abc import Sequence
from pathlib import Path

from helmidem.chart.session import Session
from helmidem.ci.accept_partial import accept_passed_over
from helmidem.ci.by_name import NameFilter
from helmidem.ci.changes import Changes
from helmidem.ci.request import Request
from helmidem.ci.scope import defining_path
from helmidem.ci.selection import Selection, is_mistake
from helmidem.model.release import PassedOver, Release, Unreadable, release_in
from helmidem.preview.matching import Placed, ReleasePair, has_same_inputs, match
from helmidem.tools import git


class AffectedReleases:
    """The releases to preview. Make it in the working tree, and call `pairs` while the old checkout is entered."""

    def __init__(self, request: Request, session: Session, difference: git.TreeDifference, new: Selection) -> None:
        self.request, self._new, self._difference = request, new, difference
        self._here = Path.cwd()
        self._placed = list(map(Placed.here, new.chosen))
        self._names = NameFilter(request, session.boundary)
        self._wanted = set(map(id, filter(self._names.takes, new.chosen)))
        config, changes = request.config, Changes([*difference.tracked, *difference.untracked], session.boundary)
        self._mirror_changed = any(mirror.folder and changes.touch(mirror.folder) for mirror in config.mirrors)
        is_all_affected = self._mirror_changed or (config.file and changes.touch(config.file))
        self._affected = set(map(id, new.chosen if is_all_affected else changes.affected(new.chosen)))
        wanted = filter(self._names.takes, new.passed_over)
        self.passed_over = [entry for entry in wanted if changes.concern(entry, new.chosen, in_doubt=True)]
        self.total = 0

    def pairs(self, old: Selection) -> list[ReleasePair]:
        old_placed = [Placed.here(found) for found in old.chosen if found not in old.empty and not is_mistake(found)]
        pairs = match(old_placed, [placed for placed in self._placed if not self._is_emptied(placed, old_placed)])
        self.total = len(pairs)
        self._names.require_a_match_for_each(
            [*(side for pair in pairs for side in pair if side), *self._new.passed_over]
        )
        self._add_passed_over(old.passed_over)
        taken = [pair for pair in pairs if self._is_affected(pair) and self._is_wanted(pair)]
        if shard := self.request.shard:
            own = set(map(id, shard.of([pair.latest for pair in taken])))
            taken = [pair for pair in taken if id(pair.latest) in own]
            self.passed_over = self.passed_over if shard.number == 1 else []
        return taken

    def _full(self, path: str | Path) -> Path:
        """The path in the working tree, whichever side is entered."""
        return Path(os.path.normpath(self._here / path))

    def _is_emptied(self, placed: Placed, old: Sequence[Placed]) -> bool:
        """A path that holds nothing now is no mistake if it held a release."""
        is_empty = placed.found in self._new.empty or is_mistake(placed.found)
        return is_empty and any(self._full(other.file).is_relative_to(self._full(placed.file)) for other in old)

    def _add_passed_over(self, old: Sequence[PassedOver]) -> None:
        """What could not be read on the old side of a changed file has not been compared either."""
        unnamed = self._difference.tracked - {self._full(entry.file) for entry in self.passed_over}
        unread = (entry for entry in old if self._full(entry.file) in unnamed and self._names.takes(entry))
        self.passed_over += [accept_passed_over(self.request.config, entry) for entry in unread]

    def _is_wanted(self, pair: ReleasePair) -> bool:
        is_known_by_old_name = pair.old and (pair.is_renamed or not pair.new) and self._names.takes(pair.old)
        return id(pair.new) in self._wanted or bool(is_known_by_old_name)

    def _is_affected(self, pair: ReleasePair) -> bool:
        old, new = pair
        if not new and isinstance(old, Unreadable):  # nobody knows which releases it stood for
            return self._full(defining_path(old.release)) in self._difference.tracked
        if not new:
            return self._is_removed(release_in(pair.latest))
        if not (isinstance(old, Release) and isinstance(new, Release)):
            return id(new) in self._affected or type(old) is not type(new) or is_mistake(new)
        if not has_same_inputs(old, new):
            return True
        reads_more = old.post_renderer or new.post_renderer or new.unresolved or self._mirror_changed
        is_known_whole = new.remote and not reads_more and all(given.flag != "--set-file" for given in new.values)
        return id(new) in self._affected and not is_known_whole

    def _is_removed(self, release: Release) -> bool:
        """It may also be missing because its file can no longer be read, or is no longer searched."""
        file = self._full(defining_path(release))
        if not release.origin:  # a chart that is still there may have been taken over by a deployer's file
            is_variant = release.variant and any(self._full(placed.file) == file for placed in self._placed)
            return bool(is_variant) or not (file.is_file() or (file / "Chart.yaml").exists())
        broken = (placed for placed in self._placed if isinstance(placed.found, Unreadable))
        unread = [placed.file for placed in broken if placed.found not in self._new.empty and file.exists()]
        unread += [entry.file for entry in self._new.passed_over if entry.deploys and not entry.release]
        is_named = (release.name, release.namespace) in [entry.release for entry in self._new.passed_over]
        is_searched = any(file.is_relative_to(self._full(place)) for place in self._new.searched)
        is_unread = is_named or file in map(self._full, unread)
        return not is_unread and (is_searched or file in self._difference.tracked)
