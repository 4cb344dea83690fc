"""`--help`, with the flags and the commands grouped by task."""

import importlib
from collections.abc import Iterable, Mapping

import click

_FLAGS = {
    "Values and the release": "values set set-string set-json set-file set-literal ci-values explore release namespace",
    "Where it is deployed": "deployer kube-version api-versions kubeconfig kube-context destination-context",
    "A chart from a repository": "chart repo version",
    "Which releases to take": "all all-namespaces only skip changed-since pre-commit shard",
    "The report": "details no-fix format output also color write-values force",
    "What fails the run": "fail-on strict accept-partial baseline write-baseline config no-config",
    "Other people's files": "trust untrusted",
    "Running Helm": "helm jobs timeout skip-schema-validation",
    "Troubleshooting": "verbose keep help",
}
_COMMANDS = {
    "Find and fix what changes on every deployment": "check fix explain",
    "See what a repository deploys": "list preview render",
    "Look into a release that is installed": "live diff",
}


class GroupedFlags(click.Command):
    """A command whose help has its own flags first, and then the shared ones by task."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = ((max(flag.opts, key=len), flag.get_help_record(ctx)) for flag in self.get_params(ctx))
        rows = {name.removeprefix("--"): row for name, row in records if row and name.startswith("--")}
        _write_sections(formatter, rows, _FLAGS, "Options")


class GroupedCommands(click.Group):
    """A program whose help lists its commands by task. Each is in the module of its name, imported when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return " ".join(_COMMANDS.values()).split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        defined = vars(importlib.import_module(f"helmidem.cli.{cmd_name}")).values()
        return next(each for each in defined if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        commands = {name: self.get_command(ctx, name) for name in self.list_commands(ctx)}
        rows = {name: (name, command.get_short_help_str(limit=200)) for name, command in commands.items() if command}
        _write_sections(formatter, rows, _COMMANDS, "Commands")


def _write_sections(
    formatter: click.HelpFormatter, rows: Mapping[str, tuple[str, str]], groups: Mapping[str, str], others: str
) -> None:
    """Write the rows that no group names under the heading `others`, and then each group."""
    grouped = " ".join(groups.values()).split()
    sections: dict[str, Iterable[str]] = {others: [name for name in rows if name not in grouped]}
    sections |= {heading: names.split() for heading, names in groups.items()}
    for heading, names in sections.items():
        if present := [rows[name] for name in names if name in rows]:
            with formatter.section(heading):
                formatter.write_dl(present, col_max=26)
