"""What a run is asked, beyond how to check one release."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from helmidem.ci.config import Config
from helmidem.model.release import ToCheck, release_in
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError


class Shard(NamedTuple):
    """Share `number` of `total`."""

    number: int
    total: int

    @classmethod
    def parse(cls, text: str) -> "Shard":
        found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
        if not found or not 1 <= int(found[1]) <= int(found[2]):
            raise HelmidemError(f"the shard must be I/N with I from 1 to N, such as 2/4, not {text!r}")
        return cls(int(found[1]), int(found[2]))

    def of(self, releases: Sequence[ToCheck]) -> list[ToCheck]:
        """This shard's releases.

        A chart's variants stay together, so that an ignore which none of them needs is seen.
        """
        groups = sorted({_group(release) for release in releases})
        mine = set(groups[self.number - 1 :: self.total])
        return [release for release in releases if _group(release) in mine]


def _group(found: ToCheck) -> tuple[str, ...]:
    release = release_in(found)
    return (release.origin.file, release.namespace, release.name) if release.origin else (release.chart,)


class Request(NamedTuple):
    """Which releases to take, and what to hold their findings against."""

    config: Config
    paths: Sequence[str] = ()
    pre_commit: bool = False  # `paths` are then the files of a commit
    changed_since: str | None = None
    shard: Shard | None = None
    only: Sequence[str] = ()  # globs for NAME or NAMESPACE/NAME, as in `skip`
    skip: Sequence[str] = ()
    baseline: str | None = None
    write_baseline: str | None = None
    follow: bool = True  # also take the releases that a named chart renders
    find_helm: Callable[[], str] | None = None

    def boundary(self, *, trust: bool, untrusted: bool) -> Boundary:
        """What the run may read and run. The files of a commit are not paths that the user chose."""
        named = () if self.pre_commit else self.paths
        boundary = Boundary.around(named, trust=trust, untrusted=untrusted, exclude=self.config.exclude)
        is_project = self.config.file and self.config.folder == Path()  # without git, that marks its top
        return boundary.with_root(Path()) if is_project else boundary
