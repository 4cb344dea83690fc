"""The flags that commands share, and the request and options that they make."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any, TypeVar

import click

from helmidem.checks.deployers import DEPLOYERS
from helmidem.ci import config_file
from helmidem.ci.config import Config
from helmidem.ci.request import Request, Shard
from helmidem.cli.invocation import plugin_namespace
from helmidem.cli.output import log_to_stderr
from helmidem.model.options import RENDER_SECONDS, Options
from helmidem.reports.phrases import for_log
from helmidem.support.boundary import Boundary

Command = TypeVar("Command", bound=Callable[..., Any])
_OUTPUTS = ("output", "write_values", "script", "baseline", "write_baseline")


def _group(*flags: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add_to(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return add_to


def format_flag(formats: Sequence[str]) -> Callable[[Command], Command]:
    return click.option("--format", type=click.Choice(formats), default="text", help="The format. Default: text.")


def report_flags(formats: Sequence[str]) -> Callable[[Command], Command]:
    colors = click.Choice(["auto", "always", "never"])
    return _group(
        format_flag(formats),
        output_flag,
        fail_on_flag,
        click.option("--color", type=colors, default="auto", help="When to use colour. Default: in a terminal."),
    )


def also_flag(formats: Sequence[str]) -> Callable[[Command], Command]:
    def pairs_in(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[tuple[str, str]]:
        pairs = [(name, file) for name, _, file in (argument.partition("=") for argument in given)]
        if not all(name in formats and file for name, file in pairs):
            raise click.BadParameter(f"write FORMAT=FILE, with a format from {', '.join(formats)}")
        return pairs

    return click.option("--also", multiple=True, metavar="FORMAT=FILE", callback=pairs_in, help="Write another report.")


def _log_if_verbose(_: click.Context, __: click.Parameter, verbose: bool) -> None:
    if verbose:
        log_to_stderr()


def _warn_of_kept_values(_: click.Context, __: click.Parameter, folder: str | None) -> str | None:
    if folder is not None:
        click.echo(f"helmidem: the charts kept in {for_log(folder)} come with your values, secrets included", err=True)
    return folder


output_flag = click.option("-o", "--output", metavar="FILE", help="Write to this file, not to stdout.")
fail_on_flag = click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "never"]),
    help="Exit with 1 for a finding of this severity or worse. Default: error.",
)
no_fix_flag = click.option("--no-fix", is_flag=True, help="Do not search for values that fix it; this is quicker.")
helm_flags = _group(
    click.option("--helm", metavar="PATH", help="The Helm program. Default: HELM_BIN, PATH, then helmidem's own copy."),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, max=86400, min_open=True),
        default=RENDER_SECONDS,
        metavar="SECONDS",
        help=f"The time limit of each run of Helm. Default: {RENDER_SECONDS:g}.",
    ),
    click.option("--skip-schema-validation", is_flag=True, help="Do not validate values against values.schema.json."),
    click.option("--keep", metavar="DIR", callback=_warn_of_kept_values, help="Keep the modified chart copies here."),
    click.option("-v", "--verbose", is_flag=True, callback=_log_if_verbose, help="Log Helm's runs and rejected fixes."),
)
release_flags = _group(
    click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]..."),
    click.option("-f", "--values", multiple=True, type=click.Path(readable=False), help="Read values from a file."),
    click.option("--set", multiple=True, metavar="KEY=VALUE", help="Set a value, as in `helm template`."),
    click.option("--set-string", multiple=True, metavar="KEY=VALUE", help="Set a value to a string."),
    click.option("--set-json", multiple=True, metavar="KEY=JSON", help="Set a value from JSON."),
    click.option("--set-file", multiple=True, metavar="KEY=FILE", help="Set a value to a file's contents."),
    click.option("--set-literal", multiple=True, metavar="KEY=VALUE", help="Set a value to a string, commas and all."),
    click.option("--kube-version", metavar="VERSION", help="The Kubernetes version for .Capabilities.KubeVersion."),
    click.option(
        "-a", "--api-versions", multiple=True, metavar="GROUP/VERSION", help="Add an API to .Capabilities.APIVersions."
    ),
    click.option("--repo", metavar="URL", help="The chart repository in which PATH names a chart."),
    click.option("--version", metavar="VERSION", help="The version of a remote chart. Default: the latest."),
    click.option("--release", metavar="NAME", help="The release's name. Default: release-name."),
    click.option("-n", "--namespace", metavar="NAME", help="The release's namespace. Default: default."),
    click.option("--ci-values", is_flag=True, help="Also take the chart with each of its ci/*-values.yaml."),
    click.option(
        "--deployer",
        "deployers",
        multiple=True,
        type=click.Choice(list(DEPLOYERS)),
        help="Give the verdict only for this deployer; can be repeated.",
    ),
)
config_flags = _group(
    click.option(
        "--config", "config_file", metavar="FILE", help="The configuration. Default: the nearest .helmidem.yaml."
    ),
    click.option("--no-config", is_flag=True, help="Do not read .helmidem.yaml."),
)
name_flags = _group(
    click.option("--only", multiple=True, metavar="GLOB", help="Take only releases of this NAME or NAMESPACE/NAME."),
    click.option("--skip", multiple=True, metavar="GLOB", help="Leave out releases of this NAME or NAMESPACE/NAME."),
)
shard_flag = click.option("--shard", metavar="I/N", help="Take only the I-th of N shares of the releases.")
selection_flags = _group(
    name_flags,
    click.option("--changed-since", metavar="REF", help="Take only what differs from this git branch or commit."),
    click.option("--pre-commit", is_flag=True, help="Take each PATH as a changed file, and take what it affects."),
    shard_flag,
)
baseline_flag = click.option("--baseline", metavar="FILE", help="Let the findings in this file pass.")
explore_flag = click.option("--explore", is_flag=True, help="Also try values that switch on other random calls.")
details_flag = click.option("--details", is_flag=True, help="Also show scripts, patches, ignore rules and all notes.")
trust_flags = _group(
    click.option(
        "--trust",
        is_flag=True,
        help="Run the helmfiles that are found, follow paths out of the repository, and expand variables.",
    ),
    click.option("--untrusted", is_flag=True, help="Run no helmfile, even one that you name: for a fork's files."),
)
jobs_flag = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Run N Helms at once. Default: one for each core."
)


def request_of(flags: Mapping[str, Any]) -> Request:
    """From a command's flags, which include `release_flags`, `trust_flags`, `config_flags` and `selection_flags`."""
    if flags["config_file"] and flags["no_config"]:
        raise click.UsageError("pass --config or --no-config, not both")
    if flags.get("pre_commit") and flags["changed_since"] is not None:
        raise click.UsageError("pass --pre-commit or --changed-since, not both")
    trust = {"trust": flags["trust"], "untrusted": flags["untrusted"]}
    request = Request(
        Config() if flags["no_config"] else config_file.load(flags["config_file"], **trust),
        paths=flags["paths"],
        pre_commit=flags.get("pre_commit", False),
        changed_since=flags.get("changed_since"),
        shard=None if flags["shard"] is None else Shard.parse(flags["shard"]),
        only=flags["only"],
        skip=flags["skip"],
        baseline=flags.get("baseline"),
        write_baseline=flags.get("write_baseline"),
    )
    follow_outputs(request.boundary(**trust))
    return request


def follow_outputs(boundary: Boundary) -> None:
    """Refuse an output that is a link out of the repository: a stranger can commit one under its name."""
    given = click.get_current_context().params
    for file in filter(None, [*map(given.get, _OUTPUTS), *(file for _, file in given.get("also", ()))]):
        boundary.follow_named(file)


def options_of(flags: Mapping[str, Any], *, fix: bool) -> Options:
    """Each flag sets the option of its name. An option for which the command has no flag keeps its default."""
    given = {option.name: flags[option.name] for option in fields(Options) if option.name in flags}
    if "namespace" in given:
        given["namespace"] = given["namespace"] or plugin_namespace()
    return Options(fix=fix, **given)
