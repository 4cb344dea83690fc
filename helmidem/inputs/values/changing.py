"""Finds the values that a deployer's own templates give anew on each run."""

from collections.abc import Mapping, Sequence
from typing import Any

from helmidem.support import values


def by_dotted_path(tree: Mapping[str, Any]) -> dict[str, Any]:
    return {values.dotted(path): value for path, value in values.leaves(tree)}


def changed_between(runs: Sequence[Mapping[str, Any]]) -> tuple[str, ...]:
    """Return what differs between runs, each of which gives its values by their dotted paths."""
    first, *others = runs
    moved = sorted({path for other in others for path in first.keys() & other.keys() if first[path] != other[path]})
    if any(other.keys() != first.keys() for other in others):
        moved.append("(the names of values)")
    return tuple(moved)
