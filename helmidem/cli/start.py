"""The program's start and end. What it imports delays the first render, so that is little."""

import gc
import signal
import sys
from types import FrameType

from helmidem.helm.head_start import head_start

_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _interrupt(number: int, _: FrameType | None) -> None:
    for each in _INTERRUPTS:
        signal.signal(each, signal.SIG_IGN)  # a second signal must not cut the cleaning up short
    raise SystemExit(128 + number)


def main() -> None:
    gc.set_threshold(100_000)  # modules and parsed YAML are many small objects and little garbage
    for number in _INTERRUPTS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        with head_start(sys.argv[1:]) as started:
            from helmidem.cli.commands import run

            run(started)
    finally:
        gc.freeze()  # spares a last collection on the way out
