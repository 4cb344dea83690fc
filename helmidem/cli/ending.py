"""However a program of ours ends, it says one thing, and exits with 1 only for findings."""

import errno
import logging
import signal
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import FrameType

from helmidem.support.errors import BUG, TOO_FEW_FILES, HelmidemError

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_to_the_end(program: Callable[[], None], complain: Callable[[str], None], *, tell_of_signal: bool) -> None:
    """Run the program. A signal unwinds it, so that it cleans up; `complain` is given any other reason to stop."""
    received: list[int] = []

    def interrupt(number: int, _: FrameType | None) -> None:
        for later in _INTERRUPTS:
            signal.signal(later, signal.SIG_IGN)  # a second signal must not cut the cleaning up short
        received.append(number)
        raise SystemExit(128 + number)

    for number in _INTERRUPTS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, interrupt)
    try:
        if not _has_working_directory():
            complain("the working directory has been deleted; change to another")
            sys.exit(2)
        program()
    except BaseException as error:
        if received:  # an import or a library may have made another error of the signal's
            if tell_of_signal:
                complain(f"interrupted by {signal.Signals(received[0]).name}")
            sys.exit(128 + received[0])
        if not isinstance(error, Exception):
            raise
        complain(_reason(error))
        sys.exit(2)


def _has_working_directory() -> bool:
    try:
        return bool(Path.cwd())
    except FileNotFoundError:
        return False


def _reason(error: Exception) -> str:
    if isinstance(error, HelmidemError):
        return str(error)
    if isinstance(error, OSError) and error.errno == errno.EMFILE:
        return TOO_FEW_FILES
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename!r}: {error.strerror}" if error.filename else error.strerror
    # Without its text, which may quote a value.
    frames = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger(__name__).debug("Traceback (most recent call last):\n%s%s", frames, type(error).__name__)
    return BUG.format(type(error).__name__)
