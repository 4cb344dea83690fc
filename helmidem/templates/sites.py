"""Where a release calls something volatile, and through which line of an object's own template."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from helmidem.templates import syntax
from helmidem.templates.sources import File, Source
from helmidem.templates.syntax import Operand, Pipeline, Step, function_of
from helmidem.templates.template_set import TemplateSet
from helmidem.templates.volatile import FUNCTIONS, OFFLINE, Kind, Volatile

_NAMES = "|".join(name for name in FUNCTIONS if not name.startswith("."))
_MAY_CALL = re.compile(rf"""(?:{_NAMES})(?=[\s|).(}}])|[."`](?:Revision|IsInstall|IsUpgrade)|\.Release(?![.\w])""")
_COMPUTED_NAME = re.compile(r"include\s+[($.](?![^}]*(?:BasePath|Template\.Name))")
_IGNORES_ORDER = ("sortAlpha", "len", "has", "mustHas", "empty", "not")
_RELEASE_KEYS = ("Revision", "IsInstall", "IsUpgrade")
_COMPARES = re.compile(r"\b(eq|ne|lt|le|gt|ge|has\w*|contains|regexMatch)\b")
_PART_OF_A_DATE = re.compile(r"\bdate(InZone)?\b|\.(Hour|Minute|Day|Weekday|Month|Format)\b")
_KEEPS_ORDER = ("uniq", "mustUniq", "compact", "toStrings")
_MOST_WAYS_IN = 2000  # beyond it, helpers are not told apart by who includes them


class Mention(NamedTuple):
    """A word in a template: a call, or the name of a helper that leads to one."""

    source: Source
    step: Step
    operand: Operand
    name: str
    arguments_end: int | None = None  # for a call that is the first word of its command


@dataclass(eq=False)
class Site:
    """One call, reached one way. Each can be pinned by itself."""

    index: int
    call: Mention
    via: Mention | None

    @property
    def function(self) -> str:
        return self.call.name

    @cached_property
    def volatile(self) -> Volatile:
        short = re.search(rf"{self.function} +[1-3]\b|\b[1-3] *\| *{self.function}", self.call.step.body)
        volatile = FUNCTIONS[self.function]
        return volatile._replace(kind="narrow") if short and volatile.stand_in == "letters" else volatile

    @cached_property
    def decides_a_branch(self) -> bool:
        """A small number, or a part of the date, is compared with something. Few of its results may matter."""
        step = self.call.step
        if not (self.function == "randInt" or (self.volatile.kind == "clock" and _PART_OF_A_DATE.search(step.body))):
            return False
        users = [other for other in self.call.source.steps for name in step.pipeline.variables if name in other.body]
        return any(_COMPARES.search(each.body) for each in (step, *users))

    @property
    def entry(self) -> Mention:
        """The part of it that stands outside any helper, where that is known."""
        return self.via or self.call


@dataclass
class CallIndex:
    sites: list[Site] = field(default_factory=list)
    # For each include that leads to a site, the helpers on the way. They are copied for it alone.
    ways_in: dict[Mention, list[str]] = field(default_factory=dict)
    # For each of those helpers, where it includes the next.
    onward: dict[str, list[Mention]] = field(default_factory=lambda: defaultdict(list))


def index_calls(templates: TemplateSet, *, templates_only: bool = False, left_real: Kind | None = None) -> CallIndex:
    files = [file for file in templates.files if file.kind == "template" or not templates_only]
    found = CallIndex()
    calls: dict[str | None, list[Mention]] = defaultdict(list)
    for file in files:
        for source in file.sources if file.kind == "template" or _MAY_CALL.search(file.searchable + " ") else ():
            for call in calls_in(source):
                if _in_force(templates, call) and FUNCTIONS[call.name].kind != left_real:
                    calls[_helper_of(call)].append(call)
    outermost = _includes_leading_to([name for name in calls if name], files, templates, found.onward)

    def add(mentions: list[Mention], via: Mention | None) -> None:
        for call in mentions:
            # NOTES.txt reaches no cluster. It matters only where it can refuse an upgrade.
            if FUNCTIONS[call.name].kind not in OFFLINE or not (via or call).source.file.name.endswith("NOTES.txt"):
                found.sites.append(Site(len(found.sites), call, via))

    add(calls.pop(None, []), None)
    for via in outermost[:_MOST_WAYS_IN]:
        names = [via.name]
        for name in names:
            names += dict.fromkeys(step.name for step in found.onward[name] if step.name not in names)
        found.ways_in[via] = names
        add([call for name in names for call in calls.get(name, ())], via)
    if calls and (outermost[_MOST_WAYS_IN:] or any(_COMPUTED_NAME.search(file.searchable) for file in files)):
        add([call for each in calls.values() for call in each], None)
    return found


def _helper_of(mention: Mention) -> str | None:
    return mention.step.define if mention.source.file.kind == "template" else None


def _in_force(templates: TemplateSet, mention: Mention) -> bool:
    """False in a definition that another of the same name replaces."""
    name = _helper_of(mention)
    helper = templates.helper(name) if name else None
    return not name or (helper is not None and helper.source is mention.source)


def _includes_leading_to(
    helpers: list[str], files: list[File], templates: TemplateSet, onward: dict[str, list[Mention]]
) -> list[Mention]:
    """Walk back from these helpers. Fills `onward`, and returns the includes that stand outside any helper."""
    outermost = []
    for name in helpers:
        for source in (source for file in files if name in file.searchable for source in file.sources):
            for step in source.steps:
                for operand, _ in syntax.included(step) if name in step.body else ():
                    mention = Mention(source, step, operand, name)
                    if operand.text != name or not _in_force(templates, mention):
                        continue
                    if outer := _helper_of(mention):
                        onward[outer].append(mention)
                        helpers += [outer] * (outer not in helpers)
                    else:
                        outermost.append(mention)
    return outermost


def calls_in(source: Source) -> list[Mention]:
    return [Mention(source, *call) for call in _calls_in_text(source.text)]


@lru_cache(maxsize=1000)  # a fleet shares its library charts, and each proof reads the chart again
def _calls_in_text(text: str) -> list[tuple[Step, Operand, str, int | None]]:
    if not (hits := [found.start() for found in _MAY_CALL.finditer(text)]):
        return []
    steps = syntax.steps(text)
    near = dict.fromkeys(
        steps[at - 1]
        for hit in hits
        if (at := bisect(steps, hit, key=lambda step: step.start)) and hit < steps[at - 1].end
    )
    return [
        (step, *call)
        for step in near
        if step.keyword != "define" and not _is_discarded(step, steps)
        for call in _calls(step.pipeline, "", text)
    ]


def _is_discarded(step: Step, steps: Sequence[Step]) -> bool:
    """`$_ := now | mustDateModify .` only validates its argument."""
    if (
        step.keyword
        or step.pipeline.variables != ("$_",)
        or re.search(r"\b(set|\w*[mM]erge\w*|include|tpl)\b", step.body)
    ):
        return False
    return not any(re.search(r"\$_\b(?!\s*(:?=|,))", other.body) for other in steps)


def _calls(pipeline: Pipeline, taker: str, text: str) -> Iterator[tuple[Operand, str, int | None]]:
    """`taker` is the function that is given this pipeline's result."""
    functions = [*map(function_of, pipeline.commands), taker]
    if "fail" in functions:
        return  # only ever part of an error message
    for index, command in enumerate(pipeline.commands):
        next_up = next((name for name in functions[index + 1 :] if name not in _KEEPS_ORDER), "")
        key = command[-3] if functions[index] == "dig" and command[3:] else command[-1]
        if functions[index] in ("index", "get", "dig") and key.kind == "string" and key.text in _RELEASE_KEYS:
            yield key, f".Release.{key.text}", command[-1].end
            continue
        for place, operand in enumerate(command):
            if operand.group:
                yield from _calls(operand.group, functions[index] if place else next_up, text)
                if name := _volatile_name(operand.text, functions[index], text):  # `(first .).Release.Revision`
                    yield operand, name, None
            elif operand.kind == "string" and "tpl" in functions:
                yield from _calls_in_literal(operand, text)
            elif operand.kind == "word" and (name := _volatile_name(operand.text, functions[index], text)):
                stand_in = FUNCTIONS[name].stand_in
                sorted_at_once = stand_in == "order" and next_up in _IGNORES_ORDER
                given_now = stand_in == "date" and "now" in (functions[index - 1], *(word.text for word in command))
                if not (sorted_at_once or given_now):
                    yield (
                        operand,
                        name,
                        command[-1].end if place == 0 and operand.text == name and name[0] != "." else None,
                    )


def _calls_in_literal(literal: Operand, text: str) -> Iterator[tuple[Operand, str, int | None]]:
    for step in syntax.steps(" " * (literal.start + 1) + literal.text):
        yield from _calls(step.pipeline, "", text)


def _volatile_name(word: str, function: str, text: str) -> str | None:
    head, *fields = word.split(".")
    if head and not head.startswith("$"):
        return head if head in FUNCTIONS else None
    if not fields or "Values" in fields:
        return None
    if fields[-1] == "Release":
        # Taken whole, it brings the revision along. Handing it on, or keeping state in it, does not.
        return None if function in ("dict", "set", "unset", "hasKey") or "set .Release" in text else ".Release"
    return f".Release.{fields[-1]}" if fields[-1] in _RELEASE_KEYS else None
