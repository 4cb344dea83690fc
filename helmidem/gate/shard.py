"""`--shard I/N`: one machine's share of a fleet."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helmidem.errors import HelmidemError
from helmidem.model.release import ToCheck, release_in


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
        """Dealt in turn. A chart's variants stay together, so that an ignore which none of them needs is seen."""
        groups = sorted({_group(release) for release in releases})
        mine = set(groups[self.number - 1 :: self.total])
        return [release for release in releases if _group(release) in mine]


def _group(found: ToCheck) -> tuple[str, ...]:
    release = release_in(found)
    return (release.origin.file, release.namespace, release.name) if release.origin else (release.chart,)
