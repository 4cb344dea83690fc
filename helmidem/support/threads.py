"""Side-by-side work. The threads mostly wait for Helm."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def parallel_map(
    work: Callable[[T], R], items: Iterable[T], at_once: int = 8, *, weight: Callable[[T], int] | None = None
) -> list[R]:
    """`work` on each item, the weightiest first, with the results in the items' order. The caller takes its share."""
    waiting = deque(enumerate(items))
    if weight and len(waiting) > at_once:
        waiting = deque(sorted(waiting, key=lambda numbered: -weight(numbered[1])))
    results: dict[int, R] = {}
    failures: dict[int, BaseException] = {}

    def take_turns() -> None:
        while not failures:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = work(item)
            except BaseException as error:
                failures[index] = error

    helpers = [threading.Thread(target=take_turns) for _ in range(min(at_once, len(waiting)) - 1)]
    for helper in helpers:
        helper.start()
    take_turns()
    # On an interrupt the caller must get to stop the running programs before anything waits for them.
    for interrupt in [error for error in failures.values() if not isinstance(error, Exception)]:
        raise interrupt
    for helper in helpers:
        helper.join()
    if failures:
        raise failures[min(failures)]
    return [results[index] for index in sorted(results)]
