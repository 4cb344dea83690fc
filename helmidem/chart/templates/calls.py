"""The volatile calls in one template text."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from helmidem.chart.templates import syntax
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Command, Operand, Pipeline, Step, function_of
from helmidem.chart.templates.volatile import FUNCTIONS, HAS_API

_WHOLE_RELEASE = re.compile(r"\.Release(?![.\w])")
# A pattern for each word: Python finds a pattern's literal start far faster than it tries alternatives.
_SIGNS_OF_A_CALL = {
    **{
        name: re.compile(rf"{name}(?:(?<!\w{name})|(?<=\\[nt]{name}))(?![^\s|).(}}\\])")
        for name in FUNCTIONS
        if not name.startswith(".")
    },
    **{word: re.compile(re.escape(word)) for word in ("Revision", "IsInstall", "IsUpgrade", HAS_API)},
    ".Release": _WHOLE_RELEASE,
}
_IGNORES_ORDER = ("sortAlpha", "len", "has", "mustHas", "empty", "not")
_KEEPS_ORDER = ("uniq", "mustUniq", "compact", "toStrings")
_RELEASE_KEYS = ("Revision", "IsInstall", "IsUpgrade")


class Mention(NamedTuple):
    """A word in a template that makes a volatile call, or names a helper that leads to one."""

    source: Source
    step: Step
    operand: Operand
    name: str
    arguments_end: int | None = None  # for a call that is the first word of its command
    in_literal: bool = False  # inside a string, which only `tpl` can evaluate


class _Call(NamedTuple):
    """A `Mention` without its place, which many releases can share."""

    operand: Operand
    name: str
    arguments_end: int | None = None
    in_literal: bool = False


def possible_calls(text: str) -> Iterator[int]:
    """Where a quick look, with no parsing, sees the name of something volatile."""
    for word, sign in _SIGNS_OF_A_CALL.items():
        if word in text:
            yield from (found.start() for found in sign.finditer(text))


def calls_in(source: Source) -> list[Mention]:
    return [Mention(source, step, *call) for step, call in _calls_in_text(source.text)]


@lru_cache(maxsize=1000)  # a fleet shares its library charts, and each proof reads the chart again
def _calls_in_text(text: str) -> list[tuple[Step, _Call]]:
    hits = sorted(possible_calls(text))
    steps = syntax.steps(text) if hits else ()
    holding_a_hit: dict[Step, None] = {}
    for hit in hits:
        after = bisect(steps, hit, key=lambda step: step.start)
        if after and hit < steps[after - 1].end:
            holding_a_hit[steps[after - 1]] = None
    return [
        (step, call)
        for step in holding_a_hit
        if step.keyword != "define" and not _is_discarded(step, steps)
        for call in _calls(step.pipeline, "", text)
    ]


def _is_discarded(step: Step, steps: Sequence[Step]) -> bool:
    """Whether the step throws its result away. `$_ := now | mustDateModify .` only validates its argument."""
    if step.keyword or step.pipeline.variables != ("$_",):
        return False
    has_effects = re.search(r"\b(set|\w*[mM]erge\w*|include|tpl|required)\b", step.body)
    return not has_effects and not any(re.search(r"\$_\b(?!\s*(:?=|,))", other.body) for other in steps)


def _calls(pipeline: Pipeline, taker: str, text: str) -> Iterator[_Call]:
    """The volatile calls in a pipeline. `taker` is the function that is given this pipeline's result."""
    functions = [*map(function_of, pipeline.commands), taker]
    if "fail" in functions:
        return  # only ever part of an error message
    for index, command in enumerate(pipeline.commands):
        function, piped_from = functions[index], functions[index - 1] if index else ""
        next_up = next((name for name in functions[index + 1 :] if name not in _KEEPS_ORDER), "")
        if key := _release_key(command):
            yield _Call(key, f".Release.{key.text}", command[-1].end)
            continue
        for place, operand in enumerate(command):
            if operand.kind == "string":
                yield from _calls_in_literal(operand, text)
                continue
            if operand.group:
                yield from _calls(operand.group, function if place else next_up, text)
            name = _volatile_name(operand.text, function, text)  # after a group too: `(first .).Release.Revision`
            if name == HAS_API and place == 0 and not operand.group:
                yield _Call(operand, name, command[-1].end)
            elif name and name != HAS_API and not _is_harmless(name, command, piped_from, next_up):
                takes_arguments = place == 0 and operand.text == name and not name.startswith(".")
                yield _Call(operand, name, command[-1].end if takes_arguments else None)


def _release_key(command: Command) -> Operand | None:
    """The key in `index .Release "Revision"`."""
    function = function_of(command)
    key = command[-3] if function == "dig" and len(command) > 3 else command[-1]
    return key if function in ("index", "get", "dig") and key.kind == "string" and key.text in _RELEASE_KEYS else None


def _is_harmless(name: str, command: Command, piped_from: str, next_up: str) -> bool:
    """Whether the call changes nothing itself: its entries are sorted at once, or its time comes from `now`."""
    stand_in = FUNCTIONS[name].stand_in
    if stand_in == "order":
        return next_up in _IGNORES_ORDER
    words = [word.text for word in command if word.kind == "word"]
    return stand_in == "date" and "now" in (piped_from, *words)


def _calls_in_literal(literal: Operand, text: str) -> Iterator[_Call]:
    for step in steps_in_literal(literal, text):
        yield from (call._replace(in_literal=True) for call in _calls(step.pipeline, "", text))


def steps_in_literal(literal: Operand, text: str) -> tuple[Step, ...]:
    """The actions in a string that `tpl` may evaluate, with the offsets that they have in the whole text."""
    if "{{" not in literal.text:
        return ()
    inner = literal.text if text[literal.start] == "`" else re.sub(r'\\(")|\\[nt]', _unescaped, literal.text)
    return syntax.steps(" " * (literal.start + 1) + inner)


def _unescaped(escape: re.Match[str]) -> str:
    return ' "' if escape[1] else "  "


def _volatile_name(word: str, function: str, text: str) -> str | None:
    head, *fields = word.split(".")
    if head and not head.startswith("$"):
        return head if head in FUNCTIONS else None
    if word.endswith(HAS_API):
        return HAS_API
    if not fields or "Values" in fields:
        return None
    if fields[-1] == "Release":
        # Taken whole, it brings the revision along. Handing it on, or keeping state in it, does not.
        return None if function in ("dict", "set", "unset", "hasKey") or "set .Release" in text else ".Release"
    return f".Release.{fields[-1]}" if fields[-1] in _RELEASE_KEYS else None
