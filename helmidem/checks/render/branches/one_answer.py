"""Whether a decision that a volatile result has reached may go another way. The doubt counts against it."""

import os
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from helmidem.chart.templates.branches.decisions import Decision, Evaluation, Reached
from helmidem.chart.templates.branches.traits import BOUNDED, RISING, SIZED, SPELT, WORDLIKE

_EQUALITIES = ("eq", "ne")
_COMPARISONS = ("lt", "le", "gt", "ge", "After", "Before", "Equal", *_EQUALITIES)


def other_ways(decision: Decision, reached: Reached, evaluation: Evaluation, earlier: Sequence[Evaluation]) -> range:
    """The numbers of the other ways that an evaluation may go.

    `earlier` are the decision's evaluations under the first of the two draws, and this one is under the second.
    """
    if any(_is_the_same_key(reached, evaluation, other) for other in earlier):
        return range(0)
    if decision.form == "order":
        return range(1, evaluation.entries)
    if decision.form in ("predicate", "emptiness"):
        return range(0 if _has_one_answer(decision, reached, evaluation, earlier) else 1)
    # Where the two draws give two results, whatever reads the result is forced in its turn.
    varies = bool(earlier) and all(evaluation.result != other.result for other in earlier)
    if decision.form == "selection":
        return range(0 if varies and evaluation.kind not in ("map", "slice") else evaluation.entries)
    return range(0 if varies else 1)


def is_sure_to_vary(decision: Decision, evaluation: Evaluation) -> bool:
    """Whether the other way counts as one that some draw takes. Otherwise nothing is known of it.

    A search that found nothing is a test like any other. A function that gave some text twice may always give it.
    """
    return decision.form != "narrowing" or evaluation.is_empty or decision.function == "mod"


def _is_the_same_key(reached: Reached, now: Evaluation, other: Evaluation) -> bool:
    """Whether both ask the same about one key, of a list or map that a loop fills in another order."""
    plain = [place for place, operand in enumerate(now.operands) if not operand.startswith(("[", "{"))]
    is_same = all(now.operands[place] == other.operands[place] for place in plain) and now.result == other.result
    return is_same and len(plain) < len(now.operands) and not reached.places.isdisjoint(plain)


def _has_one_answer(decision: Decision, reached: Reached, now: Evaluation, earlier: Sequence[Evaluation]) -> bool:
    if decision.form == "emptiness" and now.kind == "map":
        return True
    is_text = all(operand.startswith('"') for operand in now.operands)
    if decision.function in _EQUALITIES and is_text and SIZED | WORDLIKE in reached.traits:
        return now.lengths[0] not in now.lengths[1:]
    if len(reached.places) > 1 or not earlier:
        return _span(now) is not None and any(_span(now) == _span(other) for other in earlier)
    (place,) = reached.places
    if decision.function in ("hasPrefix", "contains") and is_text and place == 1 and reached.traits & SPELT:
        return _is_settled_by_the_start(decision.function, now, earlier)
    if decision.form == "emptiness" or (decision.function in _COMPARISONS and len(now.operands) == 2):
        against = 0 if decision.form == "emptiness" else now.operand(1 - place)
        seen = [_comparable(evaluation.operand(place)) for evaluation in (now, *earlier)]
        try:
            least, greatest, against = min(seen), max(seen), _comparable(against)
            if reached.traits & RISING:
                return bool(against < least)
            if reached.traits & BOUNDED:
                is_ordering = decision.form == "predicate" and decision.function not in _EQUALITIES
                ends_agree = all(now.result == other.result for other in earlier)
                return ends_agree if is_ordering else not least <= against <= greatest
        except TypeError:
            return False
    return False


def _is_settled_by_the_start(function: str, now: Evaluation, earlier: Sequence[Evaluation]) -> bool:
    """Whether the characters before the first one that varies answer a search."""
    wanted = now.operands[0][1:-1]
    fixed = os.path.commonprefix([evaluation.operands[1][1:] for evaluation in (now, *earlier)])  # noqa: RUF071 (no paths)
    return wanted in fixed if function == "contains" else len(wanted) <= len(fixed) or not wanted.startswith(fixed)


def _span(evaluation: Evaluation) -> timedelta | None:
    """The time between the operands, if they are two moments. One that the clock does not change settles a test."""
    moments = [_comparable(evaluation.operand(place)) for place in range(len(evaluation.operands))]
    is_pair = len(moments) == 2 and all(isinstance(moment, datetime) and moment.tzinfo for moment in moments)
    return moments[1] - moments[0] if is_pair else None


def _comparable(operand: Any) -> Any:
    """The operand, or the moment that it is the JSON of."""
    try:
        return datetime.fromisoformat(operand) if isinstance(operand, str) and "T" in operand else operand
    except ValueError:
        return operand
