"""What a function makes of the volatile results that it is given, and whether it decides anything by them."""

from functools import reduce
from typing import NamedTuple

from helmidem.chart.templates.branches import traits
from helmidem.chart.templates.branches.decisions import Decision, Form, Reached
from helmidem.chart.templates.branches.flow import (
    ANY,
    CLEAN,
    Flow,
    Shared,
    anywhere_in,
    changed,
    flat,
    nested,
    own,
    printed,
    shared_traits,
)
from helmidem.chart.templates.branches.settled import has_one_answer, is_a_guard
from helmidem.chart.templates.branches.traits import FILLED, SHUFFLED, SIZED, UNIQUE, Traits, words
from helmidem.chart.templates.syntax import Command, Operand, function_of
from helmidem.chart.templates.value_flow import TemplatePlace

_PREDICATES = words(
    "eq ne lt le gt ge contains hasPrefix hasSuffix regexMatch semverCompare has hasKey deepEqual After Before Equal"
)
METHODS = words("After Before Equal Compare Sub Add AddDate Format Truncate Round")
_TESTING_ALL = words("not empty all any")
_CHOOSING = words("and or coalesce default ternary required")
_SELECTING = words("index get dig pluck first last")
_RESHAPING = words("append prepend push concat reverse rest initial slice chunk pick omit unset deepCopy values")
_COMPARING_ENTRIES = words("has deepEqual sortAlpha uniq without")
_PARSING = words("fromYaml fromJson fromYamlArray fromJsonArray fromToml")


class Argument(NamedTuple):
    """An operand of a command, or the value that is piped into it."""

    flow: Flow
    operand: Operand  # for a piped value, an empty word at the end of the command before
    is_piped: bool = False

    @property
    def key(self) -> str:
        operand = self.operand
        return operand.text if operand.kind == "string" or operand.text.isdecimal() else ANY


class Functions:
    """Applies the functions of one step, and notes its decisions."""

    def __init__(self, shared: Shared, place: TemplatePlace) -> None:
        self._shared, self._place = shared, place

    def result(self, function: str, command: Command, arguments: list[Argument]) -> Flow:
        """The result of a function that is given something volatile."""
        flows = [argument.flow for argument in arguments]
        if function in _TESTING_ALL or function in _CHOOSING:
            tested = {"and": arguments[:-1], "or": arguments[:-1], "default": arguments[1:], "ternary": arguments[2:]}
            for argument in () if function == "required" else tested.get(function, arguments):
                self.test(argument, "emptiness", function, FILLED)
            return CLEAN.union(*flows[: 2 if function == "ternary" else None]) if function in _CHOOSING else CLEAN
        if function in ("list", "tuple"):
            return CLEAN.union(*(nested(flow, str(place)) for place, flow in enumerate(flows)))
        if function == "dict":
            return CLEAN.union(*map(entry, arguments[::2], arguments[1::2]))
        if function in _SELECTING:
            return self._select(function, command, arguments)
        if function in _PARSING:
            return anywhere_in(nested(changed(printed(flows[0]), lambda sure: sure | FILLED), ANY))
        if function in ("append", "prepend", "push"):
            return anywhere_in(flows[0] | nested(flows[-1], ANY))
        if function in _RESHAPING and shared_traits(own(CLEAN.union(*flows[1:]))) & FILLED:
            is_a_part = function in ("rest", "initial", "slice", "chunk")
            return anywhere_in(changed(flows[0], lambda sure: sure & ~SHUFFLED) if is_a_part else flows[0])
        if function == "keys":
            return own(CLEAN.union(*flows))
        if function in ("concat", "compact"):
            return anywhere_in(CLEAN.union(*flows))
        if function in traits.PRINTING or function in _COMPARING_ENTRIES:
            flows = list(map(flat, flows))
        return self._computed(function, command, arguments, [own(flow) for flow in flows])

    def _computed(self, function: str, command: Command, arguments: list[Argument], flows: list[Flow]) -> Flow:
        """The result of a function that reads the volatile results themselves, and not only a map around them."""
        volatile = CLEAN.union(*flows)
        if not volatile:
            return CLEAN
        sure = shared_traits(volatile)
        written = [argument.operand for argument in arguments]
        if function in _PREDICATES:
            if not has_one_answer(function, written, flows, self._place):
                self._decide("predicate", function, command, arguments, flows)
            return CLEAN
        if (function == "len" and sure & SIZED) or (function == "sortAlpha" and sure & SHUFFLED):
            return CLEAN
        if (function == "uniq" and sure & (SHUFFLED | UNIQUE)) or (function == "without" and sure & SHUFFLED):
            return arguments[0].flow
        if function in METHODS:
            written = written[1:]
        is_single = function in traits.PRINTING | traits.RECODING or sum(map(bool, flows)) == 1
        results = [traits.after(function, written, one) if is_single else None for _, one in volatile]
        if None in results:
            self._decide("narrowing", function, command, arguments, flows)
        result = frozenset(((), one or Traits.NONE) for one in results)
        if function == "len":
            return frozenset({((), sure & FILLED)})
        return nested(result, ANY) if function.startswith("split") and None not in results else result

    def _select(self, function: str, command: Command, arguments: list[Argument]) -> Flow:
        collection, keys = arguments[0], arguments[1:]
        if function in ("dig", "pluck"):
            collection, keys = arguments[-1], arguments[: -2 if function == "dig" else 1]
        flow = reduce(self._shared.field, [key.key for key in keys] or [ANY], collection.flow)
        has_fixed_places = all(sure & FILLED and not sure & SHUFFLED for _, sure in own(collection.flow))
        if any(own(key.flow) for key in keys) or not has_fixed_places:
            self._decide("selection", function, command, arguments, [own(one.flow) for one in arguments])
            flow |= {((), Traits.NONE)}
        if function == "pluck":
            return nested(flow.union(*(self._shared.field(one.flow, keys[0].key) for one in arguments[1:])), ANY)
        return flow | arguments[-2].flow if function == "dig" and len(arguments) > 2 else flow

    def test(self, argument: Argument, form: Form, function: str, enough: Traits) -> None:
        """Note a test of a value as a whole, unless a trait settles it."""
        if (volatile := own(argument.flow)) and not shared_traits(volatile) & enough:
            place = argument.operand
            decision = Decision(self._place.source, form, function, place.start, place.end, (), argument.is_piped)
            self._note(decision, [volatile])

    def _decide(
        self, form: Form, function: str, command: Command, arguments: list[Argument], flows: list[Flow]
    ) -> None:
        name = function if function in METHODS else function_of(command)
        if name.isidentifier():
            span = command[0].start, command[-1].end
            self._note(Decision(self._place.source, form, name, *span, command, arguments[-1].is_piped), flows)

    def _note(self, decision: Decision, flows: list[Flow]) -> None:
        if is_a_guard(self._place):
            return
        places = frozenset(place for place, flow in enumerate(flows) if flow)
        sure = shared_traits(CLEAN.union(*flows))
        earlier = self._shared.found.get(decision, Reached(places, sure))
        self._shared.found[decision] = Reached(places | earlier.places, sure & earlier.traits)


def entry(key: Argument, value: Argument) -> Flow:
    """A map's entry. A volatile key makes the map itself volatile, unless it can clash with no other."""
    return nested(value.flow, key.key) | changed(own(key.flow), lambda sure: sure if sure & UNIQUE else Traits.NONE)
