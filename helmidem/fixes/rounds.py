"""One round of the search: each finding's best candidate in turn, until it is stopped or has none left."""

from collections.abc import Callable, Collection, Iterator, Sequence

from helmidem.fixes.choices import Choice
from helmidem.fixes.mending import Mender
from helmidem.fixes.prover import Attempt
from helmidem.fixes.settings import Candidate, Route
from helmidem.fixes.trials import Stage
from helmidem.model.remedy import SettingPath
from helmidem.model.values_fix import Role, Setting

Queues = dict[str, list[Candidate]]  # for each finding's id, the best first
Batch = list[tuple[Candidate, list[str]]]  # each with the findings that it is tried for

_MOST_TRIES = 12  # of one candidate and its mendings


class Round:
    """Tries candidates against one stage. It adds to `useless` each finding with a candidate that does not stop it."""

    def __init__(
        self,
        stage: Stage,
        useless: set[tuple[str, object]],
        keep: Collection[SettingPath],
        is_exhausted: Callable[[], bool],
    ) -> None:
        self._keep = keep
        self._stage = stage
        self._useless = useless
        self._is_exhausted = is_exhausted

    def choose(self, queues: Queues) -> list[Choice]:
        chosen: list[Choice] = []
        while (queues := self._still_open(queues, chosen)) and not self._is_exhausted():
            batch = _next_batch(queues)
            chosen += self._try(batch)
            stopped = {finding for choice in chosen for finding in choice.stops}
            for candidate, findings in batch:
                self._useless.update((finding, candidate.key) for finding in findings if finding not in stopped)
        return chosen

    def _still_open(self, queues: Queues, chosen: list[Choice]) -> Queues:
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

    def _try(self, batch: Batch) -> list[Choice]:
        if len(batch) == 1:
            choice = self._try_alone(*batch[0])
            return [choice] if choice else []
        stage = self._stage
        settings = [setting for candidate, _ in batch for setting in candidate.settings]
        attempt = stage.attempt([*stage.settings, *settings], [finding for _, own in batch for finding in own])
        ignored = (self._is_ignored(candidate, findings, attempt, settings) for candidate, findings in batch)
        if attempt.is_rejected or any(ignored):
            middle = len(batch) // 2
            return [] if self._is_exhausted() else self._try(batch[:middle]) + self._try(batch[middle:])
        return [
            Choice(candidate.key, candidate.route, candidate.settings, stage, stops)
            for candidate, findings in batch
            if (stops := attempt.stopped.intersection(findings))
        ]

    def _try_alone(self, candidate: Candidate, findings: list[str]) -> Choice | None:
        stage = self._stage
        culprit = stage.assessment.culprits[findings[0]]
        ways: list[Iterator[Candidate]] = [iter([candidate])]  # a mending is mended in turn before the next is tried
        tried: list[Candidate] = []
        while ways and len(tried) < _MOST_TRIES and not self._is_exhausted():
            current = next(ways[-1], None)
            if current is None:
                ways.pop()
            elif current not in tried:
                tried.append(current)
                attempt = stage.attempt([*stage.settings, *current.settings], findings)
                if attempt.is_rejected:
                    ways.append(Mender(stage, current, culprit).after(attempt))
                elif self._is_ignored(current, findings, attempt, current.settings):
                    as_switch = Candidate(Route.LAST_SWITCH, (Setting(current.lead.path, True),))
                    ways.append(iter([as_switch] if current.lead.is_supplied else []))
                elif attempt.stopped and not self._only_turns_off(current):
                    companions = current.settings[len(candidate.settings) :]
                    certain = frozenset(setting.path for setting in companions if len(companions) == 1)
                    return Choice(candidate.key, current.route, current.settings, stage, attempt.stopped, certain)
        return None

    def _is_ignored(
        self, candidate: Candidate, findings: list[str], attempt: Attempt, tried: Sequence[Setting]
    ) -> bool:
        """It stops a call, and yet the user's own value would go nowhere. One that only ends a refusal need not."""
        stage = self._stage
        stopped = (stage.assessment.culprits[finding] for finding in attempt.stopped.intersection(findings))
        if not any(culprit.is_offline for culprit in stopped):
            return False
        return stage.ignores_placeholders([*stage.settings, *tried], candidate.settings)

    def _only_turns_off(self, candidate: Candidate) -> bool:
        """It undoes a value that must be kept, and puts nothing in its place."""
        is_plain = candidate.route > Route.JOB and all(setting.role is Role.SWITCH for setting in candidate.settings)
        return is_plain and any(setting.path in self._keep for setting in candidate.settings)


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
