"""The stretch of a template whose result a patch keeps or replaces."""

import re
from typing import NamedTuple

from helmidem.fixes.templates.edits import TemplateEdit
from helmidem.templates.sites import Mention
from helmidem.templates.syntax import Command, Operand, Pipeline, function_of

_ONLY_QUOTES = ("quote", "squote", "toString", "toJson", "toYaml")


class Span(NamedTuple):
    """A whole expression in an action."""

    mention: Mention
    start: int
    end: int
    is_command: bool = True  # else it stands as an operand, and what replaces it needs brackets

    @property
    def text(self) -> str:
        return self.mention.source.text[self.start : self.end]

    @property
    def operand(self) -> str:
        return f"({self.text})" if " " in self.text else self.text

    def replaced_by(self, command: str) -> TemplateEdit:
        return TemplateEdit(
            self.mention.source.file.shown, self.start, self.end, command if self.is_command else f"({command})"
        )


def command_of(mention: Mention) -> Span | None:
    """The call or the `include` with its arguments, and with whatever is piped into it."""
    for pipeline, index in mention.step.pipeline.walk():
        command = pipeline.commands[index]
        is_include = function_of(command) == "include" and command[1:2] == (mention.operand,)
        if command[0] == mention.operand or is_include:
            return Span(mention, pipeline.commands[0][0].start, command[-1].end)
    return None


def printed_by(mention: Mention) -> Span | None:
    """All of an action that only prints."""
    step = mention.step
    if step.keyword or step.pipeline.variables or mention.in_literal:
        return None
    return _span_of(mention, step.pipeline.commands)


def whole_field(mention: Mention, *, encoded: bool) -> Span | None:
    """What an action puts into a Secret's key, if it is all that the key holds and takes nothing from outside."""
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
    is_closed = not any(_names_something(word) for word in Pipeline((), False, tuple(commands)).operands())
    return _span_of(mention, commands) if commands and is_closed else None


def quoting_of_base64(mention: Mention) -> TemplateEdit | None:
    """The edit that drops the `| quote` after a last `| b64enc`."""
    commands = mention.step.pipeline.commands
    if [function_of(command) for command in commands[-2:]] != ["b64enc", "quote"]:
        return None
    return TemplateEdit(mention.source.file.shown, commands[-2][-1].end, commands[-1][-1].end, "")


def lazy_default(span: Span) -> tuple[Span, str] | None:
    """Where the span is the default for something: all of that `default`, and the something."""
    source = span.mention.source.text
    for pipeline, index in span.mention.step.pipeline.walk():
        first, *arguments = command = pipeline.commands[index]
        if (
            first.text == "default"
            and arguments
            and (arguments[0].start + 1, arguments[0].end - 1) == (span.start, span.end)
        ):
            whole = _span_of(span.mention, pipeline.commands[: index + 1])
            if len(arguments) == 2 and index == 0:
                return whole, source[arguments[1].start : command[-1].end]
            if len(arguments) == 1 and index > 0:
                return whole, _span_of(span.mention, pipeline.commands[:index]).operand
    return None


def _span_of(mention: Mention, commands: "list[Command] | tuple[Command, ...]") -> Span:
    return Span(mention, commands[0][0].start, commands[-1][-1].end)


def _names_something(word: Operand) -> bool:
    return word.kind == "word" and word.text.startswith((".", "$"))
