"""One round of the search: each finding's best candidate in turn, until it is stopped or has none left."""

from collections.abc import Callable

from helmidem.fixes.choices import Choice
from helmidem.fixes.mending import mended
from helmidem.fixes.settings import Candidate
from helmidem.fixes.trials import Stage

Queues = dict[str, list[Candidate]]  # for each finding's id, the best first
Batch = list[tuple[Candidate, list[str]]]  # each with the findings that it is tried for

_MOST_MENDINGS = 7


class Round:
    """Tries candidates against one stage. It adds to `useless` each finding with a candidate that does not stop it."""

    def __init__(self, stage: Stage, useless: set[tuple[str, object]], is_exhausted: Callable[[], bool]) -> None:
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
        if attempt.is_rejected:
            middle = len(batch) // 2
            return [] if self._is_exhausted() else self._try(batch[:middle]) + self._try(batch[middle:])
        return [
            Choice(candidate.key, candidate.route, candidate.settings, stage, stops)
            for candidate, findings in batch
            if (stops := attempt.stopped.intersection(findings))
        ]

    def _try_alone(self, candidate: Candidate, findings: list[str]) -> Choice | None:
        stage = self._stage
        current: Candidate | None = candidate
        for _ in range(_MOST_MENDINGS):
            if current is None or self._is_exhausted():
                break
            attempt = stage.attempt([*stage.settings, *current.settings], findings)
            if attempt.is_rejected:
                current = mended(stage, current, attempt, stage.assessment.culprits[findings[0]])
            elif attempt.stopped:
                companions = current.settings[len(candidate.settings) :]
                certain = frozenset(setting.path for setting in companions if len(companions) == 1)
                return Choice(candidate.key, candidate.route, current.settings, stage, attempt.stopped, certain)
            else:
                break
        return None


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
