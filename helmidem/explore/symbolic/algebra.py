"""Functions and fields applied to terms, each brought into the simplest form that the solver can work on."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

from helmidem.explore.symbolic import functions
from helmidem.explore.symbolic.terms import (
    NO_TEXT,
    NOTHING,
    Apply,
    CallResult,
    Conditional,
    Constant,
    Deferred,
    Path,
    Term,
    ValueAt,
    all_of,
    any_of,
    choice,
    negation,
)

_SYNONYMS = {"tuple": "list", "get": "index", "push": "append"}
_CHANGES_NOTHING = ("deepCopy", "uniq")
_MOST_CONSTANTS = 8  # in a choice that a function is applied to branch by branch


def applied(function: str, *arguments: Term) -> Term:
    """A function that has no rule of its own, worked out where its arguments allow."""
    open_ones = [argument for argument in arguments if not isinstance(argument, Constant)]
    if not open_ones:
        constants = [argument.value for argument in arguments if isinstance(argument, Constant)]
        result = functions.computed(function, constants)
        if result is not functions.UNKNOWN:
            return Constant(result)
    elif len(open_ones) == 1 and functions.is_known(function) and _is_among_few_constants(open_ones[0]):
        return by_branch(
            open_ones[0],
            lambda branch: applied(function, *(branch if given in open_ones else given for given in arguments)),
        )
    return Apply(function, arguments)


def _is_among_few_constants(term: Term) -> bool:
    waiting, constants = [term], 0
    while waiting and constants <= _MOST_CONSTANTS:
        branch = waiting.pop()
        if isinstance(branch, Conditional):
            waiting += [branch.then, branch.otherwise]
        elif isinstance(branch, Constant):
            constants += 1
        else:
            return False
    return not waiting


def by_branch(term: Term, change: Callable[[Term], Term]) -> Term:
    """The same choice, with each of its outcomes changed."""
    changed: dict[Term, Term] = {}

    def visit(branch: Term) -> Term:
        if branch not in changed:
            if isinstance(branch, Conditional):
                changed[branch] = choice(branch.test, visit(branch.then), visit(branch.otherwise))
            else:
                changed[branch] = change(branch)
        return changed[branch]

    return visit(term)


def resolved(term: Term) -> Term:
    """The term with its helpers read, for where its form matters: a key, a helper's name, a list to go through."""
    if isinstance(term, Deferred) and not term.sites:
        return resolved(term.output)
    if isinstance(term, Apply) and functions.is_known(term.function) and term.function not in ("dict", "list", "tpl"):
        return applied(term.function, *map(resolved, term.arguments))
    return term


def items_of(term: Term) -> Sequence[Term] | None:
    """The items of a list whose length no value changes."""
    if isinstance(term, Constant) and isinstance(term.value, list):
        return [Constant(item) for item in term.value]
    return term.arguments if isinstance(term, Apply) and term.function == "list" else None


def entries_of(term: Term) -> dict[str, Term] | None:
    """The entries of a map whose keys no value changes."""
    if isinstance(term, Constant) and isinstance(term.value, dict):
        return {key: Constant(value) for key, value in term.value.items()}
    if not (isinstance(term, Apply) and term.function == "dict"):
        return None
    pairs = zip(term.arguments[::2], term.arguments[1::2], strict=False)
    return {str(key.value): value for key, value in pairs if isinstance(key, Constant)}


def map_of(**entries: Term) -> Term:
    return Apply("dict", tuple(term for key, value in entries.items() for term in (Constant(key), value)))


def _first_not_empty(terms: Sequence[Term]) -> Term:
    return reduce(lambda later, term: choice(term, term, later), reversed(terms))


class Algebra:
    """Makes terms, and learns the shape of the values from the fields that are read."""

    def __init__(self) -> None:
        self.keys_read: dict[Path, list[str | int]] = defaultdict(list)
        self._fields: dict[tuple[Term, str | int], Term] = {}

    def field(self, term: Term, key: str | int) -> Term:
        if (term, key) not in self._fields:
            self._fields[term, key] = by_branch(term, lambda branch: self._field(branch, key))
        return self._fields[term, key]

    def _field(self, term: Term, key: str | int) -> Term:
        if key == "AsMap":
            return term
        if isinstance(term, ValueAt):
            self.keys_read[term.path].append(key)
            is_global = key == "global" and term.path == term.scope
            return ValueAt((key,) if is_global else (*term.path, key), term.scope)
        if isinstance(term, Deferred):
            return Deferred(term, lambda: self.field(term.output, key))
        if isinstance(term, CallResult):
            return CallResult(term.site, self.field(term.result, key), term.can_move)
        if (entries := entries_of(term)) is not None:
            return entries.get(str(key), NOTHING)
        if isinstance(key, int) and (items := items_of(term)) and key < len(items):
            return items[key]
        if isinstance(term, Apply) and term.function == "merge":
            return _first_not_empty([self.field(entries, key) for entries in term.arguments])
        return applied("index", term, Constant(key))

    def _indexed(self, term: Term, keys: Sequence[Term]) -> Term:
        if not keys:
            return term

        def under(key: Term) -> Term:
            if isinstance(key, Constant) and isinstance(key.value, str | int):
                return self.field(term, key.value)
            return Apply("index", (term, key))

        return self._indexed(by_branch(resolved(keys[0]), under), keys[1:])

    def call(self, function: str, arguments: Sequence[Term]) -> Term:
        if function.startswith("must"):  # the same, but for how it fails
            function = function[4:5].lower() + function[5:]
        function = _SYNONYMS.get(function, function)
        match function, arguments:
            case "not" | "empty", [only]:
                return negation(only)
            case "and", [_, *_]:
                return reduce(lambda later, term: choice(term, later, term), reversed(arguments))
            case "or" | "coalesce", [_, *_]:
                return _first_not_empty(arguments)
            case "all", _:
                return all_of(*arguments)
            case "any", _:
                return any_of(arguments)
            case "default", [fallback, given]:
                return choice(given, given, fallback)
            case "ternary", [then, otherwise, test]:
                return choice(test, then, otherwise)
            case "fail", _:
                return NO_TEXT
            case "required", [_, given]:
                return given
            case "index", [container, *keys]:
                return self._indexed(container, keys)
            case "dig", [*keys, fallback, container]:
                found = self._indexed(container, keys)
                return choice(applied("isPresent", found), found, fallback)
            case "hasKey", [container, key] if not isinstance(container, Constant):
                return applied("isPresent", self._indexed(container, [key]))
            case "first", [ValueAt() as listed]:
                return self.field(listed, 0)
            case "first" | "last", [listed] if items := items_of(listed):
                return items[0] if function == "first" else items[-1]
            case "append", [listed, item] if (items := items_of(listed)) is not None:
                return applied("list", *items, item)
            case "mergeOverwrite", [_, *_]:
                return applied("merge", *reversed(arguments))
            case "set", [container, key, value]:
                return Apply("merge", (applied("dict", key, value), container))
            case "tpl", [text, _]:
                return applied("tpl", text)
            case "fromYaml" | "fromJson" | "fromYamlArray" | "fromJsonArray", [text]:
                return _parsed(text)
            case _, [only] if function in _CHANGES_NOTHING:
                return only
        return applied(function, *arguments)


def _parsed(text: Term) -> Term:
    """The term that `fromYaml` makes of a text.

    Helpers can only return text, so they return a map by `toYaml`, and the caller reads it back.
    """
    if isinstance(text, Deferred):
        return Deferred(text, lambda: _parsed(text.output))
    if isinstance(text, Conditional):
        return by_branch(text, _parsed)
    if isinstance(text, Apply) and text.function in ("toYaml", "toJson") and text.arguments:
        return text.arguments[0]
    if isinstance(text, Apply) and text.function in ("print", "tpl"):
        parts = [part for part in text.arguments if not (isinstance(part, Constant) and str(part.value).isspace())]
        if len(parts) == 1:
            return _parsed(parts[0])
    return Apply("fromYaml", (text,))
