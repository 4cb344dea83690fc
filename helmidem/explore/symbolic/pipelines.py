"""A step's pipeline as a term, with the helpers that it includes."""

import json
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Command, Operand, Pipeline, Step, function_of
from helmidem.explore.symbolic import context
from helmidem.explore.symbolic.algebra import applied, by_branch, resolved
from helmidem.explore.symbolic.blocks import Node
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.scope import BlockScope, Precondition, Word
from helmidem.explore.symbolic.terms import (
    NO_TEXT,
    NOTHING,
    OPAQUE,
    TRUE,
    Apply,
    CallResult,
    Constant,
    Deferred,
    Term,
    ValueAt,
    all_of,
    carrying,
    choice,
    negation,
)

_WORDS = {"true": TRUE, "false": Constant(False), "nil": NOTHING}
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_CHANGES_ITS_FIRST = ("set", "merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite")
_MAY_MATTER = re.compile(r"\$\w|\b(include|template|tpl|set|fail|required)\b")
_DEEPEST = 12
_MOST_INCLUDES = 5000  # for one template; what lies beyond is unknown


class Pipelines:
    """Makes terms of steps, and notes the volatile calls and the refusals among them."""

    def __init__(
        self, chart_index: ChartIndex, sought: re.Pattern[str], read: Callable[[Sequence[Node], BlockScope], Term]
    ) -> None:
        self.runs: list[tuple[Site, Precondition]] = []
        self.refusals: list[Term] = []  # the conditions of `fail` and `required`
        self._chart_index, self._sought, self._read = chart_index, sought, read
        self._helpers_left = _MOST_INCLUDES

    def may_matter(self, step: Step, scope: BlockScope) -> bool:
        """Whether the action may do more than print a value, which is all that most do."""
        has_call = Word(scope.source, step.start) in self._chart_index.sites_in_step
        return has_call or bool(scope.dot.sites or self._chart_index.volatile_values or _MAY_MATTER.search(step.body))

    def changed_by(self, step: Step) -> str | None:
        """The map that the step changes in place, as it is written."""
        commands = step.pipeline.commands
        if commands and function_of(commands[-1]) in _CHANGES_ITS_FIRST and len(commands[-1]) > 1:
            return commands[-1][1].text or "."
        return None

    def of_step(self, step: Step, scope: BlockScope) -> Term:
        pending = self._sites_in(step, scope)
        result = self._pipeline(step.pipeline, scope, pending)
        for site in pending.values():  # in a string that is given to `tpl`
            result = self._call(site, result, scope)
        return result

    def _sites_in(self, step: Step, scope: BlockScope) -> dict[int, Site]:
        """The sites in a step, by where each call begins.

        A helper's call has a site for each way in, and may have one for any other.
        """
        sites = self._chart_index.sites_in_step.get(Word(scope.source, step.start), ())
        found = {site.call.operand.start: site for site in sites if not site.via}
        for site in sites:
            if site.via and Word(site.via.source, site.via.operand.start) == scope.via:
                found[site.call.operand.start] = site
        return found

    def _pipeline(self, pipeline: Pipeline, scope: BlockScope, pending: dict[int, Site]) -> Term:
        piped: list[Term] = []
        for command in pipeline.commands:
            piped = [self._command(command, piped, scope, pending)]
        return piped[0] if piped else NOTHING

    def _command(self, command: Command, piped: list[Term], scope: BlockScope, pending: dict[int, Site]) -> Term:
        head, *rest = command
        if not (rest or piped):
            return self._operand(head, scope, pending)
        arguments = [*(self._operand(operand, scope, pending) for operand in rest), *piped]
        function = function_of(command)
        if function in ("include", "template") and rest:
            result = self._include(arguments, Word(scope.source, rest[0].start), scope)
        elif not function.isidentifier():
            result = self._method(head, arguments, scope, pending)
        else:
            self._note_refusal(function, arguments, scope)
            result = self._chart_index.algebra.call(function, arguments)
        site = pending.pop(head.start, None)
        return self._call(site, result, scope, arguments) if site else result

    def _note_refusal(self, function: str, arguments: list[Term], scope: BlockScope) -> None:
        if function == "fail":
            self.refusals.append(scope.precondition.condition)
        elif function == "required":
            self.refusals.append(all_of(scope.precondition.condition, negation(applied("isGiven", arguments[-1]))))

    def _call(self, site: Site, result: Term, scope: BlockScope, arguments: Sequence[Term] = ()) -> Term:
        self.runs.append((site, scope.precondition))
        can_move: Term = TRUE
        if site.volatile.rule == "map-order" and len(arguments) == 1:
            can_move = applied("gt", applied("len", arguments[0]), Constant(1))
        return CallResult(site, result, can_move)

    def _operand(self, operand: Operand, scope: BlockScope, pending: dict[int, Site]) -> Term:
        result = self._plain_operand(operand, scope, pending)
        if isinstance(result, ValueAt) and self._chart_index.volatile_values and result.path != result.scope:
            under = self._chart_index.volatile_values.items()
            sources = [source for path, source in under if path[: len(result.path)] == result.path]
            if any(source.value_path[-1] in operand.text or not scope.entered for source in sources):
                result = self._with_calls_of(sources, result, scope)
        site = pending.pop(operand.start, None)
        return self._call(site, result, scope) if site else result

    def _plain_operand(self, operand: Operand, scope: BlockScope, pending: dict[int, Site]) -> Term:
        if operand.kind == "string":
            return Constant(_unescaped(operand.text) if scope.source.text[operand.start] == '"' else operand.text)
        head, *fields = operand.text.split(".")
        if operand.group:
            result = self._pipeline(operand.group, scope, pending)
        elif _NUMBER.fullmatch(operand.text):
            return Constant(float(operand.text) if fields else int(operand.text))
        elif head.startswith("$"):
            result = scope.variables.get(head, OPAQUE)
        elif head:
            result = _WORDS.get(head) or applied(head)
        else:
            result = scope.dot
        for field in filter(None, fields):
            result = self._chart_index.algebra.field(result, field)
        return result

    def _method(self, head: Operand, arguments: list[Term], scope: BlockScope, pending: dict[int, Site]) -> Term:
        owner_text, _, method = head.text.rpartition(".")
        owner = self._plain_operand(head._replace(text=owner_text), scope, pending)
        if method == "Has":
            return by_branch(owner, lambda it: Apply("Has" if it is context.API_VERSIONS else "", tuple(arguments)))
        result: Term = Apply("", (owner, *arguments))
        if owner_text.endswith("Files"):
            name = resolved(arguments[0])
            pattern = str(name.value) if isinstance(name, Constant) else "*"
            texts = (source for source in self._chart_index.volatile_sources if source.file.kind == "text")
            matching = [source for source in texts if fnmatchcase(source.file.path or "", pattern)]
            result = self._with_calls_of(matching, result, scope)
        return result

    def _with_calls_of(self, sources: Sequence[Source], text: Term, scope: BlockScope) -> Term:
        """The text, bearing the volatile calls of these values or files.

        A value or a file that holds a template is taken to be on its way to `tpl`.
        """
        for source in sources:
            name = f"{source.file.shown} {source.span}"
            if name not in scope.entered:
                dot = scope.variables["$"]
                inner = BlockScope(
                    source, dot, {"$": dot}, Precondition(text, scope.precondition), None, (*scope.entered, name)
                )
                text = carrying(text, self._read(self._chart_index.tree_of(source), inner))
        return text

    def _include(self, arguments: list[Term], word: Word, scope: BlockScope) -> Term:
        dot = arguments[1] if len(arguments) > 1 else NOTHING

        def output(name: Term) -> Term:
            if not isinstance(name, Constant):
                return self._any_helper_named(name, dot, word, scope)
            if self._chart_index.leads_somewhere(str(name.value), self._sought):
                return self._enter(str(name.value), dot, word, scope)
            return Deferred(dot, lambda: self._enter(str(name.value), dot, word, scope))

        return by_branch(resolved(arguments[0]), output)

    def _any_helper_named(self, name: Term, dot: Term, word: Word, scope: BlockScope) -> Term:
        """The output of an include whose name the values decide: that of each helper whose name begins like it."""
        result: Term = Apply("", (dot,))
        layout = name.arguments[0] if isinstance(name, Apply) and name.arguments else NO_TEXT
        prefix = str(layout.value).partition("%")[0] if isinstance(layout, Constant) else ""
        for helper in dict.fromkeys(site.call.step.define for site in self._chart_index.calls.sites):
            if helper and prefix and helper.startswith(prefix):
                is_named = applied("eq", name, Constant(helper))
                inner = BlockScope(
                    scope.source, dot, {}, Precondition(is_named, scope.precondition), scope.via, scope.entered
                )
                result = choice(is_named, self._enter(helper, dot, word, inner), result)
        return result

    def _enter(self, name: str, dot: Term, word: Word, scope: BlockScope) -> Term:
        self._helpers_left -= 1
        if name in scope.entered or len(scope.entered) > _DEEPEST or self._helpers_left < 0:
            return Apply("", (dot,))
        if not (found := self._chart_index.included(name)):
            return Apply("", (dot,))
        source, nodes = found
        via = None if self._chart_index.templates.template(name) else scope.via or word
        return self._read(nodes, BlockScope(source, dot, {"$": dot}, scope.precondition, via, (*scope.entered, name)))


def _unescaped(text: str) -> str:
    try:
        return str(json.loads(f'"{text}"')) if "\\" in text else text
    except ValueError:
        return text
