"""Telling, without a render, which releases may render Applications or HelmReleases of their own."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from helmidem.boundary import Boundary
from helmidem.charts.load import load
from helmidem.model import Release

# A chart of Applications may say nothing of them but in its templates, or get everything through its values.
_SIGNS = (b"repoURL", b"helm.toolkit.fluxcd.io/")
_APPLICATION = re.compile(rb"""kind["']?:\s*["']?Application""")


def may_be_parent(release: Release, boundary: Boundary) -> bool:
    """A wrong yes costs one render. After a wrong no, the check notes what it rendered."""
    try:
        return any(_has_sign(text) for text in _texts(release, boundary))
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
    """Every stable chart pays for this, so it keeps to plain system calls."""
    with os.scandir(folder) as listing:
        entries = list(listing)
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if entry.name not in ("crds", "ci") and not entry.name.startswith("."):
                yield from _texts_under(entry.path, boundary)
        elif entry.name.endswith((".yaml", ".yml", ".tpl")) and entry.is_file() and boundary.admits(entry.path):
            with open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123
                yield file.read()
