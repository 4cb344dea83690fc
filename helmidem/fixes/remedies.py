"""The best fix that can be proven for a release, and what to do about the rest."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from helmidem.checks.assess import Assessment
from helmidem.checks.render.tracing.blame import Spots
from helmidem.fixes.argocd.suggested_rules import suggest_rules
from helmidem.fixes.cluster.by_values import values_that_mend
from helmidem.fixes.post_renderers import post_renderers
from helmidem.fixes.settings import Route
from helmidem.fixes.templates.by_finding import advice_for_the_author
from helmidem.fixes.values.blocked import is_blocked, is_set_by_flag
from helmidem.fixes.values.choices import Solution
from helmidem.fixes.values.search import ValuesSearch
from helmidem.fixes.values.to_fix import as_fix
from helmidem.model.findings import Finding
from helmidem.model.remedy import Remedy
from helmidem.model.setting_path import SettingPath, setting_name
from helmidem.model.values_fix import Setting
from helmidem.support import limits, values
from helmidem.support.wording import joined


def remedy(
    assessment: Assessment,
    findings: Sequence[Finding],
    *,
    search: bool,
    second_route: bool = False,
    keep: Collection[SettingPath] = (),
) -> Remedy:
    """Find what helps against these findings, which have been through the ignores.

    With `second_route`, a complete fix comes with the next best one. No fix changes a value in `keep`
    unless it puts something in its place.
    """
    if not findings:
        return Remedy()
    if search and not all(finding.ignored for finding in findings):
        return _searched(assessment, findings, keep, second_route)
    advice = suggest_rules(assessment, findings)
    return Remedy(ignore_differences=advice.rules, notes=advice.notes)


def _searched(
    assessment: Assessment, findings: Sequence[Finding], keep: Collection[SettingPath], second_route: bool
) -> Remedy:
    ignored = {finding.id for finding in findings if finding.ignored}
    search = ValuesSearch(assessment, ignored, keep)
    solution = search.best()
    notes = list(_why_no_more(assessment, search, solution))
    if not _helps(assessment, solution.proof):
        solution = Solution(assessment)
    is_whole = bool(solution.choices) and not search.open_findings(solution.proof)
    others = list(_alternatives(search, solution)) if second_route and is_whole else []

    mending = _values_by_fault(solution.proof, ignored)
    if more := [Setting(path, value) for path, value in values.leaves(values.merge(*filter(None, mending.values())))]:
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
    for_the_author = advice_for_the_author(assessment, [*unfixed, *(name for name in mending if not mending[name])])
    unproven = search.nearest_misses(solution)
    if unfixed and not (fix or unproven):
        notes.append("the search found no values that fix it")
    return Remedy(fix, for_the_author, rules.rules, tuple(notes), post_renderers(solution.proof, unfixed), unproven)


def _as_triaged(proof: Assessment, findings: Sequence[Finding]) -> list[Finding]:
    reasons = {finding.id: finding.ignored for finding in findings}
    return [replace(finding, ignored=reasons.get(finding.id)) for finding in proof.findings]


def _values_by_fault(proof: Assessment, ignored: Collection[str]) -> dict[str, dict[str, Any] | None]:
    """For each open finding about an applied object, by its id, the values that mend it, if any do."""
    helm = proof.subject.helm.metered()
    faults = (found for found in proof.unsettled if found.finding.id not in ignored)
    return {found.finding.id: values_that_mend(found, proof, helm) for found in faults}


def _why_no_more(assessment: Assessment, search: ValuesSearch, solution: Solution) -> Iterator[str]:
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
    """Whether some field stays the same or some upgrade goes through, and no upgrade is newly refused."""
    still = Spots(spot for culprit in after.culprits.values() for spot in culprit.differences)
    stopped = any(not still.covering(spot) for culprit in before.culprits.values() for spot in culprit.differences)
    if not _refusals(before):
        return stopped and not _refusals(after)
    return stopped or bool(_refusals(before) - _refusals(after))


def _refusals(assessment: Assessment) -> set[str]:
    return {finding for finding, culprit in assessment.culprits.items() if culprit.refusal}


def _alternatives(search: ValuesSearch, solution: Solution) -> Iterator[Solution]:
    """Search the next route down: a Job or a Secret in place of a controller, or literals in place of Secrets."""
    best = min(choice.route for choice in solution.choices)
    if best == Route.CONTROLLER:
        other = search.best(lambda candidate: Route.CONTROLLER < candidate.route <= Route.CREDENTIAL)
    elif best <= Route.OWN_SECRET:
        other = search.best(lambda candidate: candidate.route == Route.CREDENTIAL)
    else:
        return
    if not search.open_findings(other.proof) and other.settings != solution.settings:
        yield other
