"""The program's start. What it imports delays the first render, so that is little."""

import contextlib
import gc
import os
import sys

from helmidem.cli.ending import run_to_the_end


def main() -> None:
    gc.set_threshold(100_000)  # modules and parsed YAML are many small objects and little garbage
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115 (it was closed, and stays open now)
    try:
        run_to_the_end(_run_command, _complain, tell_of_signal=sys.stderr.isatty())
    finally:
        gc.freeze()  # spares a last collection on the way out


def _run_command() -> None:
    from helmidem.helm.head_start import head_start

    with head_start(sys.argv[1:]) as started:
        from helmidem.cli.commands import run

        run(started)


def _complain(reason: str) -> None:
    with contextlib.suppress(OSError):
        print(f"error: {reason}", file=sys.stderr, flush=True)
