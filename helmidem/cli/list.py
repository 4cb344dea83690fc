"""`helmidem list`."""

import sys
from typing import Any

import click

from helmidem import files
from helmidem.cli import flags
from helmidem.cli.output import helm_options
from helmidem.gate.run import session_for
from helmidem.gate.selection import is_mistake, select
from helmidem.inputs.no_downloads import NoDownloads
from helmidem.reports import listing

_FORMATS = {"text": listing.as_text, "json": listing.as_json}


@click.command("list")
@flags.release_flags
@click.option("--strict", is_flag=True, help="Exit with 2 if anything that may deploy a chart is passed over.")
@flags.untrusted_flag
@click.option("--format", "format_name", type=click.Choice(list(_FORMATS)), default="text", show_default=True)
@click.option("-o", "--output", type=click.Path(dir_okay=False), help="Write the list to this file.")
@flags.config_flags
@flags.selection_flags
@helm_options
def list_releases(format_name: str, output: str | None, **shared: Any) -> None:
    """List the releases that `check` would take, and what it would pass over. No chart is downloaded.

    Exits with 2 if a path leads to nothing at all.
    """
    request = flags.request_of(shared)
    with session_for(request, flags.options_of(shared, fix=False)) as session:
        selection = select(request, session._replace(fetcher=NoDownloads(session.helm)))
    passed_over = selection.passed_over
    releases = [found for found in selection.chosen if not (passed_over and found in selection.empty)]
    text = _FORMATS[format_name](releases, passed_over, selection.notes)
    if output:
        files.write(output, text)
    else:
        click.echo(text, nl=False)
    if any(map(is_mistake, releases)) or (session.options.strict and passed_over):
        sys.exit(2)
