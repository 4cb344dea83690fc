"""Follows volatile results through one template or helper: its variables, its blocks and its functions."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.branches import traits
from helmidem.chart.templates.branches.flow import (
    ADDED,
    ANY,
    CLEAN,
    Flow,
    Shared,
    anywhere_in,
    field,
    nested,
    own,
    printed,
)
from helmidem.chart.templates.branches.functions import METHODS, Argument, Functions, entry
from helmidem.chart.templates.branches.release_map import is_a_new_key, path_in_release
from helmidem.chart.templates.branches.traits import FILLED, SHUFFLED, Traits, words
from helmidem.chart.templates.calls import steps_in_literal
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Command, Operand, Pipeline, Step, function_of

_IGNORING = words("fail kindIs kindOf typeIs typeIsLike typeOf lookup")
_MERGING = words("merge mergeOverwrite")
_MAKING_A_MAP = words("dict fromYaml fromJson deepCopy")
_UNKNOWN: Flow = frozenset({((), Traits.NONE)})


class Scope:
    """One template or helper, read with one dot."""

    def __init__(self, shared: Shared, source: Source, dot: Flow) -> None:
        self._shared, self._source, self._root = shared, source, dot
        self._dots: dict[Step, Flow] = {}
        self._variables: dict[tuple[Step | None, str], Flow] = defaultdict(frozenset)  # by the step that declares it
        self._declared: dict[tuple[Step | None, str], Step] = {}  # by the block that it lives in
        self._uncounted: set[Step] = set()  # the loops whose number of rounds is volatile
        self._step: Step

    def output(self, steps: Sequence[Step]) -> Flow:
        """What the steps print. A loop may hand a variable backwards, so they are read until none gains anything."""
        while True:
            before, self._declared = dict(self._variables), {}
            output = CLEAN.union(*map(self._read, steps))
            if before == self._variables:
                return output

    @property
    def _place(self) -> value_flow.TemplatePlace:
        return value_flow.TemplatePlace(self._source, self._step)

    @property
    def _functions(self) -> Functions:
        return Functions(self._shared, self._place)

    def _read(self, step: Step) -> Flow:
        self._step, pipeline = step, step.pipeline
        if not pipeline.commands:
            return CLEAN
        flow = self._pipeline(pipeline)
        result = Argument(flow, _end_of(pipeline.commands[-1]), is_piped=True)
        if step.keyword == "range":
            flow = self._loop(step, result)
        elif step.keyword.endswith(("if", "with")):
            self._functions.test(result, "emptiness", step.keyword, FILLED)
        if flow and step.keyword.endswith(("with", "range", "block")):
            self._dots[step] = flow
        if pipeline.variables and _makes_a_map(pipeline):
            flow |= self._shared.stored  # it may be handed to a helper that fills it
        self._assign(pipeline, flow, step if step.keyword else step.parent)
        if step in self._uncounted:
            return _UNKNOWN
        return CLEAN if step.keyword or pipeline.variables else printed(flow)

    def _loop(self, step: Step, over: Argument) -> Flow:
        """Note what a `range` decides. Returns what each entry may be."""
        self._functions.test(over, "length", "range", FILLED)
        sure = [sure for _, sure in own(over.flow)]
        if any(not one & FILLED for one in sure):
            self._uncounted.add(step)
        if any(one & SHUFFLED for one in sure) and self._compares_places(step):
            self._functions.test(over, "order", "range", Traits.NONE)
        return self._shared.field(over.flow, ANY)

    def _compares_places(self, loop: Step) -> bool:
        """Whether a `range` gives its entries' places a name that a test or a helper then reads."""
        place, *entry = loop.pipeline.variables or [""]
        reads = re.compile(rf"\b(eq|ne|lt|le|gt|ge|and|or|not|index|include|template)\b.*{re.escape(place)}\b", re.S)
        later = (step for step in self._source.steps if step.start > loop.start and step.define == loop.define)
        return bool(entry) and place != "$_" and any(reads.search(step.body) for step in later)

    def _assign(self, pipeline: Pipeline, flow: Flow, block: Step | None) -> None:
        is_carried_over = not pipeline.declares and any(self._is_in(loop) for loop in self._uncounted)
        if is_carried_over or self._step in self._uncounted:
            flow |= _UNKNOWN
        for name in pipeline.variables:
            if pipeline.declares:
                self._declared[block, name] = self._step
            is_key = len(pipeline.variables) > 1 and name == pipeline.variables[0]
            if flow and name != "$_" and (not is_key or self._step in self._uncounted):
                self._variables[self._declaration(name), name] |= flow

    def _is_in(self, block: Step) -> bool:
        return any(test is block for test, _ in self._step.conditions())

    def _declaration(self, name: str) -> Step | None:
        block: Step | None = self._step
        while block and (block, name) not in self._declared:
            block = block.previous or block.parent
        return self._declared.get((block, name))

    def _pipeline(self, pipeline: Pipeline) -> Flow:
        flow = CLEAN
        piped: list[Argument] = []
        for command in pipeline.commands:
            flow = self._command(command, piped)
            piped = [Argument(flow, _end_of(command), is_piped=True)]
        return flow

    def _operand(self, operand: Operand) -> Flow:
        shared = self._shared
        if operand.kind == "string":
            steps = steps_in_literal(operand, self._source.text) if shared.templates.calls_tpl else ()
            return Scope(shared, self._source, shared.tpl_context).output(steps) if steps else CLEAN
        head, *fields = operand.text.split(".")
        call = shared.calls.get((self._source, operand.start))
        if call and call.startswith("."):
            return _result_of(call, ()) | (shared.in_release if call == ".Release" else CLEAN)
        if operand.group:
            flow = self._pipeline(operand.group)
            self._assign(operand.group, flow, self._step.parent)
        elif call:
            flow = _result_of(call, ())
        elif head == "$":
            flow = self._root
        elif head.startswith("$"):
            flow = self._variables.get((self._declaration(head), head), CLEAN)
        elif head:
            return CLEAN
        else:
            flow = self._dot()
        return reduce(shared.field, filter(None, fields), flow) if flow or shared.stored or shared.in_values else CLEAN

    def _dot(self) -> Flow:
        block = self._step.parent
        while block and not block.keyword.endswith(("with", "range", "block")):
            block = block.parent
        return self._dots.get(block, CLEAN) if block else self._root

    def _command(self, command: Command, piped: list[Argument]) -> Flow:
        first, shared = command[0], self._shared
        if len(command) == 1 and not piped:
            return self._operand(first)
        arguments = [*(Argument(self._operand(operand), operand) for operand in command[1:]), *piped]
        function = re.sub(r"^must(.)", lambda match: match[1].lower(), function_of(command))
        receiver, _, method = first.text.rpartition(".")
        if method in METHODS and (receiver or first.group or first.text.startswith(".")):
            function = method
            arguments.insert(0, Argument(self._operand(first._replace(text=receiver)), first))
        elif call := shared.calls.get((self._source, first.start)):
            if call in ("keys", "values"):
                return _result_of(call, ()).union(*(anywhere_in(one.flow) for one in arguments if call == "values"))
            if call.startswith("rand") and any(own(one.flow) for one in arguments):
                return _UNKNOWN  # not even its length is sure
            if call not in traits.FORMATTING or not any(own(one.flow) for one in arguments):
                return _result_of(call, command[1:])
        elif any(word.kind == "string" and (self._source, word.start) in shared.calls for word in command):
            return _result_of(".Release.Revision", ())  # `index .Release "Revision"`
        if function in ("include", "template") and arguments:
            name, dot = arguments[0], arguments[1].flow if arguments[1:] else CLEAN
            return shared.include(name.operand.text if name.operand.kind == "string" else None, dot)
        if function == "tpl" and arguments:
            return printed(arguments[0].flow) | shared.tpl(arguments[-1].flow)
        if function in _IGNORING or not (any(one.flow for one in arguments) or shared.stored):
            return CLEAN
        if function == "set" and len(arguments) == 3:
            return self._store(arguments[0], entry(*arguments[1:]), (arguments[1], arguments[2]))
        if function in _MERGING:
            return self._store(arguments[0], CLEAN.union(*(one.flow for one in arguments[1:])))
        return self._functions.result(function, command, arguments)

    def _store(self, target: Argument, entries: Flow, pair: tuple[Argument, Argument] | None = None) -> Flow:
        """Put entries into a map. Unless it is known which map that is, any template may hold it.

        `pair` is the key and the value, where they are written out.
        """
        shared, operand, name = self._shared, target.operand, target.operand.text
        declaration = self._declaration(name) if re.fullmatch(r"\$\w+", name) else None
        maker = declaration.pipeline if declaration and not declaration.keyword else operand.group
        is_own = name == "dict" or bool(maker and _makes_a_map(maker))
        if entries and declaration:
            self._variables[declaration, name] |= entries
        bounded = anywhere_in(entries) if _is_deep(entries) else entries
        paths = list(value_flow.paths(operand, self._place))
        for path in paths if entries else ():
            shared.store_in_values(path, bounded)
        if is_own or paths:
            return target.flow | entries
        in_release = path_in_release(operand, self._place) if shared.release_has_one_name else None
        if shared.in_release and shared.in_release <= target.flow:  # it may be `.Release` itself
            shared.release_holds_other_maps |= not pair or self._may_be_a_shared_map(pair[1])
        if in_release is None or (in_release and shared.release_holds_other_maps):
            shared.stored |= anywhere_in(entries - own(entries))
        elif not in_release and pair and is_a_new_key(pair[0].operand, self._place):
            shared.in_release |= nested(field(bounded - own(bounded), ANY), ADDED)
        else:
            shared.in_release |= reduce(nested, in_release, bounded - own(bounded))
        return target.flow | entries

    def _may_be_a_shared_map(self, value: Argument) -> bool:
        """Whether a value may be a map that can be reached without `.Release`."""
        is_plain = value.operand.kind == "string" or value.operand.text in ("dict", "true", "false")
        return not (is_plain or own(value.flow) or path_in_release(value.operand, self._place))


def _makes_a_map(pipeline: Pipeline) -> bool:
    return bool(pipeline.commands) and function_of(pipeline.commands[-1]) in _MAKING_A_MAP


def _is_deep(flow: Flow) -> bool:
    """Whether a map that is stored in itself may have grown, which must end."""
    return any(len(path) > 2 for path, _ in flow)


def _end_of(command: Command) -> Operand:
    return Operand("word", "", command[-1].end, command[-1].end)


def _result_of(function: str, arguments: Sequence[Operand]) -> Flow:
    return frozenset({((), traits.of_call(function, arguments) or Traits.NONE)})
