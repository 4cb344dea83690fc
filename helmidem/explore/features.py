"""From what the search saw to the release's outcome: triage, and a remedy for each set of values."""

from collections import ChainMap, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from helmidem import values
from helmidem.explore.sightings import Sighting
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.trials import Trials
from helmidem.explore.whole_fix import Part, whole_fix
from helmidem.fixes import remedy
from helmidem.fixes.argo import suggest_rules
from helmidem.model import Finding
from helmidem.model.outcome import Outcome
from helmidem.model.remedy import Remedy
from helmidem.model.values_fix import ValuesFix
from helmidem.triage import Ignore, triage

_ANOTHER_FEATURE = "it is not this feature's"


def with_sightings(
    outcome: Outcome, sightings: Iterable[Sighting], trials: Trials, ignores: Sequence[Ignore], *, search: bool
) -> Outcome:
    findings = {finding.id: finding for finding in outcome.findings}
    by_scenario: dict[str, list[Sighting]] = defaultdict(list)
    for sighting in sightings:
        if sighting.scenario.size:
            by_scenario[sighting.scenario.key].append(sighting)
        elif sighting.finding not in sighting.assessment.findings:  # it has gained fields
            findings |= {finding.id: finding for finding in _triaged(sighting, ignores)}
    features = [_feature(outcome, by_scenario[key], trials, ignores, search) for key in sorted(by_scenario)]
    as_given = replace(outcome, findings=tuple(findings.values()))
    if not features:
        return as_given
    return replace(
        outcome,
        findings=tuple(finding for feature in (as_given, *features) for finding in feature.findings),
        features=(as_given, *features),
        remedy=_whole_remedy(outcome.remedy, features, trials),
    )


def _whole_remedy(own: Remedy, features: Sequence[Outcome], trials: Trials) -> Remedy:
    remedies = [own, *(feature.remedy for feature in features)]
    parts = [
        Part(reached_with, feature.remedy.fix)
        for feature in features
        if feature.remedy.fix and (reached_with := feature.findings[0].reached_with)
    ]
    return own._replace(
        fix=whole_fix(own.fix, parts, trials),
        for_the_author=dict(ChainMap(*(dict(part.for_the_author) for part in remedies))),
        ignore_differences=_one_for_each_object(rule for part in remedies for rule in part.ignore_differences),
        notes=tuple(dict.fromkeys(note for part in remedies for note in part.notes)),
    )


def _one_for_each_object(rules: Iterable[Mapping[str, Any]]) -> tuple[Mapping[str, Any], ...]:
    """A rule's lists say what to ignore, and its other entries say in which object."""
    merged: dict[str, dict[str, Any]] = {}
    for rule in rules:
        target = {key: value for key, value in rule.items() if not isinstance(value, list)}
        whole = merged.setdefault(repr(target), target)
        for key in (key for key in rule if isinstance(rule[key], list)):
            whole[key] = list(dict.fromkeys([*whole.get(key, ()), *rule[key]]))
    return tuple(merged.values())


def _triaged(sighting: Sighting, ignores: Sequence[Ignore]) -> list[Finding]:
    """Triage also reviews an Application's own rules, which is done once, for the user's own values."""
    reached = replace(sighting.finding, reached_with=sighting.scenario.reached_with if sighting.scenario.size else None)
    triaged = triage(replace(sighting.assessment, findings=(reached,)), ignores)
    return [finding for finding in triaged.findings if finding.id == sighting.finding.id]


def _feature(
    outcome: Outcome, sightings: list[Sighting], trials: Trials, ignores: Sequence[Ignore], search: bool
) -> Outcome:
    """These sightings share their scenario."""
    findings = [finding for sighting in sightings for finding in _triaged(sighting, ignores)]
    found = _searched(findings, sightings[0].scenario, trials) if search else Remedy()
    widest = max((sighting.assessment for sighting in sightings), key=lambda assessment: len(assessment.findings))
    advice = suggest_rules(widest, findings)
    return Outcome(
        release=outcome.release,
        findings=tuple(findings),
        remedy=found._replace(ignore_differences=advice.rules, notes=advice.notes),
    )


def _searched(findings: Sequence[Finding], scenario: Scenario, trials: Trials) -> Remedy:
    """The ways out of these findings alone. What else moves in the scenario has a remedy of its own."""
    own = {finding.id for finding in findings if not finding.ignored}
    if not own or isinstance(assessment := trials.assessed_with(scenario.reached_with), str):
        return Remedy()
    others = {finding.id for finding in assessment.findings} - own
    marked = [
        replace(finding, ignored=_ANOTHER_FEATURE) if finding.id in others else finding
        for finding in assessment.findings
    ]
    switches = [path for path, _ in values.leaves(scenario.reached_with.values)]
    found = remedy(assessment, marked, search=True, keep=switches)
    return found._replace(fix=found.fix and _without(others, found.fix))


def _without(others: set[str], fix: ValuesFix) -> ValuesFix:
    return replace(
        fix,
        leaves=tuple(finding for finding in fix.leaves if finding.id not in others),
        alternatives=tuple(_without(others, alternative) for alternative in fix.alternatives),
    )
