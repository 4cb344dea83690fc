"""Decisions: the tests that a volatile result may reach, and the template text that watches and forces them.

In the instrumented chart a helper makes each decision. It knows an evaluation by a hash of the operands, so forcing
one leaves alone every evaluation that sees other operands, such as a password from the values.
"""

import base64
import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from helmidem.chart.templates.branches.traits import Traits
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Command
from helmidem.support.text import TextEdit

# "predicate": a function that answers yes or no. "emptiness": `if`, `with`, `default` and their like. "length" and
# "order": a `range`. "selection": an index. "narrowing": any other function that may give one result for most draws.
Form = Literal["predicate", "emptiness", "length", "order", "selection", "narrowing"]
_REPORTED = "helmidem-decision:"
_LONGEST_OPERAND = 200


class Decision(NamedTuple):
    """One place where few of the volatile results may lead to another render."""

    source: Source
    form: Form
    function: str  # as a report names it
    start: int
    end: int
    # The call that the helper makes. Without one it passes on a value: an operand, or the pipeline up to `end`.
    command: Command = ()
    is_piped: bool = False

    @property
    def is_method(self) -> bool:
        return bool(self.command) and self.function[0].isupper()


class Reached(NamedTuple):
    """What may reach a decision."""

    places: frozenset[int]  # of the operands that may be volatile
    traits: Traits  # that all of them have


class Evaluation(NamedTuple):
    """One time that Helm made a decision."""

    decision: int
    key: str  # of the decision and its operands
    operands: list[str]  # the start of each, as JSON
    lengths: list[int]  # of their whole JSON
    result: str  # a hash of it
    kind: str  # of the result, as `kindOf` has it
    is_empty: bool
    entries: int  # of the list or map that a selection picks from, or whose order counts

    def operand(self, place: int) -> Any:
        """The operand itself, or None if it is long."""
        return json.loads(self.operands[place]) if 0 < self.lengths[place] <= _LONGEST_OPERAND else None


def edits(decision: Decision, number: int) -> tuple[list[TextEdit], TextEdit]:
    """The edits that hand a decision to its helper: those at its start, and the one at its end.

    The helper leaves its result in a map, since text would lose the type.
    """
    box = f"$helmidemDecision{number}"
    gather = f"list $ ({box} := dict)"
    ask = f" | include `helmidem.decision.{number}` | default {box} | pluck `it` | first"
    start, end = decision.start, decision.end
    if not decision.command:
        if decision.is_piped:
            return [], TextEdit(end, end, f" | {gather}{ask}")
        return [TextEdit(start, start, "(")], TextEdit(end, end, f" | {gather}{ask})")
    word = decision.command[0]
    if decision.is_method:
        is_of_the_dot = not word.group and word.text == f".{decision.function}"
        name = TextEdit(word.end - len(decision.function) - 1, word.end, "." if is_of_the_dot else "")
        return [TextEdit(start, start, f"{gather} "), name], TextEdit(end, end, ask)
    return [TextEdit(word.start, word.end, gather)], TextEdit(end, end, ask)


def helpers(
    decisions: Iterable[Decision],
    forced: Mapping[str, int],
    *,
    expected: Collection[str] | None = None,
    records: bool = False,
) -> str:
    """The helpers that make these decisions.

    `forced` has the keys of the evaluations that go another way, each with the number of that way. With `expected`,
    any evaluation with another key stops the render and reports itself. With `records`, all go on the record.
    """
    definitions = []
    for number, decision in enumerate(decisions):
        actions = [f"$it := {_call(decision)}", *_key(decision, number)]
        report = _report(decision, number)
        if records:
            actions += [*report, "$_ := include `helmidem.record` (list (first .) $report)"]
        if expected is not None:
            keys = " ".join(f"`{key}`" for key in sorted(expected) if number_in(key) == number)
            actions += [f"if not (has $key (list {keys}))", *report, "fail $report", "end"]
        for key, way in sorted(forced.items()):
            if number_in(key) == number:
                actions += [f"if eq $key `{key}`", *_another_way(decision, way), "end"]
        body = "".join(f"{{{{ {action} }}}}" for action in [*actions, "$_ := set (index . 1) `it` $it"])
        definitions.append(f"{{{{ define `helmidem.decision.{number}` }}}}{body}{{{{ end }}}}")
    return "".join(definitions)


def number_in(key: str) -> int:
    """The number of the decision that an evaluation's key belongs to."""
    return int(key.partition(":")[0])


def reported_in(text: str) -> list[Evaluation]:
    """The evaluations in a record, or in the error of a render that one of them stopped."""
    reports = (json.loads(base64.b64decode(found)) for found in re.findall(rf"{_REPORTED}([\w+/=]+);", text))
    return [Evaluation(*report) for report in reports]


def _key(decision: Decision, number: int) -> list[str]:
    """Actions that make the evaluation's key. Of a map, most decisions see the keys alone."""
    sees_values = decision.form in ("predicate", "narrowing") and decision.function != "hasKey"
    return [
        "$texts := list",
        "range $operand := slice . 2",
        *(() if sees_values else ("if typeIs `map[string]interface {}` .", "$operand = sortAlpha (keys .)", "end")),
        "$texts = append $texts (toJson $operand)",
        "end",
        f"$key := print `{number}:` (join `,` $texts | sha256sum | trunc 16)",
    ]


def _call(decision: Decision) -> str:
    """The decision's own call, on the operands in the helper's dot."""
    if not decision.command:
        return "index . 2"
    written = decision.command[0 if decision.is_method else 1 :]
    # Only a number that is written out takes the type that the function asks for.
    operands = [
        word.text if word.kind == "word" and re.fullmatch(r"-?[0-9.]+", word.text) and word.text != "." else ""
        for word in written
    ]
    operands = [text or f"(index . {place})" for place, text in enumerate(operands + [""] * decision.is_piped, 2)]
    if decision.is_method:
        return " ".join([f"{operands[0]}.{decision.function}", *operands[1:]])
    return " ".join([decision.function, *operands])


def _collection(decision: Decision) -> str:
    return "(last .)" if decision.function in ("pluck", "dig") else "(index . 2)"


def _report(decision: Decision, number: int) -> list[str]:
    result = "(len (default list $it))" if decision.form == "length" else "$it"
    entries = f"(len (default list {_collection(decision)}))" if decision.form in ("selection", "order") else "0"
    facts = f"{number} $key $starts $lengths (toJson {result} | sha256sum) (kindOf $it) (empty $it) {entries}"
    return [
        "$starts := list",
        "$lengths := list",
        "range $texts",
        f"$starts = append $starts (trunc {_LONGEST_OPERAND} .)",
        "$lengths = append $lengths (len .)",
        "end",
        f"$report := print `{_REPORTED}` (list {facts} | toJson | b64enc) `;`",
    ]


def _another_way(decision: Decision, way: int) -> list[str]:
    """Actions that put another result of the same type into `$it`."""
    if decision.form == "selection":
        entry = "list $entry" if decision.function == "pluck" else "$entry"
        pick = [f"if eq $place {way}", f"$it = {entry}", "end", "$place = add1 $place"]
        return ["$place := 0", f"range $entry := {_collection(decision)}", *pick, "end"]
    if decision.form == "order":
        return [f"$it = concat (slice $it {way}) (slice $it 0 {way})"]
    empties = decision.form == "emptiness"
    others = {
        "bool": "not $it",
        "string": "ternary `0` `` (empty $it)" if empties else "print $it `0`",
        "slice": "ternary (list `0`) list (empty $it)" if empties else "append $it (last $it | default `0`)",
        "int": "ternary 1 0 (empty $it)" if empties else "add1 $it | int",
        "int64": "ternary 1 0 (empty $it) | int64" if empties else "add1 $it",
        "float64": "ternary 1.0 0.0 (empty $it)" if empties else "addf $it 1",
    }
    cases = (action for kind, other in others.items() for action in (f"else if kindIs `{kind}` $it", f"$it = {other}"))
    return ["if false", *cases, "else", "template `helmidem: no other result`", "end"]
