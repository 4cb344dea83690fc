"""The commands of the `helmidem` program."""

import os
import sys
from importlib import import_module

import click

from helmidem import __version__
from helmidem.errors import HelmidemError
from helmidem.helm.head_start import HeadStart
from helmidem.logins import without_login
from helmidem.reports.phrases import for_log

# Each has a module of its name, and this function in it.
COMMANDS = {
    "check": "check",
    "fix": "fix",
    "list": "list_releases",
    "live": "live",
    "diff": "diff",
    "explain": "explain",
}


class _Commands(click.Group):
    """Imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        function = COMMANDS.get(cmd_name)
        return getattr(import_module(f"helmidem.cli.{cmd_name}"), function) if function else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="helmidem")
def helmidem() -> None:
    """Find what a Helm chart changes on every render, name the line, and prove a fix."""


def run(head_start: HeadStart) -> None:
    try:
        helmidem(prog_name=os.environ.get("HELMIDEM_PROGRAM_NAME", "helmidem"), obj=head_start)
    except HelmidemError as error:
        click.echo(f"error: {for_log(without_login(str(error)))}", err=True)
        sys.exit(2)
