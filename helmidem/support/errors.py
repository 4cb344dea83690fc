"""Failures that the user can act on. Their text is shown as it is, with no traceback."""

BUG = "this is a bug in helmidem ({}). Please report it, with the traceback that -v prints"
TOO_FEW_FILES = "too many open files; raise the limit with `ulimit -n`, or lower --jobs"


class HelmidemError(Exception):
    """Something could not be checked; the message says what, where, and what to try."""


class ProgramError(HelmidemError):
    """Helm or another program ran and refused; the message is its own reason."""


class LimitError(HelmidemError):
    """The input is past one of the limits in `helmidem.limits`."""


class RefusedError(HelmidemError):
    """A file names something that the run's `Boundary` does not let it read or run."""


class MissingRevisionError(HelmidemError):
    """A git tag or commit is asked for that the clone does not have."""


class PullError(HelmidemError):
    """A chart could not be downloaded. That may pass, so it is never recorded in a baseline."""


class Stopped(BaseException):
    """The run was interrupted. Not an `Exception`, so that no handler mistakes it for a chart's fault."""
