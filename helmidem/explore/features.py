"""From what the search saw to the release's outcome: triage, and a remedy for each set of values."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from helmidem.explore.found import ExploredFinding
from helmidem.explore.runner import ScenarioRunner
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.whole_fix import Part, whole_fix
from helmidem.fixes.argocd.suggested_rules import suggest_rules
from helmidem.fixes.remedies import remedy
from helmidem.ignores.marking import Ignore, apply_ignores
from helmidem.model.findings import Finding
from helmidem.model.options import Options
from helmidem.model.outcome import Outcome
from helmidem.model.remedy import Remedy
from helmidem.model.values_fix import ValuesFix
from helmidem.support import values

_ANOTHER_FEATURE = "it is not this feature's"


def with_explored_findings(
    outcome: Outcome,
    found: Iterable[ExploredFinding],
    runner: ScenarioRunner,
    ignores: Sequence[Ignore],
    options: Options,
) -> Outcome:
    findings = {finding.id: finding for finding in outcome.findings}
    by_scenario: dict[str, list[ExploredFinding]] = defaultdict(list)
    for explored in found:
        if explored.scenario.size:
            by_scenario[explored.scenario.key].append(explored)
        elif explored.finding not in explored.assessment.findings:  # it has gained fields
            findings |= {finding.id: finding for finding in _with_ignores(explored, ignores)}
    features = [_feature(outcome, by_scenario[key], runner, ignores, options) for key in sorted(by_scenario)]
    as_given = replace(outcome, findings=tuple(findings.values()))
    if not features:
        return as_given
    return replace(
        outcome,
        findings=tuple(finding for feature in (as_given, *features) for finding in feature.findings),
        features=(as_given, *features),
        remedy=_whole_remedy(outcome.remedy, features, runner),
    )


def _whole_remedy(own: Remedy, features: Sequence[Outcome], runner: ScenarioRunner) -> Remedy:
    remedies = [own, *(feature.remedy for feature in features)]
    parts = [
        Part(reached_with, feature.remedy.fix)
        for feature in features
        if feature.remedy.fix and (reached_with := feature.findings[0].reached_with)
    ]
    return own._replace(
        fix=whole_fix(own.fix, parts, runner),
        for_the_author=dict(ChainMap(*(dict(part.for_the_author) for part in remedies))),
        ignore_differences=_one_for_each_object(rule for part in remedies for rule in part.ignore_differences),
        unproven=tuple(miss for part in remedies for miss in part.unproven),
        notes=tuple(dict.fromkeys(note for part in remedies for note in part.notes)),
    )


def _one_for_each_object(rules: Iterable[Mapping[str, Any]]) -> tuple[Mapping[str, Any], ...]:
    """Merge Argo CD's ignore rules for the same object.

    A rule's lists say what to ignore, and its other entries say in which object.
    """
    merged: dict[str, dict[str, Any]] = {}
    for rule in rules:
        target = {key: value for key, value in rule.items() if not isinstance(value, list)}
        whole = merged.setdefault(repr(target), target)
        for key in (key for key in rule if isinstance(rule[key], list)):
            whole[key] = list(dict.fromkeys([*whole.get(key, ()), *rule[key]]))
    return tuple(merged.values())


def _with_ignores(explored: ExploredFinding, ignores: Sequence[Ignore]) -> list[Finding]:
    """The finding with its values, marked if it is ignored. Findings about the ignore rules themselves are left out."""
    reached = replace(explored.finding, reached_with=explored.scenario.reached_with if explored.scenario.size else None)
    marked = apply_ignores(replace(explored.assessment, findings=(reached,)), ignores)
    return [finding for finding in marked.findings if finding.id == explored.finding.id]


def _feature(
    outcome: Outcome, found: list[ExploredFinding], runner: ScenarioRunner, ignores: Sequence[Ignore], options: Options
) -> Outcome:
    """The outcome for findings that the same values bring in."""
    findings = [finding for explored in found for finding in _with_ignores(explored, ignores)]
    fixes = _searched(findings, found[0].scenario, runner, options) if options.fix else Remedy()
    widest = max((explored.assessment for explored in found), key=lambda assessment: len(assessment.findings))
    advice = suggest_rules(widest, findings)
    return Outcome(
        release=outcome.release,
        findings=tuple(findings),
        remedy=fixes._replace(ignore_differences=advice.rules, notes=advice.notes),
    )


def _searched(findings: Sequence[Finding], scenario: Scenario, runner: ScenarioRunner, options: Options) -> Remedy:
    """The fixes for these findings alone. What else changes in the scenario has fixes of its own."""
    own = {finding.id for finding in findings if not finding.ignored}
    if not own or isinstance(assessment := runner.assessed_with(scenario.reached_with), str):
        return Remedy()
    others = {finding.id for finding in assessment.findings} - own
    marked = [
        replace(finding, ignored=_ANOTHER_FEATURE) if finding.id in others else finding
        for finding in assessment.findings
    ]
    switches = [path for path, _ in values.leaves(scenario.reached_with.values)]
    fixes = remedy(assessment, marked, search=True, second_route=options.details, keep=switches)
    return fixes._replace(fix=fixes.fix and _without(others, fixes.fix))


def _without(others: set[str], fix: ValuesFix) -> ValuesFix:
    return replace(
        fix,
        leaves=tuple(finding for finding in fix.leaves if finding.id not in others),
        alternatives=tuple(_without(others, alternative) for alternative in fix.alternatives),
    )
