"""For a run that only lists releases, and so downloads no chart."""

from pathlib import Path

from helmidem.charts.fetch import Fetcher
from helmidem.errors import HelmidemError
from helmidem.model import Remote


class NotDownloadedError(HelmidemError):
    """A chart was asked for that a check would pull. That is no fault of the release."""


class NoDownloads(Fetcher):
    """A fetcher of local charts alone."""

    def pull(self, remote: Remote) -> Path:
        raise NotDownloadedError("`list` downloads no chart")
