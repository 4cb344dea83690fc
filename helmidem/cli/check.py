"""`helmidem check`."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import click

from helmidem import files, reports
from helmidem.boundary import Boundary
from helmidem.cli import flags
from helmidem.cli.output import finish, helm_options, report_options
from helmidem.cli.progress import progress_bar
from helmidem.errors import HelmidemError
from helmidem.gate.run import run
from helmidem.model import FailOn, Report
from helmidem.reports import values_file


def _extra_reports(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = [(name, file) for name, _, file in (argument.partition("=") for argument in given)]
    if not all(name in reports.FORMATS and file for name, file in pairs):
        raise click.BadParameter(f"write FORMAT=FILE, with a format from {', '.join(reports.FORMATS)}")
    return pairs


@click.command()
@flags.release_flags
@flags.explore_flag
@click.option("--strict", is_flag=True, help="Exit with 2 if anything that may deploy a chart was passed over.")
@flags.untrusted_flag
@click.option("--no-fix", is_flag=True, help="Do not search for values.")
@click.option("--write-values", type=click.Path(dir_okay=False), help="Write the fix as a values file.")
@click.option("--force", is_flag=True, help="Let --write-values replace a file.")
@report_options
@click.option("--also", multiple=True, metavar="FORMAT=FILE", callback=_extra_reports, help="Write another report too.")
@flags.config_flags
@flags.baseline_flag
@click.option("--write-baseline", metavar="FILE", help="Put today's findings in this file.")
@flags.selection_flags
@flags.jobs_flag
@helm_options
def check(
    no_fix: bool,
    write_values: str | None,
    force: bool,
    format_name: str,
    output: str | None,
    fail_on: FailOn | None,
    color: str,
    also: list[tuple[str, str]],
    **shared: Any,
) -> None:
    """Check charts, archives, trees of charts or deployers' files (default: this folder).

    Exits with 0 if nothing is at or above --fail-on, 1 for findings, and 2 if something could not be checked.
    """
    if write_values and no_fix:
        raise click.UsageError("--write-values needs the search that --no-fix turns off")
    if write_values and not force and Path(write_values).is_file():
        raise HelmidemError(f"{write_values} exists; name another file, or pass --force to replace it")
    request = flags.request_of(shared)._replace(follow=not write_values)  # --write-values takes one release
    # A stranger can commit a link with the name of a file that the job writes.
    boundary = Boundary.around(request.paths, untrusted=shared["untrusted"])
    for file in (output, write_values, request.baseline, request.write_baseline, *(file for _, file in also)):
        if file:
            boundary.follow_named(file)

    def progress(count: int) -> AbstractContextManager[Callable[[], None]]:
        if write_values and count > 1:
            raise click.UsageError(f"--write-values takes one release, and these paths hold {count}")
        return progress_bar(count)

    report = run(request, flags.options_of(shared, fix=not no_fix), progress)
    fail_on = fail_on or request.config.fail_on or "error"
    if write_values:
        _write_values(report, write_values)
    for name, file in also:
        files.write(file, reports.render(report, name, fail_on=fail_on))
    finish(report, format_name, output, fail_on, color)


def _write_values(report: Report, path: str) -> None:
    if fixed := next((release for release in report.releases if release.fix), None):
        files.write(path, values_file.render(fixed))
    else:
        click.echo(f"helmidem: there are no values to suggest, so {path} was not written", err=True)
