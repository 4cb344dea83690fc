"""The flags that every reporting command has, and what they do."""

import logging
import os
import shutil
import sys
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import click

from helmidem import files, limits, reports
from helmidem.errors import HelmidemError
from helmidem.logins import without_login
from helmidem.model import FailOn, Report
from helmidem.reports.phrases import for_log

Command = TypeVar("Command", bound=Callable[..., Any])


def report_options(command: Command) -> Command:
    for option in reversed(
        (
            click.option("--format", "format_name", type=click.Choice(reports.FORMATS), default="text"),
            click.option("-o", "--output", metavar="FILE", help="Write the report here, not to stdout."),
            click.option("--fail-on", type=click.Choice(["error", "warning", "never"]), help="Default: error."),
            click.option("--color", type=click.Choice(["auto", "always", "never"]), default="auto"),
        )
    ):
        command = option(command)
    return command


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_LogFormatter("helmidem: %(message)s"))
    logger = logging.getLogger("helmidem")
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)


def _log_if_verbose(_: click.Context, __: click.Parameter, verbose: bool) -> None:
    if verbose:
        log_to_stderr()


class _LogFormatter(logging.Formatter):
    """Keeps a chart's text from steering a terminal or a CI runner."""

    def format(self, record: logging.LogRecord) -> str:
        return for_log(without_login(super().format(record)))


def _warn_of_kept_values(_: click.Context, __: click.Parameter, folder: str | None) -> str | None:
    if folder is not None:
        click.echo(f"helmidem: the charts kept in {for_log(folder)} come with your values, secrets included", err=True)
    return folder


def helm_options(command: Command) -> Command:
    """The flags of every command that renders."""
    command = click.option(
        "-v",
        "--verbose",
        is_flag=True,
        expose_value=False,
        callback=_log_if_verbose,
        help="Log each run of Helm, and each rejected fix, on stderr.",
    )(command)
    command = click.option(
        "--keep", metavar="DIR", callback=_warn_of_kept_values, help="Keep the instrumented charts, with your values."
    )(command)
    command = click.option("--skip-schema-validation", is_flag=True, help="As in Helm.")(command)
    command = click.option(
        "--timeout",
        type=click.FloatRange(min=0, max=86400, min_open=True),
        default=limits.RENDER_SECONDS,
        metavar="SECONDS",
        help=f"For each run of Helm. Default: {limits.RENDER_SECONDS:g}.",
    )(command)
    return click.option("--helm", metavar="PATH", help="Default: HELM_BIN, PATH, then a copy of its own.")(command)


def finish(report: Report, format_name: str, output: str | None, fail_on: FailOn | None, color: str) -> NoReturn:
    """Deliver the report and exit with its status."""
    to_terminal = not output and sys.stdout is not None and sys.stdout.isatty()
    colored = color == "always" or (color == "auto" and to_terminal and not os.environ.get("NO_COLOR"))
    width = shutil.get_terminal_size().columns if to_terminal else None
    text = reports.render(report, format_name, color=colored, fail_on=fail_on or "error", width=width)
    if output and output != "-":
        files.write(output, text)
    else:
        print_report(text)
    sys.exit(report.exit_status(fail_on or "error"))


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
