"""What the search has settled on so far, and leaving out of it each value that nothing needs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from helmidem.checks.assess import Assessment
from helmidem.fixes.search_loop import needed_parts
from helmidem.fixes.settings import Route
from helmidem.fixes.values.influences import Influences
from helmidem.fixes.values.trials import SettingTrials
from helmidem.model.setting_path import SettingPath
from helmidem.model.values_fix import Setting

InfluencesOn = Callable[[Assessment, str], Influences]  # given the id of a finding
_Part = tuple[int, Setting]  # a value, with the place of its choice in the list


class ChosenCandidate(NamedTuple):
    """A candidate that was seen to stop some findings."""

    key: object  # of the candidate that it grew from
    route: Route
    settings: tuple[Setting, ...]
    trials: SettingTrials
    stops: frozenset[str]
    certain: frozenset[SettingPath] = frozenset()  # the paths that have been seen to be needed within it


class Solution(NamedTuple):
    """Choices, and the assessment of the release with all of them."""

    proof: Assessment
    choices: Sequence[ChosenCandidate] = ()
    for_the_cluster: Sequence[Setting] = ()  # what stops faults of the applied objects

    @property
    def settings(self) -> list[Setting]:
        return [*settings_of(self.choices), *self.for_the_cluster]


def settings_of(choices: Sequence[ChosenCandidate]) -> list[Setting]:
    return list({setting.path: setting for choice in choices for setting in choice.settings}.values())


def minimal(choices: list[ChosenCandidate], influences_on: InfluencesOn) -> list[ChosenCandidate]:
    """Leave out each value that nothing needs. The least desirable values are the first to go."""

    def with_only(parts: list[_Part]) -> list[ChosenCandidate]:
        return [
            choice._replace(settings=tuple(setting for setting in choice.settings if (at, setting) in parts))
            for at, choice in enumerate(choices)
        ]

    def can_go(part: _Part, rest: list[_Part]) -> bool:
        at, setting = part
        present, choice = with_only([part, *rest]), choices[at]
        if _is_surely_needed(setting, present[at], present, influences_on):
            return False
        if setting == choice.settings[0] and choice.route <= Route.OWN_SECRET:
            # It keeps a credential out of the values, so a literal that something else needs does not replace it.
            rest = [(other, kept) for other, kept in rest if choices[other].route < Route.CREDENTIAL]
        if not rest:
            return False
        attempt = choice.trials.attempt(settings_of(with_only(rest)), choice.stops)
        return not attempt.is_rejected and attempt.stopped == choice.stops

    worst_first = sorted(enumerate(choices), key=lambda entry: -entry[1].route)
    parts = [(at, setting) for at, choice in worst_first for setting in reversed(choice.settings)]
    return [choice for choice in with_only(needed_parts(parts, can_go)) if choice.settings]


def _is_surely_needed(
    setting: Setting, choice: ChosenCandidate, choices: list[ChosenCandidate], influences_on: InfluencesOn
) -> bool:
    """It stopped a finding that no other chosen value is anywhere near, or it stands where a moving text stood."""
    if setting.path in choice.certain:
        return True
    others = {other.path for other in settings_of(choices) if other != setting}
    near_each_finding = (influences_on(choice.trials.assessment, finding) for finding in choice.stops)
    if setting == choice.settings[0] and any(map(others.isdisjoint, near_each_finding)):
        return True
    return choice.trials.shows_in_place(setting, settings_of(choices))
