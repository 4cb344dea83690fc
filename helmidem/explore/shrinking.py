"""The fewest of a scenario's changes with which something still holds."""

from collections.abc import Callable
from dataclasses import replace

from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.terms import Path


def shrunk(scenario: Scenario, holds: Callable[[Scenario], bool]) -> Scenario:
    """Leaves out half of the changes, then each half of a half that was needed, down to single ones."""

    def take(smaller: Scenario) -> bool:
        nonlocal scenario
        if is_enough := smaller.size > 0 and holds(smaller):
            scenario = smaller
        return is_enough

    def leave_out(paths: list[Path]) -> None:
        rest = {path: value for path, value in scenario.changes.items() if path not in paths}
        if paths and not take(replace(scenario, changes=rest)) and len(paths) > 1:
            # A feature's settings are neighbours and may need each other, so the cut falls between features.
            cut = min(
                range(1, len(paths)), key=lambda at: (_depth_shared(paths[at - 1], paths[at]), abs(2 * at - len(paths)))
            )
            leave_out(paths[:cut])
            leave_out(paths[cut:])

    leave_out(sorted(scenario.changes, key=lambda path: list(map(str, path))))
    for path in list(scenario.changes):  # the chart may have demanded it only for one that is gone by now
        leave_out([path])
    for name in scenario.api_versions:
        take(scenario.with_api_versions(set(scenario.api_versions) - {name}))
    return scenario


def _depth_shared(one: Path, other: Path) -> int:
    return next((depth for depth, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs), 0)
