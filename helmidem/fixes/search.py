"""The search for values: try the best candidates, drop what is not needed, prove the rest, and go on from there."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from helmidem import limits
from helmidem.analysis.assess import Assessment
from helmidem.fixes.candidates import candidates, companions, material, siblings
from helmidem.fixes.influences import Influences, influences_on, named_by
from helmidem.fixes.safety import SettingsEffect
from helmidem.fixes.settings import Candidate, Route, Setting
from helmidem.fixes.trials import Outcome, Prover, Stage

Allowed = Callable[[Candidate], bool]

_MOST_MENDINGS = 7
_MOST_RESTARTS = 3


class Choice(NamedTuple):
    """A candidate that was seen to stop some findings."""

    key: object  # of the candidate that it grew from
    route: Route
    settings: tuple[Setting, ...]
    stage: Stage
    stops: frozenset[str]
    certain: frozenset[tuple[str, ...]]  # the paths that have been seen to be needed within it


@dataclass
class Solution:
    proof: Assessment
    choices: list[Choice] = field(default_factory=list)

    @property
    def settings(self) -> list[Setting]:
        return _settings(self.choices)


def _settings(choices: Sequence[Choice]) -> list[Setting]:
    return list({setting.path: setting for choice in choices for setting in choice.settings}.values())


class Search:
    def __init__(self, assessment: Assessment, ignored: Collection[str]) -> None:
        self._prover = Prover(assessment.renderer.helm.metered(), assessment)
        self._ignored = ignored
        self._stages: dict[Assessment, Stage] = {}
        self._leads: dict[tuple[Assessment, str], tuple[Influences, list[Candidate]]] = {}

    @property
    def helm_renders(self) -> int:
        return self._prover.helm.renders

    @property
    def exhausted(self) -> bool:
        return self.helm_renders >= limits.FIX_RENDERS

    def open_findings(self, assessment: Assessment) -> list[str]:
        return [each for each in assessment.culprits if each not in self._ignored]

    def best(self, allowed: Allowed = lambda _: True) -> Solution:
        """A route can bring a fault of its own, so the search starts again without it."""
        excluded: set[object] = set()
        solutions = []
        for _ in range(_MOST_RESTARTS):
            solutions.append(solution := self._solve(allowed, set(excluded)))
            left = self.open_findings(solution.proof)
            brought = [each for each in left if each not in self._prover.original.culprits]
            if not brought or self.exhausted:
                break
            near = {path for each in brought for path in self._lead(solution.proof, each)[0]}
            suspects = [choice for choice in solution.choices if any(each.path in near for each in choice.settings)]
            excluded.update(choice.key for choice in suspects or solution.choices)
        return min(solutions, key=lambda each: len(self.open_findings(each.proof)))

    def _solve(self, allowed: Allowed, used: set[object]) -> Solution:
        solution = Solution(self._prover.original)
        useless: set[tuple[str, object]] = set()  # a finding, and a candidate that does not stop it
        while not self.exhausted:
            assessment = solution.proof
            stage = self._stages.setdefault(assessment, Stage(self._prover, solution.settings, assessment))
            taken = {setting.path for setting in stage.settings}
            queues = {
                each: [
                    one
                    for one in self._lead(assessment, each)[1]
                    if allowed(one)
                    and one.key not in used
                    and (each, one.key) not in useless
                    and one.settings[0].path not in taken
                ]
                for each in self.open_findings(assessment)
            }
            # What shows without an upgrade is cheaper to try, and stopping it tends to stop the rest.
            offline = {each: queues.pop(each) for each in list(queues) if assessment.culprits[each].is_offline}
            if not (added := self._choose(stage, offline, useless) or self._choose(stage, queues, useless)):
                break
            choices = self._minimal([*solution.choices, *added])
            proof = self._prover.prove(_settings(choices))
            if isinstance(proof, str):  # the copy has no schema to object
                added = [each for each in added if any(one.path[-1] in proof for one in each.settings)] or added
            elif self._break_together(proof, choices):
                added = added[-1:]
            else:
                solution = Solution(proof, choices)
            used.update(choice.key for choice in added)
        return solution

    def _break_together(self, proof: Assessment, choices: list[Choice]) -> bool:
        stages = {choice.stage for choice in choices}
        moving = [each for stage in stages for each in stage.moving]
        return SettingsEffect(self._prover.original.render, proof.render, _settings(choices), moving).breaks_together()

    def _lead(self, assessment: Assessment, finding: str) -> tuple[Influences, list[Candidate]]:
        if (key := (assessment, finding)) not in self._leads:
            culprit = assessment.culprits[finding]
            influences = influences_on(culprit, assessment)
            self._leads[key] = influences, candidates(influences, culprit, assessment.templates)
        return self._leads[key]

    def _choose(
        self, stage: Stage, queues: dict[str, list[Candidate]], useless: set[tuple[str, object]]
    ) -> list[Choice]:
        """Each finding's best candidate in turn, until it is stopped or has none left."""
        chosen: list[Choice] = []
        while (queues := {each: queue for each, queue in queues.items() if queue}) and not self.exhausted:
            wanted_by: dict[object, list[str]] = defaultdict(list)
            for each, queue in queues.items():
                for candidate in queue:
                    wanted_by[candidate.key].append(each)
            heads = list({queue[0].key: queue[0] for queue in queues.values()}.values())
            best = min(heads, key=lambda head: (head.route, -len(wanted_by[head.key])))
            # Stand-ins go together in one render. A switch goes alone, lest another's good effect hide its harm.
            batch = [head for head in heads if head.settings[0].supplied] if best.settings[0].supplied else [best]
            owners: dict[object, list[str]] = {
                head.key: [each for each in wanted_by[head.key] if len(batch) == 1 or queues[each][0] == head]
                for head in batch
            }
            chosen += (found := self._try(stage, batch, owners))
            stopped = {each for choice in found for each in choice.stops}
            switched = {setting.path for choice in found for setting in choice.settings if not setting.supplied}
            spent = {(each, key) for key, own in owners.items() for each in own}
            useless.update(pair for pair in spent if pair[0] not in stopped)
            queues = {
                each: [one for one in queue if (each, one.key) not in spent and one.settings[0].path not in switched]
                for each, queue in queues.items()
                if each not in stopped
            }
        return chosen

    def _try(self, stage: Stage, batch: list[Candidate], owners: dict[object, list[str]]) -> list[Choice]:
        if len(batch) == 1:
            return list(filter(None, [self._try_alone(stage, batch[0], owners[batch[0].key])]))
        settings = [setting for candidate in batch for setting in candidate.settings]
        outcome = stage.attempt([*stage.settings, *settings], [each for one in batch for each in owners[one.key]])
        if outcome.failure or outcome.harm:
            halves = () if self.exhausted else (batch[: len(batch) // 2], batch[len(batch) // 2 :])
            return [choice for half in halves for choice in self._try(stage, half, owners)]
        return [
            Choice(candidate.key, candidate.route, candidate.settings, stage, stops, frozenset())
            for candidate in batch
            if (stops := outcome.stopped.intersection(owners[candidate.key]))
        ]

    def _try_alone(self, stage: Stage, candidate: Candidate, own: list[str]) -> Choice | None:
        settings: list[Setting] | None = list(candidate.settings)
        for _ in range(_MOST_MENDINGS):
            if settings is None or self.exhausted:
                break
            outcome = stage.attempt([*stage.settings, *settings], own)
            if outcome.failure or outcome.harm:
                settings = _mended(stage, candidate._replace(settings=tuple(settings)), outcome, own[0])
            elif outcome.stopped:
                one_companion = len(settings) == len(candidate.settings) + 1
                certain = frozenset([settings[-1].path] if one_companion else [])
                return Choice(candidate.key, candidate.route, tuple(settings), stage, outcome.stopped, certain)
            else:
                break
        return None

    def _minimal(self, choices: list[Choice]) -> list[Choice]:
        """Without each value that nothing needs, the least desirable first."""
        for choice in sorted(choices, key=lambda each: -each.route):
            at = choices.index(choice)
            for setting in reversed(choice.settings):
                current = choices[at]
                smaller = current._replace(settings=tuple(each for each in current.settings if each != setting))
                without = [*choices[:at], smaller, *choices[at + 1 :]]
                if not self._surely_needed(setting, current, choices):
                    outcome = choice.stage.attempt(_settings(without), choice.stops)
                    if not (outcome.failure or outcome.harm) and outcome.stopped == choice.stops:
                        choices = without
        return [choice for choice in choices if choice.settings]

    def _surely_needed(self, setting: Setting, choice: Choice, choices: list[Choice]) -> bool:
        """It stopped a finding that no other chosen value is anywhere near."""
        others = {each.path for other in choices for each in other.settings if each != setting} - choice.certain
        if setting.path in choice.certain:
            return True
        alone = any(others.isdisjoint(self._lead(choice.stage.assessment, each)[0]) for each in choice.stops)
        return alone and setting == choice.settings[0]


def _mended(stage: Stage, candidate: Candidate, outcome: Outcome, finding: str) -> list[Setting] | None:
    """Its settings with the companion that they lack, or with their stand-ins in another form."""
    templates, settings, harm = stage.assessment.templates, candidate.settings, outcome.harm
    if harm and (harm.kind == "breaks" or not outcome.stopped):
        return None
    wanted: Influences = {}
    if outcome.failure:
        wanted = named_by(outcome.failure, templates)
    elif harm and harm.kind == "incomplete":
        wanted = siblings(candidate, templates, harm.what)
        if harm.what.startswith("empties") and wanted.keys() <= {setting.path for setting in settings}:
            wanted = material(stage.assessment.culprits[finding], templates)
    taken = {setting.path for setting in (*stage.settings, *settings)}
    untaken = {path: distance for path, distance in wanted.items() if path not in taken}
    more = companions(untaken, stage.assessment.culprits[finding], templates, only_empty=not harm)
    objects_to_a_literal = any(wanted.get(each.path) == 0 and each.is_literal for each in settings)
    asks_for_more = bool(harm) or "execution error" in str(outcome.failure)
    if more and asks_for_more and not (objects_to_a_literal and min(untaken.values())):
        return [*settings, *more]
    if harm and harm.kind == "incomplete":
        return None
    literals = [each for each in settings if each.is_literal] or (list(settings) if harm else [])
    reshaped = [each.reshaped(harm.wants if harm else ".*") if each in literals else each for each in settings]
    return reshaped if reshaped != list(settings) else None
