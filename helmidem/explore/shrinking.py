"""The fewest of a scenario's changes with which something still holds."""

from collections.abc import Callable
from dataclasses import replace

from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.terms import Path
from helmidem.fixes.search_loop import needed_parts

_FEW = 8  # changes: most of so few are needed, and halving would only add steps


def shrunk(scenario: Scenario, holds: Callable[[Scenario], bool]) -> Scenario:
    """Leave out the changes and API versions that are not needed. It is `scenario` itself if all are."""

    def is_enough(smaller: Scenario) -> bool:
        return smaller.size > 0 and holds(smaller)

    by_name = sorted(scenario.changes, key=lambda path: list(map(str, path)))
    halved = _without_halves(scenario, by_name, is_enough)
    smallest = _without_single_changes(halved, is_enough)
    apis = needed_parts(smallest.api_versions, lambda _, rest: is_enough(smallest.with_api_versions(set(rest))))
    return smallest if len(apis) == len(smallest.api_versions) else smallest.with_api_versions(set(apis))


def _without_halves(scenario: Scenario, paths: list[Path], is_enough: Callable[[Scenario], bool]) -> Scenario:
    """Leave out all of `paths` at once, or else what can go of each half of them."""
    if len(paths) < 2 or len(scenario.changes) <= _FEW:
        return scenario
    smaller = _with_only(scenario, [path for path in scenario.changes if path not in paths])
    if is_enough(smaller):
        return smaller
    # A feature's settings are neighbours and may need each other, so the cut falls between features.
    cut = min(range(1, len(paths)), key=lambda at: (_depth_shared(paths[at - 1], paths[at]), abs(2 * at - len(paths))))
    return _without_halves(_without_halves(scenario, paths[:cut], is_enough), paths[cut:], is_enough)


def _without_single_changes(scenario: Scenario, is_enough: Callable[[Scenario], bool]) -> Scenario:
    kept = needed_parts(list(scenario.changes), lambda _, rest: is_enough(_with_only(scenario, rest)))
    if len(kept) == len(scenario.changes):
        return scenario
    # The chart may have demanded a change only for one that is gone by now.
    return _without_single_changes(_with_only(scenario, kept), is_enough)


def _with_only(scenario: Scenario, paths: list[Path]) -> Scenario:
    return replace(scenario, changes={path: scenario.changes[path] for path in paths})


def _depth_shared(one: Path, other: Path) -> int:
    return next((depth for depth, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs), 0)
