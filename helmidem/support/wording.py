"""Lists and counts, as a sentence has them."""

from collections.abc import Sequence


def some_of(names: Sequence[str], at_most: int = 5) -> str:
    """The first few, as in "a, b and 3 more"."""
    shown, more = ", ".join(names[:at_most]), len(names) - at_most
    return f"{shown} and {more} more" if more > 0 else shown


def joined(names: Sequence[str]) -> str:
    """All of them, as in "a, b and c"."""
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def counted(count: int, noun: str) -> str:
    """As in "1 release" and "2 releases"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
