"""Evaluates an HCL expression, as far as the files tell it. The rest is `Unknown`, never a guess."""

import operator
import textwrap
from collections.abc import Callable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, Protocol

from lark.exceptions import LarkError

from helmidem.inputs.terraform import functions, templates
from helmidem.inputs.terraform.budget import Budget, TooLargeError
from helmidem.inputs.terraform.syntax import Expression, parse_expression, parts_of, word_of
from helmidem.inputs.terraform.types import are_equal, may_differ_in_type, unified
from helmidem.inputs.terraform.unknown import (
    Configured,
    FileText,
    Unknown,
    as_bool,
    as_number,
    as_text,
    pairs_of,
    unknown_from,
)
from helmidem.support.errors import HelmidemError

_LITERALS = {"true": True, "false": False, "null": None}
_OF_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": lambda left, right: abs(left) % abs(right) * (1 if left >= 0 else -1),
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# These only pass on a value that has been paid for.
_MAKE_NOTHING = ("expr_term", "braces_index", "identifier", "get_attr_expr_term", "index_expr_term", "conditional")
# Terraform would refuse it too: a missing key or file. `try` goes on to its next argument after these alone.
_ABSENT = (KeyError, IndexError, FileNotFoundError)
_FAILURES = (*_ABSENT, TypeError, ValueError, AttributeError, ArithmeticError, StopIteration, RecursionError, LarkError)


class Surroundings(Protocol):
    """What an expression can reach: its module's names, and files."""

    def look_up(self, first: str, second: str) -> Any:
        """Return the value of `first.second`, such as `var.size`."""

    def file_at(self, path: str) -> Path: ...

    def read(self, file: Path) -> FileText: ...


class HclEvaluator:
    """Evaluates expressions in one module, with the names that `for`, `each` and `count` have bound."""

    def __init__(self, surroundings: Surroundings, names: Mapping[str, Any], budget: Budget) -> None:
        self._surroundings, self._names, self._budget = surroundings, names, budget

    def binding(self, names: Mapping[str, Any]) -> "HclEvaluator":
        return HclEvaluator(self._surroundings, {**self._names, **names}, self._budget)

    def evaluate(self, expression: Expression) -> Any:
        try:
            return self._value(expression)
        except FileNotFoundError as error:
            return Unknown((f"the missing file {error.filename}",))
        except TooLargeError:
            return Unknown((f"a value that is too large (line {expression.meta.line})",))
        except HelmidemError as error:
            return Unknown((f"what cannot be read ({error})",))
        except _FAILURES:
            return Unknown((f"an expression that is not evaluated (line {expression.meta.line})",))

    def _value(self, node: Expression) -> Any:
        self._budget.step()
        value = self._computed(node)
        if node.data not in _MAKE_NOTHING:
            self._budget.charge_for(value)
        return value

    def _computed(self, node: Expression) -> Any:
        parts = parts_of(node)
        match node.data:
            case "expr_term" | "braces_index":
                return self._value(parts[0])
            case "int_lit" | "float_lit":
                return as_number(int(word_of(node)) if node.data == "int_lit" else word_of(node))
            case "literal_value":
                return _LITERALS[word_of(node)]
            case "identifier":
                return self._names.get(word_of(node), Unknown((word_of(node),)))
            case "string":
                return self._template(word_of(node), is_quoted=True)
            case "heredoc_template" | "heredoc_template_trim":
                _opening, *lines, _closing = word_of(node).removesuffix("\n").split("\n")
                text = "".join(f"{line}\n" for line in lines)
                return self._template(text if node.data == "heredoc_template" else textwrap.dedent(text))
            case "tuple":
                return [self.evaluate(part) for part in parts]
            case "object":
                return self._object(parts)
            case "get_attr_expr_term" | "index_expr_term":
                return self._element(*parts)
            case "attr_splat_expr_term" | "full_splat_expr_term":
                return self._splat(*parts)
            case "conditional":
                return self._choice(*parts)
            case "unary_op":
                operand = self._value(parts[0])
                return unknown_from(operand) or (not as_bool(operand) if word_of(node) == "!" else -as_number(operand))
            case "binary_op":
                return self._operation(parts[0], *parts_of(parts[1]))
            case "function_call":
                return self._call(parts)
            case "for_tuple_expr" | "for_object_expr":
                return self._comprehension(node)
        raise ValueError(f"{node.data} is not evaluated")

    def _choice(self, test: Expression, if_true: Expression, if_false: Expression) -> Any:
        condition = self._value(test)
        if isinstance(condition, Unknown):
            return unknown_from(condition)
        chosen, other = (if_true, if_false) if as_bool(condition) else (if_false, if_true)
        value = self._value(chosen)
        # The other result has a say in the type alone, which changes nothing about a string.
        return value if isinstance(value, str | Unknown | None) else unified([value, self.evaluate(other)])[0]

    def _template(self, text: str, *, is_quoted: bool = False) -> Any:
        def evaluate(source: str, names: Mapping[str, Any]) -> Any:
            return self.binding(names)._value(parse_expression(source))

        return templates.render(text, evaluate, self._budget, is_quoted=is_quoted)

    def _object(self, elements: list[Expression]) -> Any:
        found = {}
        for written_key, value in map(parts_of, elements):
            (term,) = parts_of(written_key)
            is_bare = term.data == "keyword" or getattr(term.children[0], "data", "") == "identifier"
            key = word_of(term) if is_bare else self._value(term)
            if isinstance(key, Unknown):
                return unknown_from(key)
            found[as_text(key)] = self.evaluate(value)
        return found

    def _element(self, owner: Expression, step: Expression) -> Any:
        first = owner.children[0]
        is_root = getattr(first, "data", "") == "identifier" and word_of(first) not in self._names
        if is_root and step.data == "get_attr":
            return self._surroundings.look_up(word_of(first), word_of(parts_of(step)[0]))
        return self._step(self._value(owner), step)

    def _step(self, collection: Any, step: Expression) -> Any:
        key: Any
        if step.data == "get_attr":
            key = word_of(parts_of(step)[0])
        else:
            key = int(str(step.children[-1])) if step.data == "short_index" else self._value(step)
        if isinstance(collection, Configured) and isinstance(key, str):
            configured = collection.argument(key)
            return unknown_from(collection) if configured is None else configured
        if isinstance(collection, Unknown) or isinstance(key, Unknown):
            return unknown_from([collection, key])
        if collection is None:
            raise KeyError(key)
        return collection[as_text(key)] if isinstance(collection, dict) else collection[as_number(key)]

    def _splat(self, owner: Expression, splat: Expression) -> Any:
        collection, steps = self._value(owner), parts_of(splat)
        if isinstance(collection, Unknown):
            return unknown_from(collection)
        if not isinstance(collection, list):
            collection = [] if collection is None else [collection]
        # After `.*`, a [index] and all that follows it apply to the whole list.
        indexes = [place for place, step in enumerate(steps) if step.data == "braces_index"]
        end = indexes[0] if indexes and splat.data == "attr_splat" else len(steps)
        elements = [reduce(self._step, steps[:end], element) for element in collection]
        return reduce(self._step, steps[end:], elements)

    def _operation(self, first: Expression, sign: Expression, second: Expression) -> Any:
        symbol, left, right = word_of(sign), self.evaluate(first), self.evaluate(second)
        if symbol in ("&&", "||"):
            deciding = symbol == "||"
            if any(as_bool(side) == deciding for side in (left, right) if not isinstance(side, Unknown)):
                return deciding
            return unknown_from([left, right]) or not deciding
        if unknown := unknown_from([left, right]):
            return unknown
        if symbol in ("==", "!="):
            if are_equal(left, right) and may_differ_in_type(left, right):
                return Unknown((f"the types of the collections that line {first.meta.line} compares",))
            return are_equal(left, right) == (symbol == "==")
        return as_number(_OF_NUMBERS[symbol](as_number(left), as_number(right)))

    def _call(self, parts: list[Expression]) -> Any:
        name = "::".join(word_of(part) for part in parts if part.data == "identifier")
        listed = parts[-1] if parts[-1].data == "arguments" else None
        written = parts_of(listed) if listed else []
        if name == "try":
            return self._first_present(written)
        if name == "can":
            return self._is_present(written[0])
        arguments = [self._value(argument) for argument in written]
        self._budget.charge_for(arguments)
        if listed and "..." in listed.children:
            spread = arguments.pop()
            arguments += [spread] if isinstance(spread, Unknown) else spread
        if name in ("sensitive", "nonsensitive"):
            return arguments[0]
        are_known = not any(isinstance(argument, Unknown) for argument in arguments)
        if name in ("file", "fileexists", "templatefile") and are_known:
            return self._from_file(name, *arguments)
        return functions.call(name, arguments)

    def _first_present(self, choices: list[Expression]) -> Any:
        *earlier, last = choices
        for choice in earlier:
            try:
                return self._value(choice)
            except _ABSENT:
                continue
        return self._value(last)

    def _is_present(self, expression: Expression) -> Any:
        try:
            return unknown_from(self._value(expression)) or True
        except _ABSENT:
            return False

    def _from_file(self, function: str, path: str, variables: Mapping[str, Any] | None = None) -> Any:
        file = self._surroundings.file_at(path)
        if function == "fileexists":
            return file.is_file()
        text = self._surroundings.read(file)
        if function == "file":
            return text
        return HclEvaluator(self._surroundings, variables or {}, self._budget)._template(str(text))

    def _comprehension(self, node: Expression) -> Any:
        introduction, *results = parts_of(node)
        condition = parts_of(results.pop())[0] if results[-1].data == "for_cond" else None
        *variables, source = parts_of(introduction)
        *key_names, value_name = map(word_of, variables)
        collection = self._value(source)
        if isinstance(collection, Unknown):
            return unknown_from(collection)
        rows = []
        for key, value in pairs_of(collection):
            inner = self.binding(dict.fromkeys(key_names, key) | {value_name: value})
            wanted = inner._value(condition) if condition else True
            if isinstance(wanted, Unknown):
                return unknown_from(wanted)
            if as_bool(wanted):
                rows.append([inner.evaluate(result) for result in results])
        if node.data == "for_tuple_expr":
            return [value for (value,) in rows]
        if "..." in node.children:
            raise ValueError("grouping is not evaluated")
        return unknown_from([key for key, _ in rows]) or {as_text(key): value for key, value in rows}
