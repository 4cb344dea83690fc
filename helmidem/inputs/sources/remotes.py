"""Names the charts that are in a chart repository or a registry."""

import re
from dataclasses import replace
from pathlib import Path

from helmidem.chart.fetch import Fetcher
from helmidem.chart.load import load
from helmidem.model.options import Options
from helmidem.model.release import Release, Remote
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login

WITH_PRERELEASES = ">0.0.0-0"  # the range of versions that Helm's --devel stands for


class NotDownloadedError(HelmidemError):
    """A chart was asked for that a check would pull. That is no fault of the release."""


class NoDownloads(Fetcher):
    """A fetcher of local charts alone."""

    def pull(self, remote: Remote) -> Path:
        raise NotDownloadedError("`list` downloads no chart")


def in_repository(url: str, name: str, version: str | None, plain_http: bool = False) -> Remote:
    """Return a chart in a chart repository, or in an OCI registry, whose URL deployers also write without a scheme."""
    if "://" in url and not url.startswith("oci://"):
        return Remote(name, url.rstrip("/"), version or None)
    return Remote(f"oci://{url.removeprefix('oci://').rstrip('/')}/{name}", None, version or None, plain_http)


def named(argument: str, options: Options, fetcher: Fetcher) -> Remote | None:
    """Return the remote chart that an argument names, as `helm template` would take it; None for a path."""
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
