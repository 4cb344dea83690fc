"""`helmidem check`."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import click

from helmidem import files, reports
from helmidem.cli.output import finish, helm_options, report_options
from helmidem.deployers import DEPLOYERS
from helmidem.errors import HelmidemError
from helmidem.gate import config
from helmidem.gate.request import Request
from helmidem.gate.run import run
from helmidem.gate.shard import Shard
from helmidem.model import DEFAULT_NAMESPACE, FailOn, Options, Report
from helmidem.reports import values_file


def _extra_reports(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = [(name, file) for name, _, file in (each.partition("=") for each in given)]
    if not all(name in reports.FORMATS and file for name, file in pairs):
        raise click.BadParameter(f"write FORMAT=FILE, with a format from {', '.join(reports.FORMATS)}")
    return pairs


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]...")
@click.option("-f", "--values", multiple=True, type=click.Path(readable=False), help="A values file, as in Helm.")
@click.option("--set", multiple=True, metavar="KEY=VALUE", help="As in Helm; so are the next eight.")
@click.option("--set-string", multiple=True, metavar="KEY=VALUE")
@click.option("--set-json", multiple=True, metavar="KEY=JSON")
@click.option("--set-file", multiple=True, metavar="KEY=FILE")
@click.option("--set-literal", multiple=True, metavar="KEY=VALUE")
@click.option("--kube-version", metavar="VERSION")
@click.option("-a", "--api-versions", multiple=True, metavar="GROUP/VERSION")
@click.option("--repo", metavar="URL")
@click.option("--version", metavar="VERSION")
@click.option("--release", metavar="NAME", help="Default: release-name.")
@click.option("-n", "--namespace", metavar="NAME", help="Default: default.")
@click.option("--ci-values", is_flag=True, help="Also check the chart with each of its ci/*-values.yaml.")
@click.option(
    "--deployer", "deployers", multiple=True, type=click.Choice(list(DEPLOYERS)), help="Judge for these alone."
)
@click.option("--explore", is_flag=True, help="Also look for values that reach the other volatile calls.")
@click.option("--strict", is_flag=True, help="Exit with 2 if anything that may deploy a chart was passed over.")
@click.option("--untrusted", is_flag=True, help="Run nothing that the files name, and read nothing outside them.")
@click.option("--no-fix", is_flag=True, help="Do not search for values.")
@click.option("--write-values", type=click.Path(dir_okay=False), help="Write the fix as a values file.")
@click.option("--force", is_flag=True, help="Let --write-values replace a file.")
@report_options
@click.option("--also", multiple=True, metavar="FORMAT=FILE", callback=_extra_reports, help="Write another report too.")
@click.option("--config", "config_file", metavar="FILE", help="Default: the nearest .helmidem.yaml in the repository.")
@click.option("--no-config", is_flag=True, help="Do not read .helmidem.yaml.")
@click.option("--baseline", metavar="FILE", help="Let the findings in this file pass.")
@click.option("--write-baseline", metavar="FILE", help="Put today's findings in this file.")
@click.option("--changed-since", metavar="REF", help="Check only what differs from this git branch or commit.")
@click.option("--pre-commit", is_flag=True, help="Take each PATH as a changed file, and check what it affects.")
@click.option("--shard", metavar="I/N", help="Check only the I-th of N shares of the releases.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Helm runs at once. Default: the cores.")
@helm_options
def check(
    paths: tuple[str, ...],
    no_fix: bool,
    write_values: str | None,
    force: bool,
    format_name: str,
    output: str | None,
    fail_on: FailOn | None,
    color: str,
    also: list[tuple[str, str]],
    config_file: str | None,
    no_config: bool,
    baseline: str | None,
    write_baseline: str | None,
    changed_since: str | None,
    pre_commit: bool,
    shard: str | None,
    namespace: str | None,
    **flags: Any,
) -> None:
    """Check charts, archives, trees of charts or deployers' files (default: this folder).

    Exits with 0 if nothing is at or above --fail-on, 1 for findings, and 2 if something could not be checked.
    """
    if write_values and no_fix:
        raise click.UsageError("--write-values needs the search that --no-fix turns off")
    if write_values and not force and Path(write_values).is_file():
        raise HelmidemError(f"{write_values} exists; name another file, or pass --force to replace it")
    if config_file and no_config:
        raise click.UsageError("pass --config or --no-config, not both")
    if pre_commit and changed_since is not None:
        raise click.UsageError("pass --pre-commit or --changed-since, not both")
    request = Request(
        config.Config() if no_config else config.load(config_file),
        paths=paths,
        pre_commit=pre_commit,
        changed_since=changed_since,
        shard=None if shard is None else Shard.parse(shard),
        baseline=baseline,
        write_baseline=write_baseline,
        head_start=click.get_current_context().obj,
    )
    options = Options(fix=not no_fix, namespace=namespace or _plugin_namespace(), **flags)

    def progress(count: int) -> AbstractContextManager[Callable[[], None]]:
        if write_values and count > 1:
            raise click.UsageError(f"--write-values takes one release, and these paths hold {count}")
        return _progress(count)

    report = run(request, options, progress)
    fail_on = fail_on or request.config.fail_on or "error"
    if write_values:
        _write_values(report, write_values)
    for name, file in also:
        files.write(file, reports.render(report, name, fail_on=fail_on))
    finish(report, format_name, output, fail_on, color)


def _plugin_namespace() -> str | None:
    """Helm keeps -n from a plugin and passes it here. It passes "default" when nobody chose."""
    namespace = os.environ.get("HELM_NAMESPACE") if os.environ.get("HELM_PLUGIN_NAME") == "idem" else None
    return None if namespace == DEFAULT_NAMESPACE else namespace


@contextmanager
def _progress(count: int) -> Iterator[Callable[[], None]]:
    if count < 2 or not sys.stderr.isatty():
        yield lambda: None
        return
    drawing = threading.Lock()
    with click.progressbar(length=count, label="Checking", file=sys.stderr, show_pos=True) as bar:

        def advance() -> None:
            with drawing:
                bar.update(1)

        yield advance


def _write_values(report: Report, path: str) -> None:
    if fixed := next((release for release in report.releases if release.fix), None):
        files.write(path, values_file.render(fixed))
    else:
        click.echo(f"helmidem: there are no values to suggest, so {path} was not written", err=True)
