"""The loop of every search for a fix: take the next candidate, try it, and leave out what it does not need."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

Candidate = TypeVar("Candidate")
Part = TypeVar("Part")
Result = TypeVar("Result")


class TryNext(NamedTuple):
    """The answer to a candidate that failed in a way that suggests these others."""

    candidates: Iterable[Any]


def first_that_works(
    candidates: Iterable[Candidate],
    attempt: Callable[[Candidate], Result | TryNext | None],
    most_attempts: int,
) -> Result | None:
    """The result of the first attempt that has one. What a failure suggests is tried before the next candidate."""
    waiting: list[Iterator[Candidate]] = [iter(candidates)]
    tried: list[Candidate] = []
    while waiting and len(tried) < most_attempts:
        candidate = next(waiting[-1], None)
        if candidate is None:
            waiting.pop()
        elif candidate not in tried:
            tried.append(candidate)
            answer = attempt(candidate)
            if isinstance(answer, TryNext):
                waiting.append(iter(answer.candidates))
            elif answer is not None:
                return answer
    return None


def needed_parts(parts: Sequence[Part], can_go: Callable[[Part, list[Part]], bool]) -> list[Part]:
    """Leave out, in their order, the parts that can go. `can_go` is given a part and those that would remain."""
    kept = list(parts)
    for part in parts:
        rest = [other for other in kept if other is not part]
        if can_go(part, rest):
            kept = rest
    return kept
