"""Limits the work of evaluating a configuration. A few lines of HCL can ask for more than any machine has."""

from typing import Any

from helmidem.inputs.terraform.unknown import Unknown

_MOST_ELEMENTS = 100_000  # in one value
_MOST_CHARACTERS = 10_000_000  # in one value
_MOST_BITS = 1024  # in one number
# Work is counted in elements of values. A step of the evaluation, and so many characters, take about as long as these.
_MOST_WORK = 5_000_000
_WORK_OF_A_STEP = 10
_CHARACTERS_PER_ELEMENT = 50


class TooLargeError(Exception):
    """A value or the work on a configuration is past its limit, so the value is taken as unknown."""


def require_room(characters: float) -> None:
    """Refuse a text before it is made. A function calls this if its result can be far larger than its arguments."""
    if characters > _MOST_CHARACTERS:
        raise TooLargeError


class Budget:
    """The work that is left for one configuration."""

    def __init__(self) -> None:
        self._left = _MOST_WORK

    def step(self) -> None:
        self._spend(_WORK_OF_A_STEP)

    def charge_for(self, value: Any) -> None:
        """Pay for a value by its size, in which a part that it holds twice counts twice."""
        waiting, elements, characters = [value], 1, 0
        while waiting and elements <= _MOST_ELEMENTS:
            part = waiting.pop()
            if isinstance(part, dict | list):
                elements += len(part)
                waiting += [*part, *part.values()] if isinstance(part, dict) else part
            elif isinstance(part, str | Unknown):
                characters += len(part if isinstance(part, str) else part.text)
            elif isinstance(part, int) and part.bit_length() > _MOST_BITS:
                raise TooLargeError
        self._spend(elements + min(characters, _MOST_CHARACTERS) // _CHARACTERS_PER_ELEMENT)
        require_room(characters)
        if elements > _MOST_ELEMENTS:
            raise TooLargeError

    def _spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise TooLargeError
