"""Telling, without a render, which releases may render Applications or HelmReleases of their own."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from helmidem.boundary import Boundary
from helmidem.charts.load import load
from helmidem.errors import HelmidemError
from helmidem.model import Release

# A chart of Applications may say nothing of them but in its templates, or get everything through its values.
_SIGNS = (b"repoURL", b"helm.toolkit.fluxcd.io/")
_APPLICATION = re.compile(rb"""kind["']?:\s*["']?Application""")


def may_be_parent(release: Release, boundary: Boundary) -> bool:
    """A wrong yes costs one render. After a wrong no, the check notes what it rendered."""
    try:
        return any(_has_sign(text) for text in _texts(release, boundary))
    except (HelmidemError, OSError):
        return False  # its check says why


def _has_sign(text: bytes) -> bool:
    return any(sign in text for sign in _SIGNS) or (b"argoproj.io/" in text and bool(_APPLICATION.search(text)))


def _texts(release: Release, boundary: Boundary) -> Iterator[bytes]:
    for given in release.values:
        yield given.content or given.argument.encode(errors="replace")
    if not release.path:
        return
    if Path(release.path).is_file():
        yield from load(boundary.follow(release.path)).files.values()
    for folder, subfolders, names in os.walk(release.path):
        subfolders[:] = [name for name in subfolders if name not in ("crds", "ci") and not name.startswith(".")]
        for file in (Path(folder, name) for name in names if name.endswith((".yaml", ".yml", ".tpl"))):
            if file.is_file():
                yield boundary.read(file)
