"""`helmidem live`."""

from contextlib import ExitStack
from typing import Any

import click

from helmidem.cli.output import finish, helm_options, report_options
from helmidem.deployers import DEPLOYERS
from helmidem.model import FailOn, Options
from helmidem.session import open_session


@click.command()
@click.argument("release", required=False)
@click.option("--all", "every", is_flag=True, help="Every release and Application in the namespace, ranked by churn.")
@click.option("-A", "--all-namespaces", is_flag=True, help="The same, in all namespaces.")
@click.option("-n", "--namespace", metavar="NAME", help="Default: that of the context.")
@click.option("--kubeconfig", metavar="FILE", help="Default: KUBECONFIG, then ~/.kube/config.")
@click.option("--kube-context", metavar="NAME", help="Default: the current one.")
@click.option(
    "--destination-context", metavar="NAME", help="Where an Application deploys to, if that is another cluster."
)
@click.option("--chart", metavar="CHART", help="The chart, if it has subcharts or an Application takes it from git.")
@click.option("--repo", metavar="URL", help="Where --chart is, as in Helm.")
@click.option("--version", metavar="VERSION", help="Of a remote --chart. Default: the deployed one.")
@click.option(
    "--watch", type=click.IntRange(1, 3600), metavar="SECONDS", help="Count who writes which field for this long."
)
@click.option(
    "--deployer",
    "deployers",
    multiple=True,
    type=click.Choice(list(DEPLOYERS)),
    help="Judge the chart for these. Default: the one that the release points to.",
)
@click.option("--no-fix", is_flag=True, help="Do not search for values.")
@report_options
@helm_options
def live(
    release: str | None,
    every: bool,
    all_namespaces: bool,
    namespace: str | None,
    kubeconfig: str | None,
    kube_context: str | None,
    destination_context: str | None,
    chart: str | None,
    watch: int | None,
    no_fix: bool,
    format_name: str,
    output: str | None,
    fail_on: FailOn | None,
    color: str,
    **flags: Any,
) -> None:
    """Say why a Helm release or an Argo CD Application in a cluster never settles. Changes nothing there.

    Exits with 0 if nothing is at or above --fail-on, 1 for findings, and 2 if the release could not be read.
    """
    # Imported here, so that `helmidem --help` does not pay for it.
    from helmidem.cluster.access.connection import Access
    from helmidem.cluster.access.kubectl import connect
    from helmidem.cluster.inquiry import Inquiry
    from helmidem.cluster.survey import all_releases, one_release

    is_survey = every or all_namespaces
    if is_survey == bool(release):
        raise click.UsageError("name one release, or pass --all or -A")
    if is_survey and (chart or watch or destination_context):
        raise click.UsageError("--chart, --watch and --destination-context take one release")
    if not chart and (flags["repo"] or flags["version"]):
        raise click.UsageError("--repo and --version go with --chart")
    options = Options(fix=not no_fix, **flags)
    with ExitStack() as stack:
        kubectl = stack.enter_context(connect(Access(kubeconfig, kube_context, namespace), options))
        destination = None
        if destination_context:
            destination = stack.enter_context(connect(Access(kubeconfig, destination_context), options))
        inquiry = Inquiry(
            kubectl=kubectl,
            session=stack.enter_context(open_session(options)),
            destination=destination,
            chart=chart,
            watch_seconds=watch,
            is_survey=is_survey,
        )
        report = one_release(inquiry, release) if release else all_releases(inquiry, all_namespaces)
    finish(report, format_name, output, fail_on, color)
