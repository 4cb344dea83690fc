"""The `helmidem` program and its commands."""

import contextlib
import os
import sys
from pathlib import Path

import click

from helmidem import __version__
from helmidem.cli.ending import run_to_the_end
from helmidem.cli.help import GroupedCommands
from helmidem.reports.phrases import for_log
from helmidem.support.errors import HelmidemError
from helmidem.support.logins import without_login


@click.group(cls=GroupedCommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="helmidem")
def helmidem() -> None:
    """Find what a Helm chart changes on every render, name the line, and prove a fix.

    \b
    Examples:
      helmidem check ./chart -f values.yaml
      helmidem fix clusters/prod --write

    `helmidem COMMAND --help` lists a command's flags.
    """


def main() -> None:
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115 (it was closed, and stays open now)
    run_to_the_end(_run_command, _complain, tell_of_signal=sys.stderr.isatty())


def _run_command() -> None:
    try:
        helmidem(prog_name=os.environ.get("HELMIDEM_PROGRAM_NAME", "helmidem"))
    except HelmidemError as error:
        _complain(for_log(without_login(str(error))))
        sys.exit(2)


def _complain(reason: str) -> None:
    with contextlib.suppress(OSError):
        print(f"error: {reason}", file=sys.stderr, flush=True)
