"""Settings that the judge refused, and the nearest of them for each finding that no fix stops."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from helmidem.fixes.settings import Candidate, tree_of
from helmidem.fixes.values.trials import SettingTrials
from helmidem.model.fix import Unproven
from helmidem.model.harm import Harm

_MOST_SHOWN = 3
_MOST_CHECKED = 6  # each may cost a render


class Miss(NamedTuple):
    """A candidate that was tried for some findings, and the worst harm that it does."""

    candidate: Candidate
    harm: Harm
    findings: Collection[str]
    trials: SettingTrials


def nearest(misses: Iterable[Miss], findings: Collection[str]) -> Iterator[Unproven]:
    """Give each of these findings the most desirable miss that does stop it, if there is one."""
    unexplained, checked, shown = set(findings), 0, 0
    for candidate, harm, tried_for, trials in sorted(misses, key=lambda miss: miss.candidate.route):
        wanted = unexplained.intersection(tried_for, trials.assessment.culprits)
        if wanted and checked < _MOST_CHECKED and shown < _MOST_SHOWN:
            checked += 1
            if stopped := trials.stopped_despite_harm(candidate.settings, wanted):
                unexplained -= stopped
                shown += 1
                yield Unproven(tree_of(candidate.settings, trials.assessment.templates.settings), harm.reason)
