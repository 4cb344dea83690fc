"""Reads a template down all of its branches, and notes the conditions of what happens in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.sources import File
from helmidem.chart.templates.syntax import Step
from helmidem.chart.tree import Mount
from helmidem.explore.symbolic import context
from helmidem.explore.symbolic.algebra import applied, entries_of, items_of, resolved
from helmidem.explore.symbolic.blocks import Branch, Node
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.pipelines import Pipelines
from helmidem.explore.symbolic.scope import BlockScope, Precondition, Word
from helmidem.explore.symbolic.terms import (
    FALSE,
    NO_TEXT,
    OPAQUE,
    PLACEHOLDER,
    TRUE,
    Apply,
    Conditional,
    Constant,
    Term,
    ValueAt,
    any_of,
    carrying,
    choice,
    negation,
    shows_in,
)

_MOST_LISTS = 16
_MOST_TURNS = 12
_COUNTERS = ("$i", "$idx", "$index", "$_")


class ResultUse(NamedTuple):
    """A place where the result of a volatile call may be printed, kept, or decide what is printed."""

    site: Site
    precondition: Precondition


class SymbolicReader:
    """Reads one template of one chart. Helpers that may hold `sought` text, or a call, are read at once."""

    def __init__(self, chart_index: ChartIndex, file: File, mount: Mount, sought: re.Pattern[str]) -> None:
        self.uses: list[ResultUse] = []
        self.matches: list[Precondition] = []  # of text that `sought` matches
        self.fixed_tests: set[Word] = set()  # those that no value changes
        self._chart_index, self._sought = chart_index, sought
        self._pipelines = Pipelines(chart_index, sought, self._read)
        self.runs, self.refusals = self._pipelines.runs, self._pipelines.refusals
        dot = context.dot_of(mount, file.path or "", chart_index.templates)
        precondition = Precondition(context.is_enabled(mount, chart_index.templates))
        self._read(chart_index.tree_of(file.sources[0]), BlockScope(file.sources[0], dot, {"$": dot}, precondition))

    def _read(self, nodes: Sequence[Node], scope: BlockScope) -> Term:
        """What a helper's nodes print. For the template itself, only whether they print anything."""
        parts = [part for node in nodes for part in self._printed_by(node, scope)]
        return self._joined(parts, scope)

    def _joined(self, parts: list[Term], scope: BlockScope) -> Term:
        if not scope.entered:
            return any_of(parts)
        parts = [part for part in parts if not (isinstance(part, Constant) and part.value == "")]
        return parts[0] if len(parts) == 1 else applied("print", *parts)

    def _printed_by(self, node: Node, scope: BlockScope) -> Iterator[Term]:
        if isinstance(node, str):
            if self._sought.search(node):
                self.matches.append(scope.precondition)
            if scope.entered:
                yield Constant(node)
            elif not node.isspace():
                yield TRUE
        elif isinstance(node, Step):
            yield from self._action(node, scope)
        else:
            yield self._branches(node.branches, scope)

    def _action(self, step: Step, scope: BlockScope) -> Iterator[Term]:
        if not (scope.entered or step.pipeline.variables or self._pipelines.may_matter(step, scope)):
            yield TRUE
            return
        result = self._pipelines.of_step(step, scope)
        if changed := self._pipelines.changed_by(step):
            self._note_uses(result, scope.precondition)  # any template may read it from there
            if changed in scope.variables and changed != "$":
                scope.variables[changed] = result
        if step.pipeline.variables:
            self._assign(step, result, scope)
        elif scope.entered:
            yield applied("print", result)
        else:
            self._note_uses(result, scope.precondition)
            yield TRUE

    def _assign(self, step: Step, value: Term, scope: BlockScope) -> None:
        for name in step.pipeline.variables:
            if step.pipeline.declares:
                scope.declare(name, value)
            else:
                scope.variables[name] = value

    def _note_uses(self, term: Term, precondition: Precondition) -> None:
        for site in sorted(term.sites, key=lambda site: site.index):
            self.uses.append(ResultUse(site, Precondition(shows_in(term, site), precondition)))

    def _branches(self, branches: Sequence[Branch], scope: BlockScope) -> Term:
        if not branches:
            return _no_output(scope)
        (step, nodes), *later = branches
        if step.keyword in ("else", "block"):
            return self._read(nodes, scope)
        test = self._pipelines.of_step(step, scope)
        if step.keyword == "range":
            return self._loop(branches[0], test, later, scope)
        taken, passed = scope.inner(step, test), scope.inner(step, negation(test))
        for inner in (taken, passed):
            self._assign(step, test, inner)
        if step.keyword.endswith("with"):
            taken.dot = test
        if isinstance(test, Constant):
            self.fixed_tests.add(Word(scope.source, step.start))
        then = NO_TEXT if _is_never(taken) else self._read(nodes, taken)
        otherwise = NO_TEXT if _is_never(passed) else self._branches(later, passed)
        _merge_variables(scope, test, taken, passed)
        if not scope.entered:
            self._note_uses(test, Precondition(any_of([then, otherwise]), scope.precondition))
        return choice(test, then, otherwise)

    def _loop(self, loop: Branch, over: Term, later: Sequence[Branch], scope: BlockScope) -> Term:
        printed = [self._turns(loop, resolved(over), scope, _MOST_LISTS)]
        if later:
            when_empty = self._branches(later, scope.inner(loop.step, negation(over)))
            printed.append(choice(over, _no_output(scope), when_empty))
        output = self._joined(printed, scope)
        if scope.entered:
            return carrying(output, over)
        self._note_uses(over, Precondition(output, scope.precondition))
        return output

    def _turns(self, loop: Branch, over: Term, scope: BlockScope, lists: int) -> Term:
        """What a `range` prints.

        Where the values choose between lists, the loop is read once for each, up to that many.
        """
        if isinstance(over, Conditional) and lists > 1:
            taken, passed = scope.inner(loop.step, over.test), scope.inner(loop.step, negation(over.test))
            then = self._turns(loop, over.then, taken, lists // 2)
            otherwise = self._turns(loop, over.otherwise, passed, lists // 2)
            _merge_variables(scope, over.test, taken, passed)
            return choice(over.test, then, otherwise)
        printed = []
        for turn in _turns_of(over, loop.step, self._chart_index):
            inner = scope.inner(loop.step, turn.happens)
            inner.dot = turn.item
            for name, value in zip(reversed(loop.step.pipeline.variables), (turn.item, turn.key), strict=False):
                inner.declare(name, value)
            printed.append(choice(turn.happens, self._read(loop.nodes, inner), _no_output(scope)))
            _merge_variables(scope, turn.happens, inner, replace(scope))
        return self._joined(printed, scope)


def _no_output(scope: BlockScope) -> Term:
    return NO_TEXT if scope.entered else FALSE


def _is_never(scope: BlockScope) -> bool:
    return isinstance(scope.precondition.passes, Constant) and not scope.precondition.passes.value


def _merge_variables(scope: BlockScope, test: Term, taken: BlockScope, passed: BlockScope) -> None:
    """Bring the variables of two branches together again.

    What a branch assigns lasts beyond it. What it declares does not.
    """
    for name, before in scope.variables.items():
        then, otherwise = (before if name in inner.declared else inner.variables[name] for inner in (taken, passed))
        scope.variables[name] = choice(test, then, otherwise)


class Turn(NamedTuple):
    """One turn, and the condition under which it happens."""

    happens: Term
    key: Term
    item: Term


def _turns_of(over: Term, step: Step, chart_index: ChartIndex) -> list[Turn]:
    """The turns of a `range` over this term."""
    if (items := items_of(over)) is not None:
        return [Turn(TRUE, Constant(index), item) for index, item in enumerate(items[:_MOST_TURNS])]
    if (entries := entries_of(over)) is not None:
        return [Turn(TRUE, Constant(key), entries[key]) for key in list(entries)[:_MOST_TURNS]]
    if isinstance(over, ValueAt):
        keys = _keys(over, step, chart_index)[:_MOST_TURNS]
        return [Turn(over, Constant(key), chart_index.algebra.field(over, key)) for key in keys]
    return [Turn(over, OPAQUE, Apply("first", (over,)))]  # one turn stands for them all


def _keys(over: ValueAt, step: Step, chart_index: ChartIndex) -> list[str | int]:
    """The keys that a map or list has now or, if it is empty, the one that a placeholder would have."""
    present = chart_index.start.read(over.path)
    if isinstance(present, dict):
        return list(present) or [PLACEHOLDER]
    if isinstance(present, list):
        return list(range(len(present))) or [0]
    variables = step.pipeline.variables
    return [PLACEHOLDER] if len(variables) == 2 and variables[0] not in _COUNTERS else [0]
