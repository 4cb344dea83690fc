"""The running command's arguments, so that its report can name the next command."""

import os
import re
from collections.abc import Iterator

import click
from click.core import ParameterSource

from helmidem.model.invocation import Invocation
from helmidem.model.release import DEFAULT_NAMESPACE
from helmidem.support import values
from helmidem.support.logins import without_login

# They shape this run's report or its speed. `fix` takes every other flag of `check`.
FOR_THIS_RUN = {"format", "output", "also", "color", "details", "no_fix", "write_values", "force", "strict"}
FOR_THIS_RUN |= {"write_baseline", "pre_commit", "jobs", "keep", "verbose"}
_MAY_HOLD_SECRETS = ("--set", "--set-string", "--set-json", "--set-literal")
_SWITCH_OR_COUNT = re.compile(r"[^=]+=(true|false|null|\d{1,3})")


def current_invocation() -> Invocation:
    context = click.get_current_context()
    paths, flags, left_out = [], [], []
    for parameter, argument in _given(context):
        flag = min(parameter.opts, key=len)
        if isinstance(parameter, click.Argument):
            paths.append(without_login(str(argument)))
        elif argument is True:
            flags.append(flag)
        elif _may_hold_a_secret(flag, str(argument)):
            left_out.append(flag)
        else:
            flags += [flag, str(argument)]
    if "-n" not in flags and (namespace := plugin_namespace()):
        flags += ["-n", namespace]
    return Invocation(
        program=context.find_root().info_name or "helmidem",
        command=context.info_name or "check",
        paths=None if context.params.get("pre_commit") else tuple(paths),
        flags=tuple(flags),
        left_out=tuple(dict.fromkeys(left_out)),
        details=context.params.get("details", True),  # a command without the flag leaves nothing out
    )


def plugin_namespace() -> str | None:
    """Helm keeps -n from a plugin and passes it here. It passes "default" when nobody chose."""
    namespace = os.environ.get("HELM_NAMESPACE") if os.environ.get("HELM_PLUGIN_NAME") == "idem" else None
    return None if namespace == DEFAULT_NAMESPACE else namespace


def _given(context: click.Context) -> Iterator[tuple[click.Parameter, object]]:
    """Each argument on the command line, with its parameter."""
    for parameter in context.command.params:
        name = parameter.name or ""
        if name not in FOR_THIS_RUN and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            given = context.params[name]
            yield from ((parameter, argument) for argument in (given if isinstance(given, tuple) else [given]))


def _may_hold_a_secret(flag: str, argument: str) -> bool:
    if flag in _MAY_HOLD_SECRETS:
        return not all(map(_SWITCH_OR_COUNT.fullmatch, values.pairs_in(argument)))
    return without_login(argument) != argument
