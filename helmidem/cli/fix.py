"""`helmidem fix`."""

import sys
from pathlib import Path
from typing import Any

import click

from helmidem.apply.authored import plan_for_charts
from helmidem.apply.deployed import plan_for
from helmidem.apply.diff import diff_of_plan
from helmidem.apply.exit_status import exit_status
from helmidem.apply.keep_scripts import write_scripts
from helmidem.ci.run import run_in, session_for
from helmidem.cli import flags
from helmidem.cli.help import GroupedFlags
from helmidem.cli.output import print_report, progress_bar
from helmidem.model.edits import FixRequest, Plan
from helmidem.reports import edits as words
from helmidem.reports.phrases import for_log
from helmidem.support import files
from helmidem.support.writing import edit_files


def _supply(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = [argument.partition("=") for argument in given]
    if not all(path and value for path, _, value in pairs):
        raise click.BadParameter("write PATH=VALUE, with a value that is not empty")
    return {path: value for path, _, value in pairs}


@click.command(cls=GroupedFlags)
@flags.release_flags
@flags.explore_flag
@click.option("--write", is_flag=True, help="Edit the files. Without it, the diff is only printed.")
@click.option("--secrets-ready", is_flag=True, help="Confirm that you ran the script, or that nothing is installed.")
@click.option("--templates", is_flag=True, help="Edit the chart's templates, not your values.")
@click.option(
    "--supply",
    multiple=True,
    metavar="PATH=VALUE",
    callback=_supply,
    help="Give your own value for a placeholder, such as an issuer's name.",
)
@click.option("--script", type=click.Path(dir_okay=False), help="Where to write the script that copies the passwords.")
@click.option("--rehearse", is_flag=True, help="First try the script and the upgrade on a temporary API server.")
@flags.format_flag(["text", "json"])
@flags.fail_on_flag
@flags.trust_flags
@flags.config_flags
@flags.baseline_flag
@flags.selection_flags
@flags.jobs_flag
@flags.helm_flags
@files.watching()
def fix(
    write: bool,
    secrets_ready: bool,
    templates: bool,
    supply: dict[str, str],
    script: str | None,
    rehearse: bool,
    **shared: Any,
) -> None:
    """Show the fixes as a diff of your own files, or make them with --write.

    \b
    Examples:
      helmidem fix apps/web.yaml
      helmidem fix ./chart -f values.yaml --release web -n shop --write

    If a fix replaces a password or key that the chart has generated, --write first writes a script that copies the
    installed one, and edits nothing. Run the script, then pass --secrets-ready too.

    Exits with 0 if nothing is left to fix, 1 if something is (a diff that was not written included), and 2 if
    something could not be checked.
    """
    if templates and (supply or script):
        raise click.UsageError("--supply and --script are for an edit of values, and --templates edits the chart")
    asked = FixRequest(write, secrets_ready, rehearse, script, supply)
    request = flags.request_of(shared)
    with session_for(request, flags.options_of({**shared, "details": True}, fix=not templates)) as session:
        checked = run_in(session, request, progress_bar)
        if templates:
            plan = plan_for_charts(checked, session, request, rehearse=rehearse)
        else:
            plan = plan_for(checked, session, request, asked)
    fail_on = shared["fail_on"] or request.config.fail_on or "error"
    written = write and not plan.has_failed_rehearsal and (secrets_ready or not plan.hands_over)
    # The scripts come first: once the files are edited, no run can make them again.
    scripts = write_scripts(plan, asked, session.boundary)
    if written:
        edit_files(plan.files)
    done = words.Done(written, scripts, awaits_secrets=write and plan.hands_over and not secrets_ready)
    if shared["format"] == "json":
        print_report(words.as_json(plan, done))
    else:
        if not write:
            _print_diff(plan, supply)
        click.echo(for_log(words.as_text(plan, done)), err=True)
    sys.exit(exit_status(plan, fail_on, written=written))


def _print_diff(plan: Plan, supply: dict[str, str]) -> None:
    text, folder = diff_of_plan(plan, supply.values())
    print_report(text)
    if folder is None:
        click.echo("note: a patch would hold a secret, so this diff is only for reading; pass --write", err=True)
    elif folder != Path.cwd():
        click.echo(for_log(f"note: the diff's paths lead from {folder}; run `git apply` there"), err=True)
