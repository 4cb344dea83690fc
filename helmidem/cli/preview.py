"""`helmidem preview`."""

from typing import Any

import click

from helmidem.ci import read_files
from helmidem.cli import flags
from helmidem.cli.help import GroupedFlags
from helmidem.cli.output import claim, finish, progress_bar
from helmidem.preview import run
from helmidem.reports.render import PREVIEW_FORMATS


@click.command(cls=GroupedFlags)
@flags.release_flags
@click.option("--since", required=True, metavar="REF", help="The git branch, tag or commit that the cluster runs.")
@flags.trust_flags
@flags.report_flags(PREVIEW_FORMATS)
@flags.also_flag(PREVIEW_FORMATS)
@flags.config_flags
@flags.baseline_flag
@flags.name_flags
@flags.shard_flag
@flags.jobs_flag
@flags.helm_flags
def preview(since: str, **shared: Any) -> None:
    """Show what deploying the working tree does to a cluster that runs REF.

    \b
    Examples:
      helmidem preview --since origin/main
      helmidem preview charts/shop -f prod.yaml --since v1.4.0 --format markdown

    Exits with 1 if the change loses a credential or data, is refused, or brings a new finding of `check`, and with 2
    if something could not be compared.
    """
    request = flags.request_of(shared)
    options = flags.options_of(shared, fix=False)
    claim(shared, read_files.named_in(request, options))
    finish(run.preview(request, options, since, progress_bar), shared, request.config.fail_on)
