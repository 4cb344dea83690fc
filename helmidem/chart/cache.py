"""The charts that earlier runs pulled, kept in the user's cache folder.

An archive lies at `<hash of its address>/<hash of its bytes>/<its name>` and is put there by a rename. So runs at the
same time need no lock, and a damaged file is not taken for the chart.
"""

import hashlib
import json
import logging
import os
import re
import tempfile
from pathlib import Path

from helmidem.model.release import Remote
from helmidem.tools.install import cache_folder

log = logging.getLogger(__name__)

_EXACT_VERSION = re.compile(r"v?\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?")
_PINNED_REFERENCE = re.compile(rf"oci://.*(@sha256:\w+|:{_EXACT_VERSION.pattern})|.*-{_EXACT_VERSION.pattern}\.tgz")


def is_exact(remote: Remote) -> bool:
    """Whether the address names one version of a chart, and not a range or the newest."""
    return bool(_PINNED_REFERENCE.fullmatch(remote.reference) or _EXACT_VERSION.fullmatch(remote.version or ""))


def find(remote: Remote) -> Path | None:
    try:
        for archive in sorted(_folder_of(remote).glob("*/*")):
            if _hash(archive.read_bytes()) == archive.parent.name:
                return archive
    except OSError as error:
        log.debug("the chart cache cannot be read: %s", error)
    return None


def keep(remote: Remote, archive: Path) -> None:
    """Store a pulled archive. A cache that cannot be written costs a download next time, and nothing else."""
    folder, content = _folder_of(remote), archive.read_bytes()
    kept = folder / _hash(content) / archive.name
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the chart may be private
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            partial = Path(scratch, archive.name)
            partial.write_bytes(content)
            partial.replace(kept)
    except OSError as error:
        log.debug("the chart cache cannot be written: %s", error)


def _folder_of(remote: Remote) -> Path:
    cache = Path(os.environ.get("HELMIDEM_CHART_CACHE") or cache_folder() / "charts")
    return cache / _hash(json.dumps([remote.repo, remote.reference, remote.version]).encode())


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
