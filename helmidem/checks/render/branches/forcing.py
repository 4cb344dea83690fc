"""The search for the evaluations that change the render when they go another way."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from helmidem.chart.templates.branches import decisions
from helmidem.chart.templates.branches.decisions import Decision, Evaluation
from helmidem.checks.render.branches.one_answer import is_sure_to_vary, other_ways
from helmidem.checks.render.tracing.renderer import Pins, RenderConditions, Renderer, Trial
from helmidem.manifests.compare import compare
from helmidem.model.gap import Gap
from helmidem.support import limits

_REFUSED_BY_THE_CHART = "execution error at ("  # how Helm reports `fail` and `required`


class _Turn(NamedTuple):
    """An evaluation, and another way for it to go."""

    evaluation: Evaluation
    way: int


class _OutOfRendersError(Exception):
    """The search has used up its renders."""


class Forcing:
    """Forces the decisions of one instrumented chart.

    What makes a difference is left in `renderer.forced`. From then on the second draw is one that takes those ways,
    so tracing and upgrades treat them like any other effect of the call behind them.
    """

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._reached = renderer.instrumented.call_index.decisions
        self._decisions = list(self._reached)
        self._renders_left = limits.FORCED_RENDERS
        self._met: set[int] = set()
        self._unforced: set[int] = set()

    def gaps(self) -> list[Gap]:
        return unforced([self._decisions[number] for number in sorted(self._unforced)])

    def force(self, before: RenderConditions, after: RenderConditions) -> bool:
        """Force what sees other operands under `after` than under `before`. Says whether any of it is kept."""
        kept = len(self._renderer.forced)
        try:
            self._force(self._renderer.pins(before), self._renderer.pins(after))
        except _OutOfRendersError:
            if not self._renderer.forced:
                self._unforced |= self._met
        return len(self._renderer.forced) > kept

    def _force(self, before: Pins, after: Pins) -> None:
        if before == after:
            return
        known: dict[str, Evaluation] = {}
        base, earlier = self._listen(before, {}, known)
        self._renderer.remember(before, base)  # listening changes no output, so the experiments can use it
        if not earlier:
            return  # only a decision could lead another draw to one
        current, volatile = self._listen(after, {}, known)
        self._renderer.remember(after, current)
        if base.failure or current.failure:
            return  # the experiments that follow meet the same failure, and report it
        turns = self._turns(volatile, earlier)
        shown = len(compare(base.render, current.render))
        settled: set[int] = set()
        queue: list[tuple[_Turn, ...]] = [(turn,) for turn in turns]
        for tried in queue:  # it grows
            last = tried[-1].evaluation
            if last.decision in settled:
                continue
            ways = {turn.evaluation.key: turn.way for turn in tried}
            trial, new = self._listen(after, ways, known)
            further = self._turns(new, earlier)
            turns += further
            if trial.failure:
                if _REFUSED_BY_THE_CHART not in trial.failure:  # else the test is a guard
                    self._unforced.add(last.decision)
            elif not compare(current.render, trial.render):
                # It may still matter together with another, as under `and`.
                further = turns[turns.index(tried[-1]) + 1 :]
            elif unsure := self._unsure(tried):
                self._unforced |= unsure
            elif (differences := len(compare(base.render, trial.render))) > shown:
                self._renderer.forced |= ways
                current, shown = trial, differences
                settled.add(last.decision)
            queue += [(*tried, turn) for turn in further if turn.evaluation.key not in ways]

    def _unsure(self, turns: Iterable[_Turn]) -> set[int]:
        return {one.decision for one, _ in turns if not is_sure_to_vary(self._decisions[one.decision], one)}

    def _turns(self, evaluations: Iterable[Evaluation], earlier: list[Evaluation]) -> list[_Turn]:
        turns = []
        for evaluation in evaluations:
            decision = self._decisions[evaluation.decision]
            own = [other for other in earlier if other.decision == evaluation.decision]
            if evaluation.key not in self._renderer.forced:
                ways = other_ways(decision, self._reached[decision], evaluation, own)
                turns += [_Turn(evaluation, way) for way in ways]
        return turns

    def _listen(
        self, pins: Pins, ways: Mapping[str, int], known: dict[str, Evaluation]
    ) -> tuple[Trial, list[Evaluation]]:
        """Render, and return the evaluations that are not yet `known`, which gains them.

        The record has most of them at once. One in a helper that cannot reach the record stops the render instead.
        """
        forced = {**self._renderer.forced, **ways}
        new: list[Evaluation] = []
        has_recorded = False
        while True:
            trial = self._run(pins, decisions.helpers(self._decisions, forced, expected=known))
            heard = decisions.reported_in(trial.failure or "")
            if not heard:
                return trial, new
            self._met.add(heard[0].decision)
            if not has_recorded:
                recorded = self._run(pins, decisions.helpers(self._decisions, forced, records=True))
                heard += decisions.reported_in(" ".join(recorded.record))
                has_recorded = True
            for evaluation in heard:
                if known.setdefault(evaluation.key, evaluation) is evaluation:
                    new.append(evaluation)

    def _run(self, pins: Pins, helpers: str) -> Trial:
        if not self._renders_left:
            raise _OutOfRendersError
        self._renders_left -= 1
        return self._renderer.run((*pins[:-1], pins[-1]._replace(shared=helpers)))


def unforced(left: Iterable[Decision]) -> list[Gap]:
    """A gap for each of these decisions, whose other ways could not be tried."""
    return list(
        dict.fromkeys(
            Gap("unforced-test", (one.source.file.shown, one.function), str(one.source.position(one.start)[0]))
            for one in left
        )
    )
