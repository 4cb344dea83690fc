"""What is said about a kind of finding."""

from typing import Literal, NamedTuple


class Rule(NamedTuple):
    """A kind of finding, with the text that `helmidem explain` and docs/rules.md show."""

    name: str
    category: Literal["render", "cluster"]
    summary: str
    why: str
    remedy: str
    written_by: tuple[str, ...] = ()  # where another controller writes the field: the usual field managers
