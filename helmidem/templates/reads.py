"""Which values an expression stands for, followed through variables, `with` and helpers' arguments.

This only suggests where to look. What a value really does is always found by rendering.
"""

from collections.abc import Iterator
from typing import NamedTuple

from helmidem.model import ValuePath
from helmidem.templates import syntax
from helmidem.templates.sites import CallIndex, Mention, Site
from helmidem.templates.sources import Source
from helmidem.templates.syntax import Command, Operand, Pipeline, Step, function_of

ANY_KEY = "*"
PASS_ON = frozenset(
    [
        "default",
        "coalesce",
        "or",
        "and",
        "ternary",
        "required",
        "merge",
        "mergeOverwrite",
        "mustMerge",
        "mustMergeOverwrite",
        "deepCopy",
        "mustDeepCopy",
        "toString",
        "lower",
        "upper",
        "trim",
    ]
)
_DEEPEST = 12
_MOST_ROUTES = 6


class Frame(NamedTuple):
    """The include that a helper was entered by."""

    place: "Place"
    argument: Pipeline


class Place(NamedTuple):
    """A step, with the includes that led to it."""

    source: Source
    step: Step
    frame: Frame | None = None

    def at(self, step: Step) -> "Place":
        return Place(self.source, step, self.frame)

    def outwards(self) -> Iterator["Place"]:
        """This place, then each include on the way to it."""
        yield self
        if self.frame:
            yield from self.frame.place.outwards()

    def neighbours(self) -> Iterator["Place"]:
        """The steps that share its variables."""
        return (self.at(step) for step in self.source.steps if step.define == self.step.define)

    def assignments(self, variable: str) -> list["Place"]:
        """What may have set the variable by now, the latest first."""
        found = []
        for step in reversed(self.source.steps):
            earlier = step.start < self.step.start and step.define == self.step.define
            if earlier and variable in step.body and variable in step.pipeline.variables:
                found.append(self.at(step))
                if step.pipeline.declares:
                    break
        return found


def routes(site: Site, call_index: CallIndex) -> list[Place]:
    """The site's call, once for each chain of includes that leads to it."""

    def entered(mention: Mention, frame: Frame | None, seen: tuple[str, ...]) -> Iterator[Place]:
        argument = next(given for name, given in syntax.included(mention.step) if name == mention.operand)
        inner = Frame(Place(mention.source, mention.step, frame), argument)
        if mention.name == site.call.step.define:
            yield Place(site.call.source, site.call.step, inner)
        elif len(seen) < _DEEPEST:
            for onward in call_index.onward[mention.name]:
                if onward.name not in seen:
                    yield from entered(onward, inner, (*seen, onward.name))

    if not site.via:
        return [Place(site.call.source, site.call.step)]
    return [place for place, _ in zip(entered(site.via, None, (site.via.name,)), range(_MOST_ROUTES), strict=False)]


def paths(operand: Operand, place: Place, rest: ValuePath = (), depth: int = 0) -> Iterator[ValuePath]:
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
        yield from piped(operand.group, place, keys, depth + 1)
    elif assigned := head and place.assignments(head):
        for assignment in assigned:
            step = assignment.step
            if step.keyword != "range" or step.pipeline.variables[-1] == head:
                yield from piped(step.pipeline, assignment, _as_seen_by(step, keys), depth + 1)
    elif not head and (block := _block_setting_dot(place.step)):
        yield from piped(block.pipeline, place.at(block), _as_seen_by(block, keys), depth + 1)
    elif head in ("", "$") and place.frame:
        yield from piped(place.frame.argument, place.frame.place, keys, depth + 1)


def _as_seen_by(step: Step, keys: ValuePath) -> ValuePath:
    """Inside a `range`, the keys are those of any one item."""
    return (ANY_KEY, *keys) if step.keyword == "range" else keys


def _block_setting_dot(step: Step) -> Step | None:
    block = step.parent
    while block and not block.keyword.endswith(("with", "range")):
        block = block.parent
    return block


def piped(pipeline: Pipeline, place: Place, rest: ValuePath = (), depth: int = 0) -> Iterator[ValuePath]:
    for operand, keys in _flowing(pipeline.commands, rest):
        yield from paths(operand, place, keys, depth)


def literals(operand: Operand, place: Place, rest: ValuePath = ()) -> Iterator[str]:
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


def mentioned(place: Place) -> Iterator[tuple[ValuePath, Pipeline, int]]:
    """Each value that the step names, with the command that it is given to."""
    for pipeline, index in place.step.pipeline.walk():
        command = pipeline.commands[index]
        function = function_of(command)
        if function in ("index", "get", "dig"):
            found = list(piped(Pipeline((), False, pipeline.commands[: index + 1]), place))
        elif function == "hasKey" and len(command) == 3:
            found = list(paths(command[1], place, (_key(command[2]),)))
        else:
            found = [path for word in command if word.kind == "word" or word.text for path in paths(word, place)]
        yield from ((path, pipeline, index) for path in found)
