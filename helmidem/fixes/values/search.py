"""The search for values: try the best candidates, drop what is not needed, prove the rest, and go on from there."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from helmidem.checks.assess import Assessment
from helmidem.fixes.judge.sharing import split_certificates
from helmidem.fixes.proof import Rejection
from helmidem.fixes.settings import Candidate
from helmidem.fixes.values.blocked import is_blocked
from helmidem.fixes.values.candidates import candidates
from helmidem.fixes.values.choices import ChosenCandidate, Solution, minimal, settings_of
from helmidem.fixes.values.influences import Influences, influences_on
from helmidem.fixes.values.misses import Miss, nearest
from helmidem.fixes.values.proofs import SettingProofs, TrialResult
from helmidem.fixes.values.rounds import Queues, SearchRound
from helmidem.fixes.values.trials import SettingTrials
from helmidem.model.fix import Unproven
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.setting_path import SettingPath
from helmidem.model.values_fix import Setting
from helmidem.support import limits

Allowed = Callable[[Candidate], bool]

_MOST_RESTARTS = 3


class _Leads(NamedTuple):
    """The values that bear on one finding, and what to try with them."""

    influences: Influences
    candidates: list[Candidate]


class ValuesSearch:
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
        self._proofs = SettingProofs(assessment, outranks_flags=unblocked)
        self._keep = keep
        self._unblocked = unblocked
        self.met_a_block = False
        self._ignored = ignored
        self._misses: dict[object, Miss] = {}  # by the key of a candidate
        self._trials: dict[Assessment, SettingTrials] = {}
        self._known_leads: dict[tuple[Assessment, str], _Leads] = {}

    def unblocked(self) -> "ValuesSearch":
        return ValuesSearch(self._proofs.original, self._ignored, self._keep, unblocked=True)

    def is_exhausted(self) -> bool:
        return self._proofs.helm.renders >= limits.FIX_RENDERS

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

    def nearest_misses(self, solution: Solution) -> tuple[Unproven, ...]:
        """Values that stop what the solution leaves, and that the judge refused."""
        return tuple(nearest(self._misses.values(), self.open_findings(solution.proof)))

    def with_more(self, solution: Solution, settings: list[Setting]) -> Solution:
        """The solution with values for the applied objects too, if they hold together."""
        proof = self._proofs.prove([*solution.settings, *settings])
        if isinstance(proof, Rejection) or not _ids(proof.after) < _ids(solution.proof):
            return solution
        return Solution(proof.after, solution.choices, settings)

    def _bringing_findings(self, solution: Solution) -> list[ChosenCandidate]:
        brought = [new for new in self.open_findings(solution.proof) if new not in self._proofs.original.culprits]
        near = {path for finding in brought for path in self._influences(solution.proof, finding)}
        suspects = [choice for choice in solution.choices if any(value.path in near for value in choice.settings)]
        return (suspects or list(solution.choices)) if brought else []

    def _splitting_certificates(self, solution: Solution) -> list[ChosenCandidate]:
        """Only a finished solution can be judged, since a later choice may pin the rest."""
        split = split_certificates(self._proofs.original, solution.proof)
        if not split:
            return []
        splitting = [choice for choice in solution.choices if choice.stops & split] or list(solution.choices)
        self._reject(splitting, Harm(HarmKind.SPLITS_CERTIFICATE, "", ""))
        return splitting

    def _without(self, solution: Solution, unwanted: list[ChosenCandidate]) -> Solution:
        rest = [choice for choice in solution.choices if choice not in unwanted]
        smaller = self._proven(rest)
        if smaller and not split_certificates(self._proofs.original, smaller.proof):
            return smaller
        return Solution(self._proofs.original)

    def _solve(self, allowed: Allowed, used: set[object]) -> Solution:
        solution = Solution(self._proofs.original)
        useless: set[tuple[str, object]] = set()

        def is_open(candidate: Candidate) -> bool:
            return allowed(candidate) and candidate.key not in used and self._is_free(candidate)

        while not self.is_exhausted():
            trials = self._trials.setdefault(
                solution.proof, SettingTrials(self._proofs, solution.settings, solution.proof)
            )
            queues = self._queues(trials, is_open)
            # What shows without an upgrade is cheaper to try, and stopping it tends to stop the rest.
            culprits = trials.assessment.culprits
            offline = {finding: queue for finding, queue in queues.items() if culprits[finding].is_offline}
            this_round = SearchRound(trials, useless, self._misses, self._keep, self.is_exhausted)
            added = this_round.choose(offline) or this_round.choose(queues)
            if not added:
                break
            if proven := self._proven(minimal([*solution.choices, *added], self._influences)):
                solution = proven
            else:
                failing_alone = (choice for choice in added[:-1] if not self._proven([*solution.choices, choice]))
                added = [next(failing_alone, added[-1])]
            used.update(choice.key for choice in added)
        return solution

    def _queues(self, trials: SettingTrials, allowed: Allowed) -> Queues:
        taken = {setting.path for setting in trials.settings}
        return {
            finding: [
                candidate
                for candidate in self._leads(trials.assessment, finding).candidates
                if allowed(candidate) and candidate.lead.path not in taken
            ]
            for finding in self.open_findings(trials.assessment)
        }

    def _proven(self, choices: list[ChosenCandidate]) -> Solution | None:
        """None if the untouched chart, which has a schema too, refuses them or comes to harm."""
        settings = settings_of(choices)
        proof = self._proofs.prove(settings)
        if isinstance(proof, Rejection):
            self._reject(choices, proof.harm or proof.reason)
            return None
        return Solution(proof.after, choices)

    def _reject(self, choices: list[ChosenCandidate], why: Harm | str) -> None:
        """Note that choices which passed the quick look did not hold together."""
        settings = settings_of(choices)
        self._proofs.log_rejection(
            settings, TrialResult(harm=why) if isinstance(why, Harm) else TrialResult(failure=why)
        )
        if choices and isinstance(why, Harm):
            last, stops = choices[-1], [finding for choice in choices for finding in choice.stops]
            self._misses[last.key] = Miss(Candidate(last.route, tuple(settings)), why, stops, last.trials)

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
        original = self._proofs.original.templates
        return self._unblocked or not any(is_blocked(setting.path, original) for setting in candidate.settings)


def _ids(assessment: Assessment) -> set[str]:
    return {finding.id for finding in assessment.findings}
