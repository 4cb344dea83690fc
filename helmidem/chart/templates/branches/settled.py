"""The tests that the template's text alone shows to be harmless. They cost no render."""

from collections.abc import Sequence

from helmidem.chart.templates.branches.flow import CLEAN, Flow, shared_traits
from helmidem.chart.templates.branches.traits import FILLED, SHUFFLED, UNIQUE, WORDLIKE, is_punctuation
from helmidem.chart.templates.syntax import Operand, function_of
from helmidem.chart.templates.value_flow import TemplatePlace

_SHIFTING = ("dateModify", "mustDateModify", "date_modify")


def has_one_answer(function: str, operands: Sequence[Operand], flows: Sequence[Flow], place: TemplatePlace) -> bool:
    """Whether a predicate gives one answer whatever is drawn. `flows` has what each operand may be."""
    sure = shared_traits(CLEAN.union(*flows))
    others = [operand for operand, flow in zip(operands, flows, strict=True) if not flow]
    literals = [operand.text for operand in others if operand.kind == "string"]
    if all(_is_the_clock(operand, place) for operand in operands):
        return True
    if [(other.kind, other.text) for other in others] == [("word", "0")] and sure & FILLED:
        return True  # a length, against zero
    if function in ("eq", "ne", "deepEqual", "has"):
        is_about_emptiness = literals == [""] and len(operands) == 2
        takes_any_order = function == "has" and not flows[0] and sure & SHUFFLED
        return bool(sure & UNIQUE or (is_about_emptiness and sure & FILLED) or takes_any_order)
    if function == "hasKey":
        return bool(sure & UNIQUE or (not flows[-1] and sure & FILLED))
    is_search = function in ("contains", "hasPrefix", "hasSuffix") and not flows[0] and len(literals) == 1
    return is_search and is_punctuation(literals[0]) and bool(sure & WORDLIKE)


def is_a_guard(place: TemplatePlace) -> bool:
    """Whether one arm of this `if` always fails, so that every render that succeeds takes the other."""
    step, steps = place.step, place.source.steps
    if step.keyword != "if" or step.pipeline.variables:
        return False
    arms = [step, *(other for other in steps if other.previous is step and other.keyword == "else")]
    inside = (other for other in steps if other.parent in arms and not other.keyword)
    return any(function_of(command) == "fail" for other in inside for command in other.pipeline.commands)


def _is_the_clock(operand: Operand, place: TemplatePlace) -> bool:
    """Whether the operand is always the present, or lies a fixed span from it."""
    if operand.group and not operand.text:
        pipeline = operand.group
    elif operand.text.startswith("$") and len(assignments := place.assignments(operand.text)) == 1:
        place = assignments[0]
        pipeline = place.step.pipeline
    else:
        return (operand.kind, operand.text) == ("word", "now")
    first, *rest = pipeline.commands or [()]
    is_shifted = all(function_of(command) in _SHIFTING for command in rest)
    return is_shifted and len(first) == 1 and _is_the_clock(first[0], place)
