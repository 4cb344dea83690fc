"""`helmidem fix`."""

import sys
from pathlib import Path
from typing import Any

import click

from helmidem import files
from helmidem.cli import flags
from helmidem.cli.output import helm_options, print_report
from helmidem.cli.progress import progress_bar
from helmidem.editing import plan as plans
from helmidem.editing.authored import plan_for_charts
from helmidem.editing.deployed import plan_for
from helmidem.errors import HelmidemError
from helmidem.gate.run import run_in, session_for
from helmidem.model import FailOn
from helmidem.model.edits import Plan
from helmidem.reports import edits as words
from helmidem.reports.carry_over_script import carry_over_script
from helmidem.reports.phrases import for_log


def _supply(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [argument.partition("=") for argument in given]
    if not all(path and value for path, _, value in pairs):
        raise click.BadParameter("write PATH=VALUE, with a value that is not empty")
    return {path: value for path, _, value in pairs}


@click.command()
@flags.release_flags
@flags.explore_flag
@click.option("--write", is_flag=True, help="Make the edits. Without it, stdout is the diff alone.")
@click.option("--templates", is_flag=True, help="Edit the chart, not its values.")
@click.option("--supply", multiple=True, metavar="PATH=VALUE", callback=_supply, help="Yours, for a placeholder.")
@click.option("--script", type=click.Path(dir_okay=False), help="Write the script that keeps installed secrets.")
@click.option("--rehearse", is_flag=True, help="First try it all on a throwaway API server.")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
@click.option("--fail-on", type=click.Choice(["error", "warning", "never"]), help="For what is left. Default: error.")
@flags.config_flags
@flags.baseline_flag
@flags.selection_flags
@flags.jobs_flag
@helm_options
def fix(
    write: bool,
    templates: bool,
    supply: dict[str, str],
    script: str | None,
    rehearse: bool,
    format_name: str,
    fail_on: FailOn | None,
    **shared: Any,
) -> None:
    """Check, and show the fixes as a diff of your own files.

    Exits with 0 if nothing is left to fix, 1 if something is (a diff that was not written included), and 2 if
    something could not be checked.
    """
    if templates and (supply or script):
        raise click.UsageError("--supply and --script are for an edit of values, and --templates edits the chart")
    if script and Path(script).is_file() and files.read(script)[:2] not in (b"#!", b""):
        raise HelmidemError(f"{script} exists and is not a script; name another file for --script")
    request = flags.request_of(shared)
    with session_for(request, flags.options_of(shared, fix=not templates)) as session:
        checked = run_in(session, request, progress_bar)
        if templates:
            plan = plan_for_charts(checked, session, request, rehearse=rehearse)
        else:
            plan = plan_for(checked, session, request, supply, rehearse=rehearse)
    fail_on = fail_on or request.config.fail_on or "error"
    written = write and not plan.has_failed_rehearsal
    script = _write_script(plan, script)  # first: once the files are edited, no run can make it any more
    if written:
        plans.write(plan)
    if format_name == "json":
        print_report(words.as_json(plan, written=written))
    else:
        if not write:
            _print_diff(plan)
        click.echo(for_log(words.as_text(plan, written=written, script=script)), err=True)
    sys.exit(plans.exit_status(plan, fail_on, written=written))


def _write_script(plan: Plan, file: str | None) -> str | None:
    """The file, if it was written. With no fix, the script of an earlier run stays as it is."""
    if not (file and plan.fixes_to_deploy) or plan.has_failed_rehearsal:
        return None
    files.write(file, carry_over_script(plan.fixes_to_deploy), executable=True)
    return file


def _print_diff(plan: Plan) -> None:
    print_report(plans.diff(plan))
    if (folder := plans.folder_of_diff(plan)) != Path.cwd():
        click.echo(for_log(f"note: the diff's paths lead from {folder}; run `git apply` there"), err=True)
