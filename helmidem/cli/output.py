"""Where a command's report, log and progress go."""

import logging
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NoReturn

import click

from helmidem.ci import read_files
from helmidem.cli.invocation import current_invocation
from helmidem.model.options import FailOn
from helmidem.model.release import Release
from helmidem.model.report import Report
from helmidem.reports import report_file
from helmidem.reports.phrases import for_log
from helmidem.reports.render import render_report
from helmidem.support.errors import HelmidemError
from helmidem.support.files import PathLike
from helmidem.support.logins import without_login
from helmidem.support.writing import Output, require_apart


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormatter("helmidem: %(message)s"))
    logger = logging.getLogger("helmidem")
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)


class _LogFormatter(logging.Formatter):
    """Keeps a chart's text from steering a terminal or a CI runner."""

    def format(self, record: logging.LogRecord) -> str:
        return for_log(without_login(super().format(record)))


@contextmanager
def progress_bar(count: int) -> Iterator[Callable[[], None]]:
    """Yields what to call after each release. Only a terminal gets a bar."""
    drawing = threading.Lock()
    is_hidden = count < 2 or not sys.stderr.isatty()
    with click.progressbar(length=count, label="Checking", file=sys.stderr, show_pos=True, hidden=is_hidden) as bar:

        def advance() -> None:
            with drawing:
                bar.update(1)

        yield advance


def claim(flags: Mapping[str, Any], inputs: Sequence[PathLike] = (), others: Sequence[Output] = ()) -> None:
    """Before the work starts, refuse outputs that would replace a user's file, one of `inputs`, or each other."""
    files = [flags["output"], *(file for _, file in flags.get("also", ()))]
    outputs = [*(report_file.output_at(file) for file in files if file and file != "-"), *others]
    require_apart(outputs)
    for output in outputs:
        output.require_free(inputs)


def deliver(text: str, format_name: str, output: str | None, releases: Iterable[Release]) -> None:
    """Print a rendered report on these releases, or write it to the file `output`."""
    if output and output != "-":
        report_file.write(output, text, format_name, read_files.read_for(releases))
    else:
        print_report(text)


def finish(report: Report, flags: Mapping[str, Any], configured_fail_on: FailOn | None = None) -> NoReturn:
    """Deliver the reports that `report_flags` ask for, and exit with the report's status."""
    report = replace(report, invocation=current_invocation())
    releases = [checked.release for checked in report.releases]
    fail_on = flags["fail_on"] or configured_fail_on or "error"
    for name, file in flags.get("also", ()):
        deliver(render_report(report, name, fail_on=fail_on), name, file, releases)
    to_terminal = not flags["output"] and sys.stdout is not None and sys.stdout.isatty()
    color = flags["color"] == "always" or (flags["color"] == "auto" and to_terminal and not os.environ.get("NO_COLOR"))
    width = shutil.get_terminal_size().columns if to_terminal else None
    text = render_report(report, flags["format"], color=color, fail_on=fail_on, width=width)
    deliver(text, flags["format"], flags["output"], releases)
    sys.exit(report.exit_status(fail_on))


def print_report(text: str | bytes) -> None:
    if sys.stdout is None:
        raise HelmidemError("cannot write the report: standard output is closed")
    try:
        sys.stdout.buffer.write(text.encode(errors="replace") if isinstance(text, str) else text)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again at exit
        if not isinstance(error, BrokenPipeError):  # the reader has seen all that it wants
            raise HelmidemError(f"cannot write the report: {error.strerror}") from None
