"""How much of a chart's volatile calls an exploration reached."""

from typing import NamedTuple


class UnreachedCall(NamedTuple):
    """A volatile call for which no values were found, and what stopped the search."""

    file: str
    line: int
    function: str
    reason: str


class Coverage(NamedTuple):
    """The count of a chart's volatile calls, and those among them that did not run."""

    calls: int
    reached: int
    unreached: tuple[UnreachedCall, ...] = ()
