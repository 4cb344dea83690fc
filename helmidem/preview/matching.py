"""Which release of the old side has become which release of the new."""

import os
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from helmidem.ci.scope import defining_path
from helmidem.model.release import Release, ToCheck, release_in


class ReleasePair(NamedTuple):
    """A release before and after the change. One side is None if it is added or removed."""

    old: ToCheck | None
    new: ToCheck | None

    @property
    def latest(self) -> ToCheck:
        found = self.new or self.old
        assert found
        return found

    @property
    def is_renamed(self) -> bool:
        return bool(self.old and self.new) and len({_address(release_in(side)) for side in self if side}) > 1


class Placed(NamedTuple):
    """A release, with its paths as they lead from its side's working directory."""

    found: ToCheck
    file: str
    chart: str

    @classmethod
    def here(cls, found: ToCheck) -> "Placed":
        release = release_in(found)
        chart = os.path.relpath(release.path) if release.path else release.chart
        return cls(found, os.path.relpath(defining_path(release)), chart)

    @property
    def release(self) -> Release:
        return release_in(self.found)


def _address(release: Release) -> tuple[str, str, str]:
    return release.cluster, release.namespace, release.name


def _deployed_address(placed: Placed) -> Hashable:
    """A chart that no file deploys has a made-up address, so it goes by its folder's name."""
    release = placed.release
    return _address(release) if release.origin else (_address(release), os.path.split(placed.chart)[1], release.variant)


# The surest first. The last three find a release that has another name or namespace.
_IDENTITIES: tuple[Callable[[Placed], Hashable], ...] = (
    lambda placed: (_address(placed.release), placed.file, placed.release.variant),
    lambda placed: (_deployed_address(placed), placed.release.variant),
    _deployed_address,
    lambda placed: (_address(placed.release), placed.file),
    lambda placed: (placed.file, placed.chart, placed.release.variant, placed.release.name),
    lambda placed: (placed.file, placed.chart, placed.release.variant, placed.release.cluster),
    lambda placed: (placed.chart, placed.release.cluster, _values_of(placed.release) or placed.file),
)


def match(old: Sequence[Placed], new: Sequence[Placed]) -> list[ReleasePair]:
    """The new side's releases in their order, then those that are removed."""
    partners: dict[int, Placed] = {}
    waiting = dict(enumerate(old))
    for identity in _IDENTITIES:
        by_identity: dict[Hashable, list[int]] = {}
        for number, placed in waiting.items():
            by_identity.setdefault(identity(placed), []).append(number)
        for place, placed in enumerate(new):
            if place not in partners and (same := by_identity.get(identity(placed))):
                partners[place] = waiting.pop(same.pop(0))
    pairs = [
        ReleasePair(partners[place].found if place in partners else None, placed.found)
        for place, placed in enumerate(new)
    ]
    return pairs + [ReleasePair(placed.found, None) for placed in waiting.values()]


def has_same_inputs(old: Release, new: Release) -> bool:
    """Whether all is the same that a release holds itself. A local chart's files and post-renderers are not in it."""

    def inputs(release: Release) -> tuple[object, ...]:
        rules = release.origin and (release.origin.ignore_differences, release.origin.respects_ignore_differences)
        chart = release.remote, release.chart_values, release.kube_version, release.api_versions, release.hook_flags
        return _address(release), _values_of(release), chart, release.deployers, release.deployer_settings, rules

    return inputs(old) == inputs(new)


def _values_of(release: Release) -> tuple[Hashable, ...]:
    return tuple(given.content if given.flag == "--values" and given.content else given for given in release.values)
