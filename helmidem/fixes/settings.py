"""Settings that belong together, and the order in which the search prefers them."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any, NamedTuple

from helmidem import values
from helmidem.model.remedy import Setting

PLACEHOLDER = "REPLACE-ME"


class Route(IntEnum):
    """A kind of fix, in order of preference."""

    CONTROLLER = 0
    EXISTING_SECRET = 1
    JOB = 2
    SWITCH = 3  # where no credential is at stake
    CREDENTIAL = 4
    LITERAL = 5
    LAST_SWITCH = 6


class Candidate(NamedTuple):
    """Settings to try together. The first is the one that the others serve."""

    route: Route
    settings: tuple[Setting, ...]

    @property
    def lead(self) -> Setting:
        return self.settings[0]

    @property
    def key(self) -> tuple[object, ...]:
        """The same whatever form its placeholders take."""
        return self.lead.path, self.variant

    @property
    def variant(self) -> tuple[object, ...]:
        """What tells it from other candidates for the same value."""
        return ("supplied", len(self.settings)) if self.lead.is_supplied else ("switch", self.lead.value)


def first_of(forms: Iterable[Setting]) -> Setting:
    """The first form, with the others to fall back on."""
    first, *others = forms
    return first._replace(fallbacks=tuple(others))


def next_form(setting: Setting, fits: Callable[[Setting], bool]) -> Setting:
    """Its next form that fits, or itself if it has none."""
    for index, form in enumerate(setting.fallbacks):
        if fits(form):
            return first_of(setting.fallbacks[index:])
    return setting


def tree_of(settings: Iterable[Setting]) -> dict[str, Any]:
    return values.merge(*(values.nest(tuple(map(str, setting.path)), setting.value) for setting in settings))
