"""What a run is asked, beyond how to check one release."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from helmidem.gate.config import Config
from helmidem.gate.shard import Shard
from helmidem.helm.head_start import HeadStart


class Request(NamedTuple):
    """Which releases to take, and what to hold their findings against."""

    config: Config
    paths: Sequence[str] = ()
    pre_commit: bool = False  # `paths` are then the files of a commit
    changed_since: str | None = None
    shard: Shard | None = None
    baseline: str | None = None
    write_baseline: str | None = None
    follow: bool = True  # also take the releases that a named chart renders
    find_helm: Callable[[], str] | None = None
    head_start: HeadStart | None = None
