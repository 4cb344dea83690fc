"""The search for values: try the best candidates, drop what is not needed, prove the rest, and go on from there."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from helmidem import limits
from helmidem.analysis.assess import Assessment
from helmidem.fixes.candidates import candidates
from helmidem.fixes.choices import Choice, Solution, settings_of
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.harms import harm_together
from helmidem.fixes.influences import Influences, influences_on
from helmidem.fixes.rounds import Queues, Round
from helmidem.fixes.settings import Candidate
from helmidem.fixes.trials import Attempt, Prover, Stage
from helmidem.model.remedy import Setting

Allowed = Callable[[Candidate], bool]

_MOST_RESTARTS = 3


class _Leads(NamedTuple):
    """The values that bear on one finding, and what to try with them."""

    influences: Influences
    candidates: list[Candidate]


class Search:
    """The search for one release. Its renders and proofs are shared by all the solutions that it is asked for."""

    def __init__(self, assessment: Assessment, ignored: Collection[str]) -> None:
        self._prover = Prover(assessment.renderer.helm.metered(), assessment)
        self._ignored = ignored
        self._stages: dict[Assessment, Stage] = {}
        self._known_leads: dict[tuple[Assessment, str], _Leads] = {}

    def is_exhausted(self) -> bool:
        return self._prover.helm.renders >= limits.FIX_RENDERS

    def open_findings(self, assessment: Assessment) -> list[str]:
        return [finding for finding in assessment.culprits if finding not in self._ignored]

    def best(self, allowed: Allowed = lambda _: True) -> Solution:
        """A route can bring a fault of its own, so the search starts again without it."""
        excluded: set[object] = set()
        solutions = []
        for _ in range(_MOST_RESTARTS):
            solution = self._solve(allowed, set(excluded))
            solutions.append(solution)
            left = self.open_findings(solution.proof)
            brought = [finding for finding in left if finding not in self._prover.original.culprits]
            if not brought or self.is_exhausted():
                break
            near = {path for finding in brought for path in self._leads(solution.proof, finding).influences}
            suspects = [choice for choice in solution.choices if any(value.path in near for value in choice.settings)]
            excluded.update(choice.key for choice in suspects or solution.choices)
        return min(solutions, key=lambda solution: len(self.open_findings(solution.proof)))

    def _solve(self, allowed: Allowed, used: set[object]) -> Solution:
        solution = Solution(self._prover.original)
        useless: set[tuple[str, object]] = set()
        while not self.is_exhausted():
            stage = self._stages.setdefault(solution.proof, Stage(self._prover, solution.settings, solution.proof))
            queues = self._queues(stage, lambda candidate: allowed(candidate) and candidate.key not in used)
            # What shows without an upgrade is cheaper to try, and stopping it tends to stop the rest.
            culprits = stage.assessment.culprits
            offline = {finding: queue for finding, queue in queues.items() if culprits[finding].is_offline}
            this_round = Round(stage, useless, self.is_exhausted)
            added = this_round.choose(offline) or this_round.choose(queues)
            if not added:
                break
            choices = self._minimal([*solution.choices, *added])
            proof = self._prover.prove(settings_of(choices))
            if isinstance(proof, str):  # the copy has no schema to object
                self._prover.log_rejection(settings_of(choices), Attempt(failure=proof))
                added = [choice for choice in added if _is_named_in(proof, choice)] or added
            elif self._do_harm_together(proof, choices):
                added = added[-1:]
            else:
                solution = Solution(proof, choices)
            used.update(choice.key for choice in added)
        return solution

    def _queues(self, stage: Stage, allowed: Allowed) -> Queues:
        taken = {setting.path for setting in stage.settings}
        return {
            finding: [
                candidate
                for candidate in self._leads(stage.assessment, finding).candidates
                if allowed(candidate) and candidate.lead.path not in taken
            ]
            for finding in self.open_findings(stage.assessment)
        }

    def _do_harm_together(self, proof: Assessment, choices: list[Choice]) -> bool:
        moving = [difference for stage in {choice.stage for choice in choices} for difference in stage.moving]
        settings = settings_of(choices)
        harm = harm_together(SettingsEffect(self._prover.original.render, proof.render, settings, moving))
        if harm:
            self._prover.log_rejection(settings, Attempt(harm=harm))
        return bool(harm)

    def _leads(self, assessment: Assessment, finding: str) -> _Leads:
        if (key := (assessment, finding)) not in self._known_leads:
            culprit = assessment.culprits[finding]
            influences = influences_on(culprit, assessment)
            self._known_leads[key] = _Leads(influences, candidates(influences, culprit, assessment.templates))
        return self._known_leads[key]

    def _minimal(self, choices: list[Choice]) -> list[Choice]:
        """Without each value that nothing needs, the least desirable first."""
        for choice in sorted(choices, key=lambda choice: -choice.route):
            at = choices.index(choice)
            for setting in reversed(choice.settings):
                current = choices[at]
                smaller = current._replace(settings=tuple(other for other in current.settings if other != setting))
                without = [*choices[:at], smaller, *choices[at + 1 :]]
                if not self._surely_needed(setting, current, choices):
                    attempt = choice.stage.attempt(settings_of(without), choice.stops)
                    if not attempt.is_rejected and attempt.stopped == choice.stops:
                        choices = without
        return [choice for choice in choices if choice.settings]

    def _surely_needed(self, setting: Setting, choice: Choice, choices: list[Choice]) -> bool:
        """It stopped a finding that no other chosen value is anywhere near."""
        if setting.path in choice.certain:
            return True
        others = {other.path for other in settings_of(choices) if other != setting} - choice.certain
        near_each_finding = (self._leads(choice.stage.assessment, finding).influences for finding in choice.stops)
        return setting == choice.settings[0] and any(map(others.isdisjoint, near_each_finding))


def _is_named_in(failure: str, choice: Choice) -> bool:
    return any(str(setting.path[-1]) in failure for setting in choice.settings)
