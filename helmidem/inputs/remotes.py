"""Charts that are not on disk."""

import re
from dataclasses import replace
from pathlib import Path

from helmidem.charts.fetch import Fetcher
from helmidem.charts.load import load
from helmidem.errors import HelmidemError
from helmidem.logins import without_login
from helmidem.model import Options, Release, Remote


def in_repository(url: str, name: str, version: str | None, plain_http: bool = False) -> Remote:
    """A chart in a chart repository, or in an OCI registry, whose URL deployers also write without a scheme."""
    if "://" in url and not url.startswith("oci://"):
        return Remote(name, url.rstrip("/"), version or None)
    return Remote(f"oci://{url.removeprefix('oci://').rstrip('/')}/{name}", None, version or None, plain_http)


def named(argument: str, options: Options, fetcher: Fetcher) -> Remote | None:
    """The remote chart that an argument names, as `helm template` would take it; None for a path."""
    if re.match(r"[a-z][\w+]*://", argument):
        return Remote(argument, None, options.version)
    if options.repo:
        return in_repository(options.repo, argument, options.version)
    found = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*", argument)
    if not found or Path(argument).exists():
        return None
    if found[1] in fetcher.repositories():
        return Remote(argument, None, options.version)
    if Path(found[1]).exists():
        return None
    raise HelmidemError(f"cannot read {argument}: no such file or folder, and `helm repo list` has no {found[1]}")


def release_of(remote: Remote, release: Release) -> Release:
    shown = f"{remote.repo}/{remote.reference}" if remote.repo else remote.reference
    return replace(release, chart=without_login(shown), remote=remote)


def files_of(remote: Remote, fetcher: Fetcher) -> dict[str, bytes]:
    return load(fetcher.pull(remote)).files
