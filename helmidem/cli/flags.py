"""The flags that `check`, `fix` and `list` share, and the request and options that they make."""

import os
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

import click

from helmidem.cli.output import Command
from helmidem.deployers import DEPLOYERS
from helmidem.gate import config
from helmidem.gate.request import Request
from helmidem.gate.shard import Shard
from helmidem.model import DEFAULT_NAMESPACE, Options


def _group(*flags: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add_to(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return add_to


release_flags = _group(
    click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]..."),
    click.option("-f", "--values", multiple=True, type=click.Path(readable=False), help="A values file, as in Helm."),
    click.option("--set", multiple=True, metavar="KEY=VALUE", help="As in Helm; so are the next eight."),
    click.option("--set-string", multiple=True, metavar="KEY=VALUE"),
    click.option("--set-json", multiple=True, metavar="KEY=JSON"),
    click.option("--set-file", multiple=True, metavar="KEY=FILE"),
    click.option("--set-literal", multiple=True, metavar="KEY=VALUE"),
    click.option("--kube-version", metavar="VERSION"),
    click.option("-a", "--api-versions", multiple=True, metavar="GROUP/VERSION"),
    click.option("--repo", metavar="URL"),
    click.option("--version", metavar="VERSION"),
    click.option("--release", metavar="NAME", help="Default: release-name."),
    click.option("-n", "--namespace", metavar="NAME", help="Default: default."),
    click.option("--ci-values", is_flag=True, help="Also take the chart with each of its ci/*-values.yaml."),
    click.option(
        "--deployer", "deployers", multiple=True, type=click.Choice(list(DEPLOYERS)), help="Judge for these alone."
    ),
)
config_flags = _group(
    click.option(
        "--config", "config_file", metavar="FILE", help="Default: the nearest .helmidem.yaml in the repository."
    ),
    click.option("--no-config", is_flag=True, help="Do not read .helmidem.yaml."),
)
selection_flags = _group(
    click.option("--changed-since", metavar="REF", help="Take only what differs from this git branch or commit."),
    click.option("--pre-commit", is_flag=True, help="Take each PATH as a changed file, and take what it affects."),
    click.option("--shard", metavar="I/N", help="Take only the I-th of N shares of the releases."),
)
baseline_flag = click.option("--baseline", metavar="FILE", help="Let the findings in this file pass.")
explore_flag = click.option("--explore", is_flag=True, help="Also look for values that reach the other volatile calls.")
untrusted_flag = click.option(
    "--untrusted", is_flag=True, help="Run nothing that the files name, and read nothing outside them."
)
jobs_flag = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Helm runs at once. Default: the cores."
)


def request_of(flags: Mapping[str, Any]) -> Request:
    """From a command's flags, which include `release_flags`, `config_flags` and `selection_flags`."""
    if flags["config_file"] and flags["no_config"]:
        raise click.UsageError("pass --config or --no-config, not both")
    if flags["pre_commit"] and flags["changed_since"] is not None:
        raise click.UsageError("pass --pre-commit or --changed-since, not both")
    untrusted = flags.get("untrusted", False)
    return Request(
        config.Config() if flags["no_config"] else config.load(flags["config_file"], untrusted=untrusted),
        paths=flags["paths"],
        pre_commit=flags["pre_commit"],
        changed_since=flags["changed_since"],
        shard=None if flags["shard"] is None else Shard.parse(flags["shard"]),
        baseline=flags.get("baseline"),
        write_baseline=flags.get("write_baseline"),
        head_start=click.get_current_context().obj,
    )


def options_of(flags: Mapping[str, Any], *, fix: bool = True) -> Options:
    """Each flag sets the option of its name. An option for which the command has no flag keeps its default."""
    given = {option.name: flags[option.name] for option in fields(Options) if option.name in flags}
    given["namespace"] = flags["namespace"] or _plugin_namespace()
    return Options(fix=fix, **given)


def _plugin_namespace() -> str | None:
    """Helm keeps -n from a plugin and passes it here. It passes "default" when nobody chose."""
    namespace = os.environ.get("HELM_NAMESPACE") if os.environ.get("HELM_PLUGIN_NAME") == "idem" else None
    return None if namespace == DEFAULT_NAMESPACE else namespace
