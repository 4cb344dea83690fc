"""One fix for the release: that of its own values with those of its features, proven with each feature on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.explore.runner import ScenarioRunner, release_with
from helmidem.fixes.proof import Rejection, ReleaseChange, prove
from helmidem.model.findings import ReachedWith
from helmidem.model.values_fix import ValuesFix
from helmidem.support import values


class Part(NamedTuple):
    """The values that turn a feature on, and its own fix."""

    reached_with: ReachedWith
    fix: ValuesFix


def whole_fix(own: ValuesFix | None, parts: Sequence[Part], runner: ScenarioRunner) -> ValuesFix | None:
    """Join the features' fixes to `own`, unless that would change what any one of them renders."""
    start = own or ValuesFix(settings=(), values={}, stops=frozenset())
    whole, joined = start, [Part(ReachedWith({}), start)]
    for part in parts:
        if values.merge(whole.values, part.fix.values) == values.merge(part.fix.values, whole.values):
            whole = _together(whole, part.fix)
            joined.append(part)
    if whole is start or not all(_holds(whole, start, part, runner) for part in joined):
        return own
    return whole


def _together(fix: ValuesFix, other: ValuesFix) -> ValuesFix:
    """Merge two fixes. A feature that is off has nothing to carry over, so those steps stay with its own fix."""
    paths = {setting.path for setting in fix.settings}
    return replace(
        fix,
        settings=(*fix.settings, *(setting for setting in other.settings if setting.path not in paths)),
        values=values.merge(fix.values, other.values),
        stops=fix.stops | other.stops,
        leaves=(*fix.leaves, *other.leaves),
        unchecked=(*fix.unchecked, *other.unchecked),
        controllers=tuple(dict.fromkeys([*fix.controllers, *other.controllers])),
        alternatives=(),
    )


def _holds(whole: ValuesFix, own: ValuesFix, part: Part, runner: ScenarioRunner) -> bool:
    """With the feature on, the other features' settings change nothing, and nothing that was stopped is back."""
    switches, api_versions = part.reached_with
    alone = runner.assessed_with(ReachedWith(values.merge(switches, own.values, part.fix.values), api_versions))
    if isinstance(alone, str):
        return False
    together = release_with(alone.subject.release, ReachedWith(whole.values))
    proof = prove(alone, ReleaseChange(release=together), helm=runner.helm)
    if isinstance(proof, Rejection):
        return False
    found = {finding.id for finding in proof.after.findings}
    return not (found & (own.stops | part.fix.stops) or proof.lasting_changes)
