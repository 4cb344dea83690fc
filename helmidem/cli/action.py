"""`python -m helmidem.cli.action`, which action.yml runs."""

import os
import sys

from helmidem.cli.action_run import perform
from helmidem.cli.ending import run_to_the_end
from helmidem.cli.output import log_to_stderr, print_report


def _perform() -> None:
    if os.environ.get("RUNNER_DEBUG") == "1":
        log_to_stderr()
    log, status = perform()
    print_report(log)
    sys.exit(status)


def _complain(reason: str) -> None:
    print(f"::error title=helmidem could not run::{reason}", flush=True)


if __name__ == "__main__":
    run_to_the_end(_perform, _complain, tell_of_signal=True)
