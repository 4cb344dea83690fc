"""`helmidem check`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import click

from helmidem.ci import read_files
from helmidem.ci.run import run
from helmidem.cli import flags
from helmidem.cli.help import GroupedFlags
from helmidem.cli.output import claim, finish, progress_bar
from helmidem.model.report import Report
from helmidem.reports import values_file
from helmidem.reports.render import FORMATS
from helmidem.support.writing import Output

_MAY_HOLD_VALUES = "may hold your values; name another file, or pass --force to replace it"


@click.command(cls=GroupedFlags)
@flags.release_flags
@flags.explore_flag
@click.option(
    "--strict",
    is_flag=True,
    help="Also exit with 2 for an unchecked file that might deploy a chart, and for calls that --explore missed.",
)
@flags.trust_flags
@flags.no_fix_flag
@flags.details_flag
@click.option("--write-values", type=click.Path(dir_okay=False), help="Write the fix as a values file.")
@click.option("--force", is_flag=True, help="Let --write-values replace a file.")
@flags.report_flags(FORMATS)
@flags.also_flag(FORMATS)
@flags.config_flags
@flags.baseline_flag
@click.option("--write-baseline", metavar="FILE", help="Record today's findings and gaps, so that only new ones fail.")
@flags.selection_flags
@flags.jobs_flag
@flags.helm_flags
def check(no_fix: bool, write_values: str | None, force: bool, **shared: Any) -> None:
    """Find what changes when a release is deployed again unedited, and the values that stop it.

    \b
    Examples:
      helmidem check ./chart -f values.yaml
      helmidem check clusters/prod --changed-since main

    PATH is a chart, an archive, an oci:// reference, a file of Argo CD, Flux or another deployer, or a folder that
    holds any of them. Default: this folder.

    Exits with 0 if nothing is at or above --fail-on, 1 for findings, and 2 if something could not be checked.
    """
    if write_values and no_fix:
        raise click.UsageError("--write-values needs the search that --no-fix turns off")
    request = flags.request_of(shared)._replace(follow=not write_values)  # --write-values takes one release
    options = flags.options_of(shared, fix=not no_fix)
    # The user fills a values file in, so even one that helmidem wrote is theirs.
    values_output = Output(write_values, lambda _: force, _MAY_HOLD_VALUES) if write_values else None
    # The run reads the baseline that it renews, and refuses a file that is none.
    baseline = Output(request.write_baseline, lambda _: True, "") if request.write_baseline else None
    claim(shared, read_files.named_in(request, options), list(filter(None, [values_output, baseline])))

    def progress(count: int) -> AbstractContextManager[Callable[[], None]]:
        if write_values and count > 1:
            raise click.UsageError(f"--write-values takes one release, and these paths hold {count}")
        return progress_bar(count)

    report = run(request, options, progress)
    if values_output:
        _write_values(report, values_output)
    finish(report, shared, request.config.fail_on)


def _write_values(report: Report, output: Output) -> None:
    if fixed := next((release for release in report.releases if release.fix), None):
        output.write(values_file.render(fixed), read_files.read_for([fixed.release]))
    else:
        click.echo(f"helmidem: there are no values to suggest, so {output.path} was not written", err=True)
