"""`helmidem diff`."""

from typing import Any

import click

from helmidem.cli import flags
from helmidem.cli.help import GroupedFlags
from helmidem.cli.output import claim, finish
from helmidem.live.saved_manifests import compare_saved
from helmidem.model.release import DEFAULT_NAMESPACE
from helmidem.reports.render import FORMATS


@click.command(cls=GroupedFlags)
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option("-n", "--namespace", default=DEFAULT_NAMESPACE, envvar="HELM_NAMESPACE", help="For objects without one.")
@flags.report_flags(FORMATS)
def diff(first: str, second: str, namespace: str, **shared: Any) -> None:
    """Explain what differs between two saved manifests, without showing a secret.

    \b
    Examples:
      helmidem diff revision-4.yaml revision-5.yaml
      helm get manifest web | helmidem diff saved.yaml -

    A and B come from `helm get manifest`, `helm template` or `kubectl get -o yaml`; one of them may be `-`.
    """
    if first == second == "-":
        raise click.UsageError("only one of the two can be standard input")
    claim(shared, [first, second])
    finish(compare_saved(first, second, namespace), shared)
