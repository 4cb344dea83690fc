"""Leaving out of a fix each value that nothing needs."""

from collections.abc import Callable

from helmidem.analysis.assess import Assessment
from helmidem.fixes.choices import Choice, settings_of
from helmidem.fixes.influences import Influences
from helmidem.model.values_fix import Setting

InfluencesOn = Callable[[Assessment, str], Influences]  # given the id of a finding


def minimal(choices: list[Choice], influences_on: InfluencesOn) -> list[Choice]:
    """The least desirable values are the first to go."""
    for choice in sorted(choices, key=lambda choice: -choice.route):
        at = choices.index(choice)
        for setting in reversed(choice.settings):
            current = choices[at]
            smaller = current._replace(settings=tuple(other for other in current.settings if other != setting))
            without = [*choices[:at], smaller, *choices[at + 1 :]]
            if not _is_surely_needed(setting, current, choices, influences_on):
                attempt = choice.stage.attempt(settings_of(without), choice.stops)
                if not attempt.is_rejected and attempt.stopped == choice.stops:
                    choices = without
    return [choice for choice in choices if choice.settings]


def _is_surely_needed(setting: Setting, choice: Choice, choices: list[Choice], influences_on: InfluencesOn) -> bool:
    """It stopped a finding that no other chosen value is anywhere near, or it stands where a moving text stood."""
    if setting.path in choice.certain:
        return True
    others = {other.path for other in settings_of(choices) if other != setting} - choice.certain
    near_each_finding = (influences_on(choice.stage.assessment, finding) for finding in choice.stops)
    if setting == choice.settings[0] and any(map(others.isdisjoint, near_each_finding)):
        return True
    return choice.stage.shows_in_place(setting, settings_of(choices))
