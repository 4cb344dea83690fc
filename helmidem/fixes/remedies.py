"""The best way out that can be proven, and what to do about the rest."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from helmidem import limits, values
from helmidem.analysis.assess import Assessment
from helmidem.analysis.tracing.blame import Spots
from helmidem.fixes.applied.ways_out import WaysOut, ways_out
from helmidem.fixes.argo import suggest_rules
from helmidem.fixes.blocked import is_blocked, is_set_by_flag
from helmidem.fixes.choices import Solution
from helmidem.fixes.handover import as_fix
from helmidem.fixes.post_renderers import post_renderers
from helmidem.fixes.search import Search
from helmidem.fixes.settings import Route
from helmidem.fixes.templates.by_finding import advice_for_the_author
from helmidem.model import Finding
from helmidem.model.remedy import Remedy, SettingPath, TemplateAdvice, setting_name
from helmidem.model.values_fix import Setting
from helmidem.wording import joined


def find_remedy(assessment: Assessment, findings: Sequence[Finding], keep: Collection[SettingPath]) -> Remedy:
    ignored = {finding.id for finding in findings if finding.ignored}
    search = Search(assessment, ignored, keep)
    solution = search.best()
    notes = list(_why_no_more(assessment, search, solution))
    if not _helps(assessment, solution.proof):
        solution = Solution(assessment)
    is_whole = bool(solution.choices) and not search.open_findings(solution.proof)
    others = list(_alternatives(search, solution)) if is_whole else []

    applied = _for_applied_objects(solution.proof, findings)
    if more := [Setting(path, value) for path, value in values.leaves(applied.values)]:
        solution, *others = (search.with_more(route, more) for route in (solution, *others))

    fix = None
    if solution.settings:
        as_good = (other for other in others if len(other.proof.findings) <= len(solution.proof.findings))
        fix = replace(as_fix(assessment, solution), alternatives=tuple(as_fix(assessment, other) for other in as_good))

    # Where a fix leaves something, the rules are for that. Else they are for those who cannot use the fix.
    if left := _as_triaged(solution.proof, findings):
        rules = suggest_rules(solution.proof, left)
    else:
        rules = suggest_rules(assessment, findings)
    if left or rules.rules:
        notes += rules.notes
    unfixed = search.open_findings(solution.proof)
    for_the_author = {**_patches(assessment, unfixed), **applied.for_the_author}
    return Remedy(fix, for_the_author, rules.rules, tuple(notes), post_renderers(solution.proof, unfixed))


def _as_triaged(proof: Assessment, findings: Sequence[Finding]) -> list[Finding]:
    reasons = {finding.id: finding.ignored for finding in findings}
    return [replace(finding, ignored=reasons.get(finding.id)) for finding in proof.findings]


def _for_applied_objects(proof: Assessment, findings: Sequence[Finding]) -> WaysOut:
    left = _as_triaged(proof, findings)
    if any(finding.category == "cluster" and not finding.ignored for finding in left):
        return ways_out(proof, left, search=True)
    return WaysOut()


def _patches(assessment: Assessment, unfixed: Sequence[str]) -> dict[str, TemplateAdvice]:
    culprits = {finding: assessment.culprits[finding] for finding in unfixed if finding in assessment.culprits}
    return advice_for_the_author(assessment, culprits) if culprits else {}


def _why_no_more(assessment: Assessment, search: Search, solution: Solution) -> Iterator[str]:
    left = search.open_findings(solution.proof)
    if left and search.is_exhausted():
        yield f"the search for values stopped at its budget of {limits.FIX_RENDERS} renders; there may be more"
    if not (left and search.met_a_block):
        return
    better = search.unblocked().best()
    if len(search.open_findings(better.proof)) >= len(left):
        return
    templates = assessment.templates
    blocked = [setting.path for setting in better.settings if is_blocked(setting.path, templates)]
    by_flag = [path for path in blocked if is_set_by_flag(path, templates.release)]
    if by_flag:
        yield (
            f"--set gives {joined(list(map(setting_name, by_flag)))}, which blocks a fix, since it outranks any "
            "values file; move it into one and check again"
        )
    if in_list := [path for path in blocked if path not in by_flag]:
        yield (
            f"setting {joined(list(map(setting_name, in_list)))} in your own list stops more; the list is not shown "
            "as a fix, since it may hold secrets"
        )


def _helps(before: Assessment, after: Assessment) -> bool:
    """Some field holds still or some upgrade goes through, and no upgrade is newly refused."""
    still = Spots(spot for culprit in after.culprits.values() for spot in culprit.differences)
    stopped = any(not still.covering(spot) for culprit in before.culprits.values() for spot in culprit.differences)
    if not _refusals(before):
        return stopped and not _refusals(after)
    return stopped or bool(_refusals(before) - _refusals(after))


def _refusals(assessment: Assessment) -> set[str]:
    return {finding for finding, culprit in assessment.culprits.items() if culprit.refusal}


def _alternatives(search: Search, solution: Solution) -> Iterator[Solution]:
    """The next route down: a Job or a Secret in place of a controller, or literals in place of Secrets."""
    best = min(choice.route for choice in solution.choices)
    if best == Route.CONTROLLER:
        other = search.best(lambda candidate: Route.CONTROLLER < candidate.route <= Route.CREDENTIAL)
    elif best == Route.EXISTING_SECRET and all(setting.is_supplied for setting in solution.settings):
        other = search.best(lambda candidate: candidate.route == Route.CREDENTIAL)
    else:
        return
    if not search.open_findings(other.proof) and other.settings != solution.settings:
        yield other
