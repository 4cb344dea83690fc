"""Settings that belong together, and the order in which the search prefers them."""

from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from helmidem.model.setting_path import PLACEHOLDER as PLACEHOLDER
from helmidem.model.setting_path import SettingPath
from helmidem.model.values_fix import Setting


class Route(IntEnum):
    """A kind of fix, in order of preference."""

    CONTROLLER = 0
    EXISTING_SECRET = 1
    OWN_SECRET = 2  # a switch that stops the chart making its Secret, which the user then brings
    JOB = 3
    SWITCH = 4  # where no credential is at stake
    CREDENTIAL = 5
    LITERAL = 6
    LAST_SWITCH = 7
    UNLIKELY = 8  # its name says that it does something else, or takes a protection away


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

    def plus(self, *companions: Setting) -> "Candidate":
        return self._replace(settings=(*self.settings, *companions))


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


def value_in(tree: Any, path: SettingPath, default: Any = None) -> Any:
    """As `values.dig`, and through lists too."""
    for key in path:
        is_there = isinstance(tree, list) and key < len(tree) if isinstance(key, int) else _has(tree, key)
        if not is_there:
            return default
        tree = tree[key]
    return tree


def _has(tree: Any, key: str) -> bool:
    return isinstance(tree, Mapping) and key in tree


def is_empty(current: Any) -> bool:
    return current is None or current in ("", {}, [])


def list_above(path: SettingPath) -> SettingPath | None:
    """The path of the outermost list that the value is in."""
    return next((path[:depth] for depth, key in enumerate(path) if isinstance(key, int)), None)


def tree_of(settings: Iterable[Setting], in_force: Mapping[str, Any]) -> dict[str, Any]:
    """A values file. Helm merges no lists, so one that holds a setting is copied whole from the values in force."""
    tree: dict[str, Any] = {}
    for setting in settings:
        if (above := list_above(setting.path)) and value_in(tree, above) is None:
            tree = _with(tree, above, value_in(in_force, above))
        tree = _with(tree, setting.path, setting.value)
    return tree


def _with(tree: Any, path: SettingPath, value: Any) -> Any:
    """A copy of the tree, with this value in it."""
    if not path:
        return value
    key, *rest = path
    copy: Any = list(tree or [None]) if isinstance(key, int) else dict(tree if isinstance(tree, Mapping) else {})
    copy[key] = _with(value_in(tree, (key,)), tuple(rest), value)
    return copy
