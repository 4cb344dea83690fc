"""The user's values with some changes, and what terms come to under them."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

from helmidem.explore.symbolic import context, functions
from helmidem.explore.symbolic.functions import UNKNOWN, child
from helmidem.explore.symbolic.terms import Apply, CallResult, Conditional, Constant, Deferred, Path, Term, ValueAt
from helmidem.model.findings import ReachedWith
from helmidem.model.release import ValuePath
from helmidem.support import values


class Start(NamedTuple):
    """The release as the user gave it."""

    settings: Mapping[str, Any]
    given: Mapping[str, Any]  # the user's own part of them
    serves: Callable[[str], bool]  # whether Helm already takes an API version to be served

    def is_private(self, keys: ValuePath) -> bool:
        """Whether the list there may hold a secret. A report gives a changed list whole, so that one starts empty."""
        return bool(values.dig(self.given, *keys)) or any(values.secret_texts(values.dig(self.settings, *keys)))


@dataclass(frozen=True, eq=False)
class Scenario:
    """Changes to the values and the API versions, at the install or at an upgrade."""

    start: Start
    changes: Mapping[Path, Any] = field(default_factory=dict)
    api_versions: tuple[str, ...] = ()
    is_upgrade: bool = False

    def with_value(self, path: Path, value: Any) -> "Scenario":
        return replace(self, changes={**self.without(path).changes, path: value})

    def without(self, path: Path) -> "Scenario":
        return replace(self, changes={other: value for other, value in self.changes.items() if other != path})

    def with_api_versions(self, api_versions: Iterable[str]) -> "Scenario":
        return replace(self, api_versions=tuple(sorted(set(api_versions))))

    def joined(self, other: "Scenario") -> "Scenario | None":
        """A scenario with the changes of both, or None if they set one value differently."""
        if any(self.changes.get(path, value) != value for path, value in other.changes.items()):
            return None
        both = replace(self, changes={**self.changes, **other.changes})
        return both.with_api_versions([*self.api_versions, *other.api_versions])

    def includes(self, other: "Scenario") -> bool:
        both = self.joined(other)
        return both is not None and both.size == self.size

    @cached_property
    def at_install(self) -> "Scenario":
        return replace(self, is_upgrade=False) if self.is_upgrade else self

    @cached_property
    def at_upgrade(self) -> "Scenario":
        return self if self.is_upgrade else replace(self, is_upgrade=True)

    @property
    def size(self) -> int:
        return len(self.changes) + len(self.api_versions)

    @cached_property
    def reached_with(self) -> ReachedWith:
        """The changes as Helm takes them. It merges maps, but a list can only be given whole."""
        trees = []
        for path, value in sorted(self.changes.items(), key=lambda change: list(map(str, change[0]))):
            keys = _above_lists(path)
            trees.append(values.nest(keys, value if keys == path else self.read(keys)))
        return ReachedWith(values.merge(*trees), self.api_versions)

    @cached_property
    def key(self) -> str:
        return key_of(self.reached_with)

    @cached_property
    def _settings(self) -> Any:
        settings: Any = self.start.settings
        for path in self.changes:
            keys = _above_lists(path)
            if keys != path and self.start.is_private(keys):
                settings = _changed(settings, keys, [])
        for path, value in self.changes.items():
            settings = _changed(settings, path, value)
        return settings

    def read(self, path: Path) -> Any:
        return reduce(child, path, self._settings)

    @cached_property
    def _results(self) -> dict[Term, Any]:
        return {}

    @cached_property
    def _truths(self) -> dict[Term, bool | None]:
        return {}

    def truth(self, term: Term) -> bool | None:
        """Whether the term is true under these values. None where only Helm can tell."""
        if isinstance(term, Constant):
            return bool(term.value)
        if term not in self._truths:
            self._truths[term] = self._truth(term)
        return self._truths[term]

    def _truth(self, term: Term) -> bool | None:
        if isinstance(term, Deferred):
            return self.truth(term.output)
        if isinstance(term, Conditional):
            test = self.truth(term.test)
            if test is not None:
                return self.truth(term.then if test else term.otherwise)
            then = True if term.then is term.test else self.truth(term.then)
            otherwise = False if term.otherwise is term.test else self.truth(term.otherwise)
            return then if then == otherwise else None
        if (result := self.result(term)) is not UNKNOWN:
            return bool(result)
        return True if any(map(self.truth, non_empty_parts(term))) else None

    def result(self, term: Term) -> Any:
        if isinstance(term, Constant):
            return term.value
        if term not in self._results:
            self._results[term] = self._result(term)
        return self._results[term]

    def _result(self, term: Term) -> Any:
        match term:
            case ValueAt():
                return self.read(term.path)
            case Deferred():
                return self.result(term.output)
            case CallResult():
                return self.result(term.result)
            case Conditional():
                if (test := self.truth(term.test)) is not None:
                    return self.result(term.then if test else term.otherwise)
            case Apply("Has", (argument,)):
                name = self.result(argument)
                return name in self.api_versions or self.start.serves(name) if isinstance(name, str) else UNKNOWN
            case Apply("lookup") if not self.is_upgrade:
                return {}
            case Apply() if term is context.IS_UPGRADE:
                return self.is_upgrade
            case Apply() if term is context.REVISION and not self.is_upgrade:
                return 1
            case Apply(function, arguments) if functions.is_known(function):
                return functions.computed(function, [self.result(argument) for argument in arguments])
        return UNKNOWN


def key_of(reached_with: ReachedWith) -> str:
    """A key that is the same for scenarios that Helm cannot tell apart."""
    return json.dumps(reached_with, sort_keys=True, default=str)


def non_empty_parts(term: Term) -> tuple[Term, ...]:
    """The parts of a text or list that is put together. If any of them is not empty, neither is the whole."""
    match term:
        case Apply("print" | "concat", parts):
            return tuple(
                part for part in parts if isinstance(part, Constant | Conditional | Deferred) or len(parts) > 1
            )
        case Apply("join", (_, listed)):
            return non_empty_parts(listed)
        case Apply("without" | "compact", (Apply("list", items), *_)):
            return items
    return ()


def _above_lists(path: Path) -> ValuePath:
    keys = []
    for key in path:
        if isinstance(key, int):
            break
        keys.append(key)
    return tuple(keys)


def _changed(node: Any, path: Path, value: Any) -> Any:
    """A copy with one value set, as Helm would set it."""
    if not path:
        return values.merge(node, value) if isinstance(node, dict) and isinstance(value, dict) else value
    key, inner = path[0], _changed(child(node, path[0]), path[1:], value)
    if isinstance(key, int):
        items = node if isinstance(node, list) else []
        return [*items[:key], inner, *items[key + 1 :]]
    return {**(node if isinstance(node, dict) else {}), key: inner}
