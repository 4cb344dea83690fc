"""One round of the search: each finding's best candidate in turn, until it is stopped or has none left."""

from collections.abc import Callable, Collection, Sequence

from helmidem.fixes.search_loop import TryNext, first_that_works
from helmidem.fixes.settings import Candidate
from helmidem.fixes.values.choices import ChosenCandidate
from helmidem.fixes.values.misses import Miss
from helmidem.fixes.values.proofs import TrialResult
from helmidem.fixes.values.retries import Retries
from helmidem.fixes.values.trials import SettingTrials
from helmidem.fixes.values.wiring import with_plain_keys
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.setting_path import SettingPath, setting_name
from helmidem.model.values_fix import Role, Setting

Queues = dict[str, list[Candidate]]  # for each finding's id, the best first
Batch = list[tuple[Candidate, list[str]]]  # each with the findings that it is tried for

_MOST_TRIES = 16  # of one candidate and its mendings


class SearchRound:
    """Tries candidates with some settings in place.

    It adds to `useless` each finding with a candidate that does not stop it, and to `misses` what the judge refuses.
    """

    def __init__(
        self,
        trials: SettingTrials,
        useless: set[tuple[str, object]],
        misses: dict[object, Miss],
        keep: Collection[SettingPath],
        is_exhausted: Callable[[], bool],
    ) -> None:
        self._keep = keep
        self._trials = trials
        self._useless = useless
        self._misses = misses
        self._is_exhausted = is_exhausted

    def choose(self, queues: Queues) -> list[ChosenCandidate]:
        chosen: list[ChosenCandidate] = []
        while (queues := self._still_open(queues, chosen)) and not self._is_exhausted():
            batch = _next_batch(queues)
            chosen += self._try(batch)
            stopped = {finding for choice in chosen for finding in choice.stops}
            for candidate, findings in batch:
                self._useless.update((finding, candidate.key) for finding in findings if finding not in stopped)
        return chosen

    def _still_open(self, queues: Queues, chosen: list[ChosenCandidate]) -> Queues:
        stopped = {finding for choice in chosen for finding in choice.stops}
        switched = {setting.path for choice in chosen for setting in choice.settings if not setting.is_supplied}
        still_open = {}
        for finding, queue in queues.items():
            untried = [
                candidate
                for candidate in queue
                if (finding, candidate.key) not in self._useless and candidate.lead.path not in switched
            ]
            if untried and finding not in stopped:
                still_open[finding] = untried
        return still_open

    def _try(self, batch: Batch) -> list[ChosenCandidate]:
        if len(batch) == 1:
            choice = self._try_alone(*batch[0])
            return [choice] if choice else []
        trials = self._trials
        settings = [setting for candidate, _ in batch for setting in candidate.settings]
        attempt = trials.attempt([*trials.settings, *settings], [finding for _, own in batch for finding in own])
        ignored = (self._is_ignored(candidate, findings, attempt, settings) for candidate, findings in batch)
        if attempt.is_rejected or any(ignored) or with_plain_keys(trials, settings) != tuple(settings):
            middle = len(batch) // 2
            return [] if self._is_exhausted() else self._try(batch[:middle]) + self._try(batch[middle:])
        return [
            ChosenCandidate(candidate.key, candidate.route, candidate.settings, trials, stops)
            for candidate, findings in batch
            if (stops := attempt.stopped.intersection(findings))
        ]

    def _try_alone(self, candidate: Candidate, findings: list[str]) -> ChosenCandidate | None:
        trials = self._trials
        culprit = trials.assessment.culprits[findings[0]]
        failures: list[str] = []

        def try_one(current: Candidate) -> ChosenCandidate | TryNext | None:
            if self._is_exhausted():
                return None
            attempt = trials.attempt([*trials.settings, *current.settings], findings)
            if attempt.failure:
                is_new = attempt.failure not in failures[-1:]
                failures.append(attempt.failure)
                return TryNext(Retries(trials, current, culprit).after_failure(attempt.failure, is_new=is_new))
            if (settings := with_plain_keys(trials, current.settings)) != current.settings:
                return TryNext([current._replace(settings=settings)])
            harm = attempt.harm
            if not harm and self._is_ignored(current, findings, attempt, current.settings):
                harm = Harm(HarmKind.ONLY_TESTED, "", "", place=setting_name(current.lead.path))
            if harm:
                self._note_miss(candidate, Miss(current, harm, findings, trials))
                return TryNext(Retries(trials, current, culprit).after_harm(harm, stops=bool(attempt.stopped)))
            if not attempt.stopped or self._only_turns_off(current):
                return None
            companions = current.settings[len(candidate.settings) :]
            certain = frozenset(setting.path for setting in companions if len(companions) == 1)
            return ChosenCandidate(candidate.key, current.route, current.settings, trials, attempt.stopped, certain)

        return first_that_works([candidate], try_one, _MOST_TRIES)

    def _note_miss(self, candidate: Candidate, miss: Miss) -> None:
        """Of a candidate's forms, the first is kept unless a later one makes up fewer values."""
        earlier = self._misses.get(candidate.key)
        if not earlier or _made_up(miss.candidate) < _made_up(earlier.candidate):
            self._misses[candidate.key] = miss

    def _is_ignored(
        self, candidate: Candidate, findings: list[str], attempt: TrialResult, tried: Sequence[Setting]
    ) -> bool:
        """It stops a call, and yet the user's own value would go nowhere. One that only ends a refusal need not."""
        trials = self._trials
        stopped = (trials.assessment.culprits[finding] for finding in attempt.stopped.intersection(findings))
        if not any(culprit.is_offline for culprit in stopped):
            return False
        return trials.ignores_placeholders([*trials.settings, *tried], candidate.settings)

    def _only_turns_off(self, candidate: Candidate) -> bool:
        """It undoes a value that must be kept, and puts nothing in its place."""
        undoes = any(setting.path in self._keep for setting in candidate.settings)
        is_plain = all(setting.role is Role.SWITCH for setting in candidate.settings)
        return undoes and is_plain and not self._trials.effect_of(candidate.settings).added


def _made_up(candidate: Candidate) -> int:
    return sum(setting.role is Role.PLACEHOLDER for setting in candidate.settings)


def _next_batch(queues: Queues) -> Batch:
    """Placeholders go together in one render. A switch goes alone, lest another's good effect hide its harm."""

    def wanted_by(wanted: Candidate) -> list[str]:
        return [finding for finding, queue in queues.items() if any(other.key == wanted.key for other in queue)]

    heads = list({queue[0].key: queue[0] for queue in queues.values()}.values())
    best = min(heads, key=lambda head: (head.route, -len(wanted_by(head))))
    supplied = [head for head in heads if head.lead.is_supplied]
    if not best.lead.is_supplied or len(supplied) == 1:
        return [(best, wanted_by(best))]
    return [(head, [finding for finding, queue in queues.items() if queue[0] == head]) for head in supplied]
