"""Tells, without a render, which releases may render Applications or HelmReleases of their own."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from helmidem.chart.load import load
from helmidem.model.release import Release
from helmidem.support.boundary import Boundary

# A chart of Applications may say nothing of them but in its templates, or get everything through its values.
_SIGNS = (b"repoURL", b"helm.toolkit.fluxcd.io/")
_APPLICATION = re.compile(rb"""kind["']?:\s*["']?Application""")


def may_be_parent(release: Release, boundary: Boundary) -> bool:
    """Guess whether a release renders others.

    A wrong yes costs one render; after a wrong no, the check notes what it rendered.
    """
    return mentions(release, _has_sign, boundary)


def mentions(release: Release, has_sign: Callable[[bytes], object], boundary: Boundary) -> bool:
    """Tell whether a release's values, or the files of its chart if that is on disk, hold a sign."""
    try:
        return any(map(has_sign, _texts(release, boundary)))
    except Exception:
        return False  # its check says why


def _has_sign(text: bytes) -> bool:
    return any(sign in text for sign in _SIGNS) or (b"argoproj.io/" in text and bool(_APPLICATION.search(text)))


def _texts(release: Release, boundary: Boundary) -> Iterator[bytes]:
    for given in release.values:
        yield given.content or given.argument.encode(errors="replace")
    if not release.path:
        return
    if boundary.follow(release.path).is_file():
        yield from load(Path(release.path)).files.values()
    else:
        yield from _texts_under(release.path, boundary)


def _texts_under(folder: str, boundary: Boundary) -> Iterator[bytes]:
    """Yield the text of each template and YAML file in a chart's folder."""
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in ("crds", "ci") and not entry.name.startswith("."):
                yield from _texts_under(entry.path, boundary)
        elif entry.name.endswith((".yaml", ".yml", ".tpl")) and entry.is_file() and boundary.admits(entry.path):
            with open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123
                yield file.read()
