"""What a report says when a release could not be checked."""

import errno
import logging
import traceback

from helmidem.model.release import Release
from helmidem.support.errors import BUG, TOO_FEW_FILES, HelmidemError, ProgramError
from helmidem.support.logins import without_login
from helmidem.support.redact import redact

log = logging.getLogger(__name__)


def failure_of(release: Release, error: Exception) -> str:
    """The reason in words. An error that helmidem did not expect is a bug, and costs this release alone."""
    if isinstance(error, HelmidemError | OSError):
        return explain_failure(error, release)
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.debug("Traceback (most recent call last):\n%s%s: %s", frames, type(error).__name__, redact(str(error), release))
    return BUG.format(type(error).__name__)


def explain_failure(error: HelmidemError | OSError, release: Release) -> str:
    if isinstance(error, ProgramError):
        return redact(str(error), release)
    if isinstance(error, HelmidemError):
        return without_login(str(error))
    if error.errno == errno.EMFILE:
        return TOO_FEW_FILES
    return f"cannot write a temporary file: {error.strerror}; check TMPDIR and the space left there"
