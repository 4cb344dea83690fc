"""The resources of one run."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.fetch import Fetcher
from helmidem.model.options import Options
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError
from helmidem.tools.helm import Helm
from helmidem.tools.install import find_helm
from helmidem.tools.process import Runner


class Session(NamedTuple):
    """What the releases of a run share: its options, Helm, the charts pulled so far, and what may be read."""

    options: Options
    helm: Helm
    fetcher: Fetcher
    boundary: Boundary
    revisions: Path  # the store for `git.at_revision`


@contextmanager
def open_session(
    options: Options,
    *,
    boundary: Boundary | None = None,
    locate_helm: Callable[[], str] | None = None,
) -> Iterator[Session]:
    """A session until the block ends. Then nothing of it is left running or on disk."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with _scratch_folder() as scratch, Runner(options.jobs or cores, options.timeout) as runner:
        locate = locate_helm or partial(find_helm, options.helm)
        helm = Helm(locate, runner, scratch, keep_in=_folder_to_keep(options.keep))
        boundary = boundary or Boundary.around(trust=options.trust, untrusted=options.untrusted)
        boundary = boundary.with_root(scratch)
        yield Session(
            options, helm, Fetcher(helm, boundary, options.mirrors), boundary, scratch.resolve() / "revisions"
        )


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    try:
        scratch = Path(tempfile.mkdtemp(prefix="helmidem-"))
    except OSError as error:
        raise HelmidemError(f"cannot make a temporary folder: {error.strerror}; check TMPDIR") from None
    try:
        yield scratch
    finally:
        # Renamed first, so that a thread that has not yet noticed the end can write nothing more into it.
        shutil.rmtree(scratch.rename(f"{scratch}.done"), ignore_errors=True)


def _folder_to_keep(name: str | None) -> Path | None:
    if name is None:
        return None
    try:
        Path(name).mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HelmidemError(f"--keep: cannot make the folder {name}: {error.strerror}") from None
    return Path(name).absolute()
