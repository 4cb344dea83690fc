"""`helmidem render`."""

import sys
from typing import Any

import click

from helmidem.cli import flags
from helmidem.cli.help import GroupedFlags
from helmidem.cli.output import print_report
from helmidem.preview import render_run
from helmidem.reports import phrases
from helmidem.reports.formats import preview


@click.command(cls=GroupedFlags)
@flags.release_flags
@click.option("--values-only", is_flag=True, help="Print the values that the deployer hands to Helm.")
@click.option("--show-secrets", is_flag=True, help="Print the data of Secrets, and secret values.")
@flags.trust_flags
@flags.config_flags
@flags.selection_flags
@flags.jobs_flag
@flags.helm_flags
def render(values_only: bool, show_secrets: bool, **shared: Any) -> None:
    """Print the manifests of releases, with the same bytes on every run.

    \b
    Examples:
      helmidem render charts/shop -f prod.yaml > snapshot.yaml
      helmidem render clusters/prod --only shop --values-only

    Generated values are replaced by stand-ins, and an object that holds one gets a label that the API server refuses.
    Exits with 2 if a release is missing or incomplete.
    """
    request, options = flags.request_of(shared), flags.options_of(shared, fix=False)
    text, report = render_run.render(request, options, values_only=values_only, show_secrets=show_secrets)
    print_report(text)
    complaints = [
        f"{'warning' if release.error_accepted else 'error'}: {phrases.title(release.release)}: {release.error}"
        for release in report.releases
        if release.error
    ]
    for complaint in [*complaints, *(line.text for line in preview.remarks(report))]:
        click.echo(phrases.for_log(complaint), err=True)
    sys.exit(report.exit_status())
