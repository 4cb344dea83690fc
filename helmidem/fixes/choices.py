"""What the search has settled on so far."""

from collections.abc import Sequence
from typing import NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.fixes.settings import Route
from helmidem.fixes.trials import Stage
from helmidem.model.remedy import SettingPath
from helmidem.model.values_fix import Setting


class Choice(NamedTuple):
    """A candidate that was seen to stop some findings."""

    key: object  # of the candidate that it grew from
    route: Route
    settings: tuple[Setting, ...]
    stage: Stage
    stops: frozenset[str]
    certain: frozenset[SettingPath] = frozenset()  # the paths that have been seen to be needed within it


class Solution(NamedTuple):
    """Choices, and the assessment of the release with all of them."""

    proof: Assessment
    choices: Sequence[Choice] = ()
    for_the_cluster: Sequence[Setting] = ()  # what stops faults of the applied objects

    @property
    def settings(self) -> list[Setting]:
        return [*settings_of(self.choices), *self.for_the_cluster]


def settings_of(choices: Sequence[Choice]) -> list[Setting]:
    return list({setting.path: setting for choice in choices for setting in choice.settings}.values())
