"""`helmidem list`."""

import sys
from typing import Any

import click

from helmidem.ci import read_files
from helmidem.ci.run import session_for
from helmidem.ci.selection import is_mistake, select
from helmidem.cli import flags
from helmidem.cli.help import GroupedFlags
from helmidem.cli.output import claim, deliver
from helmidem.inputs.sources.remotes import NoDownloads
from helmidem.model.release import release_in
from helmidem.reports.formats import listing

_FORMATS = {"text": listing.as_text, "json": listing.as_json}


@click.command("list", cls=GroupedFlags)
@flags.release_flags
@click.option("--strict", is_flag=True, help="Exit with 2 if anything that might deploy a chart would not be checked.")
@flags.trust_flags
@flags.format_flag(list(_FORMATS))
@flags.output_flag
@flags.config_flags
@flags.selection_flags
@flags.helm_flags
def list_releases(**shared: Any) -> None:
    """List the releases that `check` would take, and what it would not check.

    \b
    Examples:
      helmidem list
      helmidem list clusters/prod --format json

    No chart is downloaded. Exits with 2 if a path leads to nothing at all.
    """
    request = flags.request_of(shared)
    options = flags.options_of(shared, fix=False)
    claim(shared, read_files.named_in(request, options))
    with session_for(request, options) as session:
        selection = select(request, session._replace(fetcher=NoDownloads(session.helm)))
    passed_over = selection.passed_over
    releases = [found for found in selection.chosen if not (passed_over and found in selection.empty)]
    text = _FORMATS[shared["format"]](releases, passed_over, selection.notes)
    deliver(text, shared["format"], shared["output"], map(release_in, releases))
    is_strict = options.strict or request.config.strict
    if any(map(is_mistake, releases)) or (is_strict and not all(entry.accepted for entry in passed_over)):
        sys.exit(2)
