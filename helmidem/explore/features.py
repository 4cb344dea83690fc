"""From what the search saw to the release's outcome: triage, and a remedy for each set of values."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from helmidem import values
from helmidem.explore.sightings import Sighting
from helmidem.explore.trials import Trials
from helmidem.explore.whole_fix import Part, whole_fix
from helmidem.fixes import remedy
from helmidem.model import Finding
from helmidem.model.outcome import Outcome
from helmidem.model.remedy import Remedy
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
    advice, rules, parts = dict(own.for_the_author), list(own.ignore_differences), []
    for feature in features:
        advice = {**feature.remedy.for_the_author, **advice}
        rules += [rule for rule in feature.remedy.ignore_differences if rule not in rules]
        if feature.remedy.fix and (reached_with := feature.findings[0].reached_with):
            parts.append(Part(reached_with, feature.remedy.fix))
    return own._replace(fix=whole_fix(own.fix, parts, trials), for_the_author=advice, ignore_differences=tuple(rules))


def _triaged(sighting: Sighting, ignores: Sequence[Ignore]) -> list[Finding]:
    """Triage also reviews an Application's own rules, which is done once, for the user's own values."""
    reached = replace(sighting.finding, reached_with=sighting.scenario.reached_with if sighting.scenario.size else None)
    triaged = triage(replace(sighting.assessment, findings=(reached,)), ignores)
    return [finding for finding in triaged.findings if finding.id == sighting.finding.id]


def _feature(
    outcome: Outcome, sightings: list[Sighting], trials: Trials, ignores: Sequence[Ignore], search: bool
) -> Outcome:
    """These sightings share their scenario."""
    scenario, assessment = sightings[0].scenario, sightings[0].assessment
    reached_with = scenario.reached_with
    findings = [finding for sighting in sightings for finding in _triaged(sighting, ignores)]
    own = {finding.id for finding in findings if not finding.ignored}
    if search and own and not isinstance(exact := trials.assessed(scenario), str):
        assessment = exact
    marked = [
        finding if finding.id in own else replace(finding, ignored=_ANOTHER_FEATURE) for finding in assessment.findings
    ]
    switches = [path for path, _ in values.leaves(reached_with.values)]
    return Outcome(
        release=outcome.release,
        chart_version=outcome.chart_version,
        findings=tuple(findings),
        remedy=remedy(assessment, marked, search=search, keep=switches),
    )
