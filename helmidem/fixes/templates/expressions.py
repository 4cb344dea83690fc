"""Finds the expression in a template whose result a patch keeps or replaces."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.syntax import Command, Operand, Pipeline, function_of
from helmidem.fixes.templates.chart_patch import TemplateEdit, replacing, with_plain_dot

_ONLY_QUOTES = ("quote", "squote", "toString", "toJson", "toYaml")


class Expression(NamedTuple):
    """A whole expression in an action."""

    mention: Mention
    start: int
    end: int
    is_command: bool = True  # else it stands as an operand, and what replaces it needs brackets

    @property
    def text(self) -> str:
        return self.mention.source.text[self.start : self.end]

    @property
    def command(self) -> str:
        return re.sub(r"^template\b", "include", self.text)  # only `include` has a result

    @property
    def operand(self) -> str:
        return bracketed(self.command)

    def replaced_by(self, command: str) -> TemplateEdit:
        file = self.mention.source.file
        command = with_plain_dot(file, self.start, command)
        return replacing(file, self.start, self.end, command if self.is_command else f"({command})")


def bracketed(command: str) -> str:
    """The command as one operand."""
    return f"({command})" if " " in command else command


def command_of(mention: Mention) -> Expression | None:
    """Find the call or the `include` with its arguments, and with whatever is piped into it."""
    for pipeline, index in mention.step.pipeline.walk():
        command = pipeline.commands[index]
        is_include = function_of(command) in ("include", "template") and command[1:2] == (mention.operand,)
        if command[0] == mention.operand or is_include:
            return Expression(mention, pipeline.commands[0][0].start, command[-1].end)
    return None


def printed_by(mention: Mention) -> Expression | None:
    """Take the whole of the action, if all that it does is print."""
    step = mention.step
    if step.keyword or step.pipeline.variables or mention.in_literal:
        return None
    return _expression_of(mention, step.pipeline.commands)


def whole_field(mention: Mention, *, encoded: bool) -> Expression | None:
    """Take what an action puts into a Secret's key, if the key holds nothing else and the action reads no value."""
    step, text = mention.step, mention.source.text
    before = text[text.rfind("\n", 0, step.start) + 1 : step.start]
    after = text[step.end :].partition("\n")[0]
    if not (printed_by(mention) and re.fullmatch(r""".*: *["']?""", before) and after.strip() in ("", '"', "'")):
        return None
    commands = list(step.pipeline.commands)
    while function_of(commands[-1]) in _ONLY_QUOTES and len(commands[-1]) == 1:
        commands.pop()
    if encoded and [word.text for word in commands.pop()] != ["b64enc"]:
        return None
    is_closed = not any(names_something(word) for word in Pipeline((), False, tuple(commands)).operands())
    return _expression_of(mention, commands) if commands and is_closed else None


def quoting_of_base64(mention: Mention) -> TemplateEdit | None:
    """Make the edit that drops the `| quote` after a last `| b64enc`."""
    commands = mention.step.pipeline.commands
    if [function_of(command) for command in commands[-2:]] != ["b64enc", "quote"]:
        return None
    return replacing(mention.source.file, commands[-2][-1].end, commands[-1][-1].end, "")


def lazy_default(expression: Expression) -> tuple[Expression, str] | None:
    """If the expression is the default for something, give the whole `default` command and that something."""
    source = expression.mention.source.text
    for pipeline, index in expression.mention.step.pipeline.walk():
        first, *arguments = command = pipeline.commands[index]
        if (
            first.text == "default"
            and arguments
            and (arguments[0].start + 1, arguments[0].end - 1) == (expression.start, expression.end)
        ):
            whole = _expression_of(expression.mention, pipeline.commands[: index + 1])
            if len(arguments) == 2 and index == 0:
                return whole, source[arguments[1].start : command[-1].end]
            if len(arguments) == 1 and index > 0:
                return whole, _expression_of(expression.mention, pipeline.commands[:index]).command
    return None


def _expression_of(mention: Mention, commands: Sequence[Command]) -> Expression:
    return Expression(mention, commands[0][0].start, commands[-1][-1].end)


def names_something(word: Operand) -> bool:
    """Whether the word is a field or a variable, and not a constant, a function or the context itself."""
    return word.kind == "word" and word.text.startswith((".", "$")) and word.text not in (".", "$")
