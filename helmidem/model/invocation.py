"""How a run was asked for."""

from typing import NamedTuple


class Invocation(NamedTuple):
    """The command line of a run, as far as a report may repeat it to name the next command."""

    program: str = "helmidem"
    command: str = "check"
    paths: tuple[str, ...] | None = ()  # None: they were the files of a commit
    flags: tuple[str, ...] = ()  # those that say what is checked and how, each followed by its argument
    left_out: tuple[str, ...] = ()  # the flags whose arguments may hold a secret
    details: bool = False
