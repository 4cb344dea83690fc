"""The progress bar of a run over several releases."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def progress_bar(count: int) -> Iterator[Callable[[], None]]:
    """Yields what to call after each release. Only a terminal gets a bar."""
    if count < 2 or not sys.stderr.isatty():
        yield lambda: None
        return
    drawing = threading.Lock()
    with click.progressbar(length=count, label="Checking", file=sys.stderr, show_pos=True) as bar:

        def advance() -> None:
            with drawing:
                bar.update(1)

        yield advance
