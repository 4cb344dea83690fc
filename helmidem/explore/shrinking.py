"""The fewest of a scenario's changes with which something still holds."""

from collections.abc import Callable
from dataclasses import replace

from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.terms import Path

_FEW = 8  # changes: most of so few are needed, and halving would only add steps


def shrunk(scenario: Scenario, holds: Callable[[Scenario], bool]) -> Scenario:
    """Leaves out half of the changes, then each half of a half that was needed, and at last single ones."""

    def take(smaller: Scenario) -> bool:
        nonlocal scenario
        if is_enough := smaller.size > 0 and holds(smaller):
            scenario = smaller
        return is_enough

    def leave_out(paths: list[Path]) -> None:
        if len(paths) < 2 or len(scenario.changes) <= _FEW:
            return
        rest = {path: value for path, value in scenario.changes.items() if path not in paths}
        if not take(replace(scenario, changes=rest)):
            # A feature's settings are neighbours and may need each other, so the cut falls between features.
            cut = min(
                range(1, len(paths)), key=lambda at: (_depth_shared(paths[at - 1], paths[at]), abs(2 * at - len(paths)))
            )
            leave_out(paths[:cut])
            leave_out(paths[cut:])

    leave_out(sorted(scenario.changes, key=lambda path: list(map(str, path))))
    size_before = None
    while scenario.size != size_before:  # the chart may have demanded a change only for one that is gone by now
        size_before = scenario.size
        for path in list(scenario.changes):
            take(scenario.without(path))
    for name in scenario.api_versions:
        take(scenario.with_api_versions(set(scenario.api_versions) - {name}))
    return scenario


def _depth_shared(one: Path, other: Path) -> int:
    return next((depth for depth, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs), 0)
