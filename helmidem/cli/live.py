"""`helmidem live`."""

from contextlib import ExitStack
from typing import Any

import click

from helmidem.chart.session import open_session
from helmidem.checks.deployers import DEPLOYERS
from helmidem.cli import flags
from helmidem.cli.help import GroupedFlags
from helmidem.cli.output import claim, finish
from helmidem.live.access.connection import ConnectionFlags
from helmidem.live.access.kubectl import connect
from helmidem.live.run import LiveRun
from helmidem.live.survey import all_releases, one_release
from helmidem.reports.render import FORMATS
from helmidem.support.boundary import Boundary


@click.command(cls=GroupedFlags)
@click.argument("release", required=False)
@click.option("--all", "every", is_flag=True, help="Take every release and Application in the namespace.")
@click.option("-A", "--all-namespaces", is_flag=True, help="Take those of all namespaces.")
@click.option("-n", "--namespace", metavar="NAME", help="The namespace to look in. Default: the context's.")
@click.option("--kubeconfig", metavar="FILE", help="The kubeconfig. Default: KUBECONFIG, then ~/.kube/config.")
@click.option("--kube-context", metavar="NAME", help="The context to use. Default: the current one.")
@click.option(
    "--destination-context", metavar="NAME", help="The context of the cluster that an Application deploys to."
)
@click.option("--chart", metavar="CHART", help="The chart, if it has subcharts or an Application takes it from git.")
@click.option("--repo", metavar="URL", help="The chart repository that has --chart.")
@click.option("--version", metavar="VERSION", help="The version of a remote --chart. Default: the deployed one.")
@click.option(
    "--watch", type=click.IntRange(1, 3600), metavar="SECONDS", help="Count who writes which field for this long."
)
@click.option(
    "--deployer",
    "deployers",
    multiple=True,
    type=click.Choice(list(DEPLOYERS)),
    help="Give the verdict for this deployer. Default: the one that manages the release.",
)
@click.option("--skip", multiple=True, metavar="GLOB", help="With --all or -A: leave out this NAME or NAMESPACE/NAME.")
@click.option(
    "--accept-partial", multiple=True, metavar="GLOB", help="Let this release pass if it is checked only in part."
)
@flags.no_fix_flag
@flags.details_flag
@flags.trust_flags
@flags.report_flags(FORMATS)
@flags.helm_flags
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
    skip: tuple[str, ...],
    accept_partial: tuple[str, ...],
    no_fix: bool,
    **shared: Any,
) -> None:
    """Say why a Helm release or an Argo CD Application in a cluster never settles.

    \b
    Examples:
      helmidem live web -n shop
      helmidem live -A

    It changes nothing in the cluster.

    Exits with 0 if nothing is at or above --fail-on, 1 for findings, and 2 if something could not be checked.
    """
    is_survey = every or all_namespaces
    if is_survey == bool(release):
        raise click.UsageError("name one release, or pass --all or -A")
    if is_survey and (chart or watch or destination_context):
        raise click.UsageError("--chart, --watch and --destination-context take one release")
    if skip and not is_survey:
        raise click.UsageError("--skip goes with --all or -A")
    if not chart and (shared["repo"] or shared["version"]):
        raise click.UsageError("--repo and --version go with --chart")
    options = flags.options_of(shared, fix=not no_fix)
    claim(shared, [path for path in (kubeconfig, *options.values) if path])
    boundary = Boundary.around(filter(None, (".", chart)), trust=options.trust, untrusted=options.untrusted)
    flags.follow_outputs(boundary)
    with ExitStack() as stack:
        kubectl = stack.enter_context(connect(ConnectionFlags(kubeconfig, kube_context, namespace), options))
        destination = None
        if destination_context:
            destination = stack.enter_context(connect(ConnectionFlags(kubeconfig, destination_context), options))
        run = LiveRun(
            kubectl=kubectl,
            session=stack.enter_context(open_session(options, boundary=boundary)),
            destination=destination,
            chart=chart,
            watch_seconds=watch,
            is_survey=is_survey,
            skip=skip,
            accept_partial=accept_partial,
        )
        report = one_release(run, release) if release else all_releases(run, all_namespaces)
    finish(report, shared)
