"""The best way out that can be proven, and what to do about the rest."""

from collections.abc import Iterator
from dataclasses import replace

from helmidem import limits
from helmidem.analysis.assess import Assessment
from helmidem.analysis.tracing.blame import Spots
from helmidem.fixes.argo import ignore_differences
from helmidem.fixes.choices import Solution
from helmidem.fixes.handover import as_fix
from helmidem.fixes.patches import remedies
from helmidem.fixes.search import Search
from helmidem.fixes.settings import Route
from helmidem.model.remedy import Remedy


def find_remedy(assessment: Assessment, ignored: set[str], *, search: bool) -> Remedy:
    standing, fix, notes = assessment, None, []
    for_the_author = {}
    if search:
        searching = Search(assessment, ignored)
        solution = searching.best()
        left = searching.open_findings(solution.proof)
        if left and searching.is_exhausted():
            notes.append(
                f"the search for values stopped at its budget of {limits.FIX_RENDERS} renders; there may be more"
            )
        if _helps(assessment, solution.proof):
            others = () if left else (as_fix(assessment, other) for other in _alternatives(searching, solution))
            fix = replace(as_fix(assessment, solution), alternatives=tuple(others))
            standing = solution.proof
        unfixed = [name for name in standing.culprits if name not in ignored and name in assessment.culprits]
        for_the_author = remedies(assessment, {name: assessment.culprits[name] for name in unfixed})
    # Beside a complete fix, the rules are for those who cannot use it; beside a partial one, for what it leaves.
    culprits = assessment.culprits if standing.culprits.keys() <= ignored else standing.culprits
    rules, uncovered = ignore_differences(culprit for name, culprit in culprits.items() if name not in ignored)
    if not (fix and not fix.leaves):
        notes += uncovered
    return Remedy(fix, for_the_author, tuple(rules), tuple(notes))


def _helps(before: Assessment, after: Assessment) -> bool:
    """Some field holds still or some upgrade goes through, and no upgrade is newly refused."""
    refusals = [{each for each, culprit in one.culprits.items() if culprit.refusal} for one in (before, after)]
    still = Spots(spot for culprit in after.culprits.values() for spot in culprit.differences)
    stopped = any(not still.covering(spot) for culprit in before.culprits.values() for spot in culprit.differences)
    return (stopped or bool(refusals[0] - refusals[1])) and bool(refusals[0] or not refusals[1])


def _alternatives(searching: Search, solution: Solution) -> Iterator[Solution]:
    """The next route down: a Job or a Secret in place of a controller, or literals in place of Secrets."""
    best = min(choice.route for choice in solution.choices)
    if best == Route.CONTROLLER:
        other = searching.best(lambda each: Route.CONTROLLER < each.route <= Route.CREDENTIAL)
    elif best == Route.EXISTING_SECRET and all(setting.is_supplied for setting in solution.settings):
        other = searching.best(lambda each: each.route == Route.CREDENTIAL)
    else:
        return
    if not searching.open_findings(other.proof):
        yield other
