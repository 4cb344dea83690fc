"""Follows values through a template: its variables, `with` and `range` blocks, and the arguments of helpers.

It can start from any action, knowing nothing of the values. It only suggests where to look: what a value really
does is found by rendering.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from helmidem.chart.templates import syntax
from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.sites import CallIndex, Site
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Command, Operand, Pipeline, Step, function_of
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.model.release import ValuePath

ANY_KEY = "*"
_CHOOSING = ("default", "coalesce", "or", "and", "ternary", "required")
_COPYING = ("merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite", "deepCopy", "mustDeepCopy")
PASS_ON = frozenset([*_CHOOSING, *_COPYING, "toString", "lower", "upper", "trim"])  # the result is an argument
_DEEPEST = 12
_MOST_ROUTES = 6


class Inclusion(NamedTuple):
    """The include that a helper was entered by."""

    place: "TemplatePlace"
    argument: Pipeline


class TemplatePlace(NamedTuple):
    """A step, with the includes that led to it."""

    source: Source
    step: Step
    frame: Inclusion | None = None

    def at(self, step: Step) -> "TemplatePlace":
        return TemplatePlace(self.source, step, self.frame)

    def outwards(self) -> Iterator["TemplatePlace"]:
        """This place, then each include on the way to it."""
        yield self
        if self.frame:
            yield from self.frame.place.outwards()

    def neighbours(self) -> Iterator["TemplatePlace"]:
        """The steps that share its variables."""
        return (self.at(step) for step in self.source.steps if step.define == self.step.define)

    def assignments(self, variable: str) -> list["TemplatePlace"]:
        """What may have set the variable by now, the latest first."""
        found = []
        for step in reversed(self.source.steps):
            earlier = step.start < self.step.start and step.define == self.step.define
            if earlier and variable in step.body and variable in step.pipeline.variables:
                found.append(self.at(step))
                if step.pipeline.declares:
                    break
        return found

    def variables_read(self) -> list[str]:
        """The variables that the step reads."""
        words = (operand.text for operand in self.step.pipeline.operands() if operand.kind == "word")
        return list(dict.fromkeys(word.partition(".")[0] for word in words if re.match(r"\$\w", word)))

    def users(self) -> Iterator["TemplatePlace"]:
        """The later steps that read a variable which this step sets."""
        for variable in (name for name in self.step.pipeline.variables if name != "$_"):
            for later in (place for place in self.neighbours() if place.step.start > self.step.start):
                if variable in later.variables_read():
                    yield later
                is_declared_anew = later.step.pipeline.declares and variable in later.step.pipeline.variables
                if is_declared_anew and later.step.parent is self.step.parent:
                    break

    def downstream(self) -> list["TemplatePlace"]:
        """This step, and each later one that its result flows into through variables or as the dot of a `with`."""
        in_block = (place for place in self.neighbours() if place.step.parent is self.step)
        found = [self, *in_block] if self.step.keyword == "with" else [self]
        for place in found:
            found += [user for user in place.users() if user not in found]
        return found

    def in_helpers(self, templates: TemplateSet) -> Iterator["TemplatePlace"]:
        """The steps of the helpers that this step includes."""
        for name, argument in syntax.included(self.step):
            if helper := templates.helper(name.text):
                yield from (TemplatePlace(helper.source, step, Inclusion(self, argument)) for step in helper.steps[1:])


def routes(site: Site, call_index: CallIndex) -> list[TemplatePlace]:
    """The site's call, once for each chain of includes that leads to it."""

    def entered(mention: Mention, frame: Inclusion | None, seen: tuple[str, ...]) -> Iterator[TemplatePlace]:
        argument = next(given for name, given in syntax.included(mention.step) if name == mention.operand)
        inner = Inclusion(TemplatePlace(mention.source, mention.step, frame), argument)
        if mention.name == site.call.step.define:
            yield TemplatePlace(site.call.source, site.call.step, inner)
        elif len(seen) < _DEEPEST:
            for onward in call_index.onward[mention.name]:
                if onward.name not in seen:
                    yield from entered(onward, inner, (*seen, onward.name))

    if not site.via:
        return [TemplatePlace(site.call.source, site.call.step)]
    return list(islice(entered(site.via, None, (site.via.name,)), _MOST_ROUTES))


def paths(operand: Operand, place: TemplatePlace, rest: ValuePath = (), depth: int = 0) -> Iterator[ValuePath]:
    """The paths, within its chart's values, that `operand` followed by the keys `rest` may be."""
    if operand.kind == "string" or depth > _DEEPEST:
        return
    head, *fields = operand.text.split(".")
    keys = (*filter(None, fields), *rest)
    if head and not head.startswith("$"):
        return
    if "Values" in keys:
        yield tuple(key for key in keys[keys.index("Values") + 1 :] if key != "AsMap")
    elif operand.group:
        yield from paths_of_result(operand.group, place, keys, depth + 1)
    elif assigned := head and place.assignments(head):
        for assignment in assigned:
            step = assignment.step
            if step.keyword != "range" or step.pipeline.variables[-1] == head:
                yield from paths_of_result(step.pipeline, assignment, _as_seen_by(step, keys), depth + 1)
    elif not head and (block := _block_setting_dot(place.step)):
        yield from paths_of_result(block.pipeline, place.at(block), _as_seen_by(block, keys), depth + 1)
    elif head in ("", "$") and place.frame:
        yield from paths_of_result(place.frame.argument, place.frame.place, keys, depth + 1)


def _as_seen_by(step: Step, keys: ValuePath) -> ValuePath:
    """The keys as seen from outside a block: those inside a `range` belong to any one of its items."""
    return (ANY_KEY, *keys) if step.keyword == "range" else keys


def _block_setting_dot(step: Step) -> Step | None:
    block = step.parent
    while block and not block.keyword.endswith(("with", "range")):
        block = block.parent
    return block


def paths_of_result(
    pipeline: Pipeline, place: TemplatePlace, rest: ValuePath = (), depth: int = 0
) -> Iterator[ValuePath]:
    """The paths, within its chart's values, that the pipeline's result followed by the keys `rest` may be."""
    for operand, keys in _flowing(pipeline.commands, rest):
        yield from paths(operand, place, keys, depth)


def literals(operand: Operand, place: TemplatePlace, rest: ValuePath = ()) -> Iterator[str]:
    """The strings that the operand is, here or as the argument that its helper was given."""
    if operand.kind == "string":
        yield operand.text
    elif operand.group:
        for inner, keys in _flowing(operand.group.commands, rest):
            yield from literals(inner, place, keys)
    elif operand.text.startswith((".", "$.")) and place.frame:
        for inner, keys in _flowing(place.frame.argument.commands, (*operand.text.split(".")[1:], *rest)):
            yield from literals(inner, place.frame.place, keys)


def _flowing(commands: tuple[Command, ...], rest: ValuePath) -> Iterator[tuple[Operand, ValuePath]]:
    """The operands that a pipeline's result may come from, each with the keys that lead there."""
    if not commands:
        return
    first, *arguments = commands[-1]
    if commands[:-1]:
        arguments.append(Operand("group", "", 0, 0, Pipeline((), False, commands[:-1])))
    function = function_of(commands[-1])
    if not arguments:
        yield first, rest
    elif function in ("index", "get"):
        yield arguments[0], (*map(_key, arguments[1:]), *rest)
    elif function == "dig":
        yield arguments[-1], (*map(_key, arguments[:-2]), *rest)
    elif function == "dict" and rest:
        yield from (
            (value, rest[1:])
            for key, value in zip(arguments[::2], arguments[1::2], strict=False)
            if key.text == rest[0]
        )
    elif function in ("list", "tuple") and rest:
        yield from ((item, rest[1:]) for index, item in enumerate(arguments) if rest[0] in (ANY_KEY, str(index)))
    elif function in PASS_ON:
        yield from ((argument, rest) for argument in arguments)


def _key(operand: Operand) -> str:
    return operand.text if operand.kind == "string" or operand.text.isdecimal() else ANY_KEY


def values_named(source: Source, steps: Iterable[Step]) -> Iterator[ValuePath]:
    """The paths, within their chart's values, that these steps name."""
    return (path for step in steps for path, _, _ in mentioned(TemplatePlace(source, step)))


def mentioned(place: TemplatePlace) -> Iterator[tuple[ValuePath, Pipeline, int]]:
    """Each value that the step names, with the command that it is given to."""
    for pipeline, index in place.step.pipeline.walk():
        command = pipeline.commands[index]
        function = function_of(command)
        if function in ("index", "get", "dig"):
            found = list(paths_of_result(Pipeline((), False, pipeline.commands[: index + 1]), place))
        elif function == "hasKey" and len(command) == 3:
            found = list(paths(command[1], place, (_key(command[2]),)))
        else:
            found = [path for word in command if word.kind == "word" or word.text for path in paths(word, place)]
        yield from ((path, pipeline, index) for path in found)
