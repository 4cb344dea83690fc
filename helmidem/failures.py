"""What a report says when a release could not be checked."""

import logging
import traceback

from helmidem.errors import HelmidemError
from helmidem.model import Release
from helmidem.redact import explain_failure, redact

log = logging.getLogger(__name__)


def failure_of(release: Release, error: Exception) -> str:
    """The reason in words. An error that helmidem did not expect is a bug, and costs this release alone."""
    if isinstance(error, HelmidemError | OSError):
        return explain_failure(error, release)
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.debug("Traceback (most recent call last):\n%s%s: %s", frames, type(error).__name__, redact(str(error), release))
    return f"this is a bug in helmidem ({type(error).__name__}). Please report it, with the traceback that -v prints"
