"""Reads a template down all of its branches, and notes the conditions of what happens in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.charts.tree import Mount
from helmidem.explore.symbolic import context, loops
from helmidem.explore.symbolic.algebra import applied, resolved
from helmidem.explore.symbolic.blocks import Branch, Node
from helmidem.explore.symbolic.flow import shows_in
from helmidem.explore.symbolic.library import Library
from helmidem.explore.symbolic.pipelines import Pipelines
from helmidem.explore.symbolic.scope import Guard, Scope, Word
from helmidem.explore.symbolic.terms import (
    FALSE,
    NO_TEXT,
    TRUE,
    Choice,
    Constant,
    Term,
    any_of,
    carrying,
    choice,
    negation,
)
from helmidem.templates.sites import Site
from helmidem.templates.sources import File
from helmidem.templates.syntax import Step

_MOST_LISTS = 16


class Use(NamedTuple):
    """A place where the result of a volatile call may be printed, kept, or decide what is printed."""

    site: Site
    guard: Guard


class Reader:
    """Reads one template of one chart. Helpers that may hold `sought` text, or a call, are read at once."""

    def __init__(self, library: Library, file: File, mount: Mount, sought: re.Pattern[str]) -> None:
        self.uses: list[Use] = []
        self.sightings: list[Guard] = []  # of text that `sought` matches
        self.fixed_tests: set[Word] = set()  # those that no value changes
        self._library, self._sought = library, sought
        self._pipelines = Pipelines(library, sought, self._read)
        self.runs, self.refusals = self._pipelines.runs, self._pipelines.refusals
        dot = context.dot_of(mount, file.path or "", library.templates)
        guard = Guard(context.is_enabled(mount, library.templates))
        self._read(library.tree_of(file.sources[0]), Scope(file.sources[0], dot, {"$": dot}, guard))

    def _read(self, nodes: Sequence[Node], scope: Scope) -> Term:
        """What a helper's nodes print. For the template itself, only whether they print anything."""
        parts = [part for node in nodes for part in self._printed_by(node, scope)]
        return self._joined(parts, scope)

    def _joined(self, parts: list[Term], scope: Scope) -> Term:
        if not scope.entered:
            return any_of(parts)
        parts = [part for part in parts if not (isinstance(part, Constant) and part.value == "")]
        return parts[0] if len(parts) == 1 else applied("print", *parts)

    def _printed_by(self, node: Node, scope: Scope) -> Iterator[Term]:
        if isinstance(node, str):
            if self._sought.search(node):
                self.sightings.append(scope.guard)
            if scope.entered:
                yield Constant(node)
            elif not node.isspace():
                yield TRUE
        elif isinstance(node, Step):
            yield from self._action(node, scope)
        else:
            yield self._branches(node.branches, scope)

    def _action(self, step: Step, scope: Scope) -> Iterator[Term]:
        if not (scope.entered or step.pipeline.variables or self._pipelines.may_matter(step, scope)):
            yield TRUE
            return
        result = self._pipelines.of_step(step, scope)
        if changed := self._pipelines.changed_by(step):
            self._note_uses(result, scope.guard)  # any template may read it from there
            if changed in scope.variables and changed != "$":
                scope.variables[changed] = result
        if step.pipeline.variables:
            self._assign(step, result, scope)
        elif scope.entered:
            yield applied("print", result)
        else:
            self._note_uses(result, scope.guard)
            yield TRUE

    def _assign(self, step: Step, value: Term, scope: Scope) -> None:
        for name in step.pipeline.variables:
            if step.pipeline.declares:
                scope.declare(name, value)
            else:
                scope.variables[name] = value

    def _note_uses(self, term: Term, guard: Guard) -> None:
        for site in sorted(term.sites, key=lambda site: site.index):
            self.uses.append(Use(site, Guard(shows_in(term, site), guard)))

    def _branches(self, branches: Sequence[Branch], scope: Scope) -> Term:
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
            self._note_uses(test, Guard(any_of([then, otherwise]), scope.guard))
        return choice(test, then, otherwise)

    def _loop(self, loop: Branch, over: Term, later: Sequence[Branch], scope: Scope) -> Term:
        printed = [self._turns(loop, resolved(over), scope, _MOST_LISTS)]
        if later:
            when_empty = self._branches(later, scope.inner(loop.step, negation(over)))
            printed.append(choice(over, _no_output(scope), when_empty))
        output = self._joined(printed, scope)
        if scope.entered:
            return carrying(output, over)
        self._note_uses(over, Guard(output, scope.guard))
        return output

    def _turns(self, loop: Branch, over: Term, scope: Scope, lists: int) -> Term:
        """Where the values choose between lists, the loop is read once for each, up to that many."""
        if isinstance(over, Choice) and lists > 1:
            taken, passed = scope.inner(loop.step, over.test), scope.inner(loop.step, negation(over.test))
            then = self._turns(loop, over.then, taken, lists // 2)
            otherwise = self._turns(loop, over.otherwise, passed, lists // 2)
            _merge_variables(scope, over.test, taken, passed)
            return choice(over.test, then, otherwise)
        printed = []
        for turn in loops.turns(over, loop.step, self._library):
            inner = scope.inner(loop.step, turn.happens)
            inner.dot = turn.item
            for name, value in zip(reversed(loop.step.pipeline.variables), (turn.item, turn.key), strict=False):
                inner.declare(name, value)
            printed.append(choice(turn.happens, self._read(loop.nodes, inner), _no_output(scope)))
            _merge_variables(scope, turn.happens, inner, replace(scope))
        return self._joined(printed, scope)


def _no_output(scope: Scope) -> Term:
    return NO_TEXT if scope.entered else FALSE


def _is_never(scope: Scope) -> bool:
    return isinstance(scope.guard.passes, Constant) and not scope.guard.passes.value


def _merge_variables(scope: Scope, test: Term, taken: Scope, passed: Scope) -> None:
    """What a branch assigns lasts beyond it. What it declares does not."""
    for name, before in scope.variables.items():
        then, otherwise = (before if name in inner.declared else inner.variables[name] for inner in (taken, passed))
        scope.variables[name] = choice(test, then, otherwise)
