"""The search for values: try the best candidates, drop what is not needed, prove the rest, and go on from there."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from helmidem import limits
from helmidem.analysis.assess import Assessment
from helmidem.fixes.blocked import is_blocked
from helmidem.fixes.candidates import candidates
from helmidem.fixes.choices import Choice, Solution, settings_of
from helmidem.fixes.harms import harm_of_fix
from helmidem.fixes.harms.proven import split_certificates
from helmidem.fixes.influences import Influences, influences_on
from helmidem.fixes.minimal import minimal
from helmidem.fixes.prover import Attempt, Prover
from helmidem.fixes.refusals import past_refusals
from helmidem.fixes.rounds import Queues, Round
from helmidem.fixes.settings import Candidate
from helmidem.fixes.trials import Stage
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.remedy import SettingPath
from helmidem.model.values_fix import Setting

Allowed = Callable[[Candidate], bool]

_MOST_RESTARTS = 3


class _Leads(NamedTuple):
    """The values that bear on one finding, and what to try with them."""

    influences: Influences
    candidates: list[Candidate]


class Search:
    """The search for one release. Its renders and proofs are shared by all the solutions that it is asked for."""

    def __init__(
        self,
        assessment: Assessment,
        ignored: Collection[str],
        keep: Collection[SettingPath],
        *,
        unblocked: bool = False,
    ) -> None:
        """With `unblocked`, it also tries the values that a file of fixes cannot set."""
        self._prover = Prover(assessment.subject.helm.metered(), assessment, outranks_flags=unblocked)
        self._keep = keep
        self._unblocked = unblocked
        self.met_a_block = False
        self._ignored = ignored
        self._stages: dict[Assessment, Stage] = {}
        self._known_leads: dict[tuple[Assessment, str], _Leads] = {}

    def unblocked(self) -> "Search":
        return Search(self._prover.original, self._ignored, self._keep, unblocked=True)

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
            splitting = self._splitting_certificates(solution)
            solutions.append(self._without(solution, splitting) if splitting else solution)
            suspects = splitting or self._bringing_findings(solution)
            if not suspects or self.is_exhausted():
                break
            excluded.update(choice.key for choice in suspects)
        return min(solutions, key=lambda solution: len(self.open_findings(solution.proof)))

    def with_more(self, solution: Solution, settings: list[Setting]) -> Solution:
        """The solution with values for the applied objects too, if they hold together."""
        proof = self._prover.prove([*solution.settings, *settings])
        if isinstance(proof, str) or not _ids(proof) < _ids(solution.proof):
            return solution
        return Solution(proof, solution.choices, settings)

    def _bringing_findings(self, solution: Solution) -> list[Choice]:
        brought = [new for new in self.open_findings(solution.proof) if new not in self._prover.original.culprits]
        near = {path for finding in brought for path in self._influences(solution.proof, finding)}
        suspects = [choice for choice in solution.choices if any(value.path in near for value in choice.settings)]
        return (suspects or list(solution.choices)) if brought else []

    def _splitting_certificates(self, solution: Solution) -> list[Choice]:
        """Only a finished solution can be judged, since a later choice may pin the rest."""
        split = split_certificates(self._prover.original, solution.proof)
        if not split:
            return []
        splitting = [choice for choice in solution.choices if choice.stops & split] or list(solution.choices)
        self._prover.log_rejection(settings_of(splitting), Attempt(harm=Harm(HarmKind.SPLITS_CERTIFICATE, "", "")))
        return splitting

    def _without(self, solution: Solution, unwanted: list[Choice]) -> Solution:
        rest = [choice for choice in solution.choices if choice not in unwanted]
        smaller = self._proven(rest)
        if smaller and not split_certificates(self._prover.original, smaller.proof):
            return smaller
        return Solution(self._prover.original)

    def _solve(self, allowed: Allowed, used: set[object]) -> Solution:
        solution = Solution(self._prover.original)
        useless: set[tuple[str, object]] = set()

        def is_open(candidate: Candidate) -> bool:
            return allowed(candidate) and candidate.key not in used and self._is_free(candidate)

        while not self.is_exhausted():
            stage = self._stages.setdefault(solution.proof, Stage(self._prover, solution.settings, solution.proof))
            queues = self._queues(stage, is_open)
            # What shows without an upgrade is cheaper to try, and stopping it tends to stop the rest.
            culprits = stage.assessment.culprits
            offline = {finding: queue for finding, queue in queues.items() if culprits[finding].is_offline}
            this_round = Round(stage, useless, self._keep, self.is_exhausted)
            added = this_round.choose(offline) or this_round.choose(queues)
            if not added:
                break
            ahead = past_refusals(self._prover, stage, added, queues.keys(), is_open)
            if proven := self._proven(minimal([*solution.choices, *added, *ahead], self._influences)):
                solution = proven
            elif ahead:
                added = ahead  # the next round goes the long way, without them
            else:
                failing_alone = (choice for choice in added[:-1] if not self._proven([*solution.choices, choice]))
                added = [next(failing_alone, added[-1])]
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

    def _proven(self, choices: list[Choice]) -> Solution | None:
        """None if the untouched chart, which has a schema too, refuses them or comes to harm."""
        settings = settings_of(choices)
        proof = self._prover.prove(settings)
        if isinstance(proof, str):
            self._prover.log_rejection(settings, Attempt(failure=proof))
            return None
        moving = [difference for stage in {choice.stage for choice in choices} for difference in stage.moving]
        if harm := harm_of_fix(self._prover.original, proof, settings, moving):
            self._prover.log_rejection(settings, Attempt(harm=harm))
            return None
        return Solution(proof, choices)

    def _leads(self, assessment: Assessment, finding: str) -> _Leads:
        if (key := (assessment, finding)) not in self._known_leads:
            culprit = assessment.culprits[finding]
            influences = influences_on(culprit, assessment)
            found = candidates(influences, culprit, assessment.templates)
            free = list(filter(self._is_free, found))
            self.met_a_block |= len(free) < len(found)
            self._known_leads[key] = _Leads(influences, free)
        return self._known_leads[key]

    def _influences(self, assessment: Assessment, finding: str) -> Influences:
        return self._leads(assessment, finding).influences

    def _is_free(self, candidate: Candidate) -> bool:
        original = self._prover.original.templates
        return self._unblocked or not any(is_blocked(setting.path, original) for setting in candidate.settings)


def _ids(assessment: Assessment) -> set[str]:
    return {finding.id for finding in assessment.findings}
