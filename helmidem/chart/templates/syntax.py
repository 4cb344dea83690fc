"""Go templates, read just far enough to find calls and the conditions around them. Nothing is evaluated."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

_STRING = r""""(?:\\.|[^"\\\n])*+"|`[^`]*+`|'(?:\\.|[^'\\\n])*+'"""
_ACTION = re.compile(
    r"\{\{(?:-\s+)?/\*.*?\*/(?:\s+-)?\}\}"
    r"|\{\{(?:-\s)?\s*+(?:(?P<keyword>else\s+(?:if|with)|if|else|end|range|with|define|block)\b)?"
    rf"""(?P<body>(?:[^"`'{{}}]++|{_STRING}|["'])*+)\}}\}}""",
    re.S,
)
_TOKEN = re.compile(rf"""(?P<string>{_STRING})|(?P<close>\)[.\w]*)|(?P<mark>:=|[(|=,])|(?P<word>[^\s()|=,:"`']+)""")
_DEEPEST = 100


class Operand(NamedTuple):
    """A word, a string or a bracketed pipeline in a command."""

    kind: Literal["word", "string", "group"]
    text: str  # a word as written, a string without its quotes, or the `.fields` after a group
    start: int
    end: int
    group: "Pipeline | None" = None


Command = tuple[Operand, ...]


class Pipeline(NamedTuple):
    """Commands joined by `|`, and the variables that take their result."""

    variables: tuple[str, ...]
    declares: bool  # `:=`, not `=`
    commands: tuple[Command, ...]

    def walk(self) -> Iterator[tuple["Pipeline", int]]:
        """Every command at any depth, as its pipeline and its place there."""
        for index, command in enumerate(self.commands):
            yield self, index
            for operand in command:
                if operand.group:
                    yield from operand.group.walk()

    def operands(self) -> Iterator[Operand]:
        return (operand for pipeline, index in self.walk() for operand in pipeline.commands[index])


class Step:
    """One `{{ action }}`, with its place among the blocks."""

    __slots__ = ("_at", "_pipeline", "body", "define", "end", "keyword", "parent", "previous", "start")

    def __init__(self, action: re.Match[str]) -> None:
        self.start, self.end = action.span()
        self.keyword = " ".join((action["keyword"] or "").split())
        self.body = action["body"].removesuffix("-")
        self._at = action.start("body")
        self.parent: Step | None = None  # the `if`, `else`, `with`, `range` or `define` that holds it
        self.previous: Step | None = None  # for an `else`, the branch before it
        self.define: str | None = None
        self._pipeline: Pipeline | None = None

    @property
    def pipeline(self) -> Pipeline:
        if self._pipeline is None:
            self._pipeline = _pipeline(_TOKEN.finditer(self.body), self._at, 0)[0]
        return self._pipeline

    def conditions(self) -> Iterator[tuple["Step", bool]]:
        """The tests on the way here, innermost first, each with the result that leads here."""
        block = self if self.previous else self.parent
        while block:
            if block is not self and block.keyword not in ("define", "block", "else"):
                yield block, True
            earlier = block.previous
            while earlier:
                yield earlier, False
                earlier = earlier.previous
            block = block.parent


def function_of(command: Command) -> str:
    return command[0].text if command[0].kind == "word" else ""


def _pipeline(tokens: Iterator[re.Match[str]], offset: int, depth: int) -> tuple[Pipeline, re.Match[str] | None]:
    """A pipeline, and the bracket that closes it."""
    variables: tuple[str, ...] = ()
    commands: list[list[Operand]] = [[]]
    declares, closer = False, None
    for token in tokens:
        text, start, end = token[0], offset + token.start(), offset + token.end()
        if token.lastgroup == "close":
            closer = token
            break
        if text == "(" and depth < _DEEPEST:
            group, close = _pipeline(tokens, offset, depth + 1)
            fields, end = (close[0][1:], offset + close.end()) if close else ("", end)
            commands[-1].append(Operand("group", fields, start, end, group))
        elif text == "|":
            commands.append([])
        elif text in (":=", "="):
            variables, declares, commands = tuple(operand.text for operand in commands[-1]), text == ":=", [[]]
        elif token.lastgroup == "string":
            commands[-1].append(Operand("string", text[1:-1], start, end))
        elif token.lastgroup == "word":
            commands[-1].append(Operand("word", text, start, end))
    return Pipeline(variables, declares, tuple(tuple(command) for command in commands if command)), closer


@lru_cache(maxsize=400)  # a fleet shares its library charts
def steps(text: str) -> tuple[Step, ...]:
    """The actions in order, comments left out. Text that is no valid template gives what can be made of it."""
    found: list[Step] = []
    blocks: list[Step] = []
    for action in _ACTION.finditer(text):
        if action["body"] is None:
            continue
        step = Step(action)
        step.define = blocks[-1].define if blocks else None
        if blocks and step.keyword == "end":
            blocks.pop()
        elif blocks and step.keyword.startswith("else"):
            step.previous = blocks.pop()
        step.parent = blocks[-1] if blocks else None
        if step.keyword == "define":
            step.define = step.body.strip()[1:-1]
        if step.keyword not in ("", "end"):
            blocks.append(step)
        found.append(step)
    return tuple(found)


def has_word(text: str, word: str) -> bool:
    """Whether the text may call the function or method. A quick look, with no parsing."""
    return bool(re.search(rf"{re.escape(word)}(?![\w\"])", text))


def in_raw_string(text: str, offset: int) -> bool:
    """Whether the offset lies between the backticks of a string in an action."""
    operands = (word for step in steps(text) if step.start < offset < step.end for word in step.pipeline.operands())
    return any(text[word.start] == "`" and word.start < offset < word.end for word in operands)


def included(step: Step) -> Iterator[tuple[Operand, Pipeline]]:
    """Each helper that the step names in `include` or `template`, with the argument that it gives."""
    if "include" in step.body or "template" in step.body:
        for pipeline, index in step.pipeline.walk():
            command = pipeline.commands[index]
            if function_of(command) in ("include", "template") and command[1:] and command[1].kind == "string":
                argument = (command[2:],) if command[2:] else pipeline.commands[:index]
                yield command[1], Pipeline((), False, argument)


def included_names(steps: Iterable[Step]) -> list[str]:
    """The names of the helpers that these steps include, each once."""
    return list(dict.fromkeys(name.text for step in steps for name, _ in included(step)))
