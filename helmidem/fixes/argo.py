"""Which fields to hide from Argo CD with `ignoreDifferences`, and where a rule would do damage."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.culprit import Culprit
from helmidem.deployers import reader_of
from helmidem.fixes.ignore_rules import argo_rule, needs_all_of_data, selectors_for, target_of
from helmidem.fixes.rule_damage import Obstacle, sort_out
from helmidem.manifests import argo_ignores, pointers
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import holds_more, is_checksum
from helmidem.manifests.render import Resource
from helmidem.model import Finding
from helmidem.triage import rules_of_application
from helmidem.triage.objects import Objects
from helmidem.wording import some_of

_WHY_NO_RULE: dict[Obstacle, str] = {
    "hook": "Argo CD makes a hook anew on each sync",
    "renamed": "a name or a key in it moves",
    "unkeyed list": "Argo CD would never again apply a change to the list that holds the field",
    "must agree": "it would keep an old value that must agree with one that still changes",
}


class IgnoreAdvice(NamedTuple):
    """Rules for an Application, with what they hide besides and what they leave."""

    rules: tuple[dict[str, Any], ...] = ()
    notes: tuple[str, ...] = ()


class _Place(NamedTuple):
    """A field to hide."""

    resource: Resource
    pointer: str


def suggest_rules(assessment: Assessment, findings: Sequence[Finding]) -> IgnoreAdvice:
    """For these findings of the assessment, accepted ones too. The Application's own rules are not repeated."""
    argo_cd = reader_of("ignoreDifferences", assessment.subject.release)
    own = rules_of_application(assessment)
    wanted = [
        finding
        for finding in findings
        if argo_cd
        and finding.verdicts.get(argo_cd.name, "stable") != "stable"
        and not (own and finding.fields and all(own.settles(finding, field) for field in finding.fields))
    ]
    if not (argo_cd and wanted):
        return IgnoreAdvice()
    differences, notes = _safe_to_hide(assessment.culprits[one.id] for one in wanted if one.id in assessment.culprits)
    places = [_Place(difference.resource, difference.spot.pointer) for difference in differences]
    unsettled = [one for one in wanted if one.category == "cluster" and one.verdicts[argo_cd.name] == "out-of-sync"]
    for place in _places_of(assessment, unsettled):
        if argo_ignores.frozen_list(place.resource, place.pointer):
            notes.append(_no_rule(place.resource.label, "unkeyed list"))
        else:
            places.append(place)
    if own and own.origin.respects_ignore_differences:
        places = [place for place in places if not own.keeps(place.resource, place.pointer)]
    hidden = [difference for difference in differences if (difference.resource, difference.spot.pointer) in places]
    notes += [*_real_changes_hidden(hidden), *_other_keys_hidden(places)]
    if any(finding.ignored and finding.verdicts[argo_cd.name] == "out-of-sync" for finding in wanted):
        notes.insert(0, "Argo CD does not know that a finding is ignored: it stays out of sync without a rule for it")
    return IgnoreAdvice(_rules(places), tuple(dict.fromkeys(notes)))


def ignore_differences(culprits: Iterable[Culprit]) -> tuple[list[dict[str, Any]], list[str]]:
    differences, notes = _safe_to_hide(culprit for culprit in culprits if "argocd" in culprit.verdicts)
    return list(_rules([_Place(one.resource, one.spot.pointer) for one in differences])), notes


def _safe_to_hide(culprits: Iterable[Culprit]) -> tuple[list[Difference], list[str]]:
    safe, obstacles = sort_out(list(culprits))
    return safe, list(dict.fromkeys(_no_rule(spot.label, obstacles[spot]) for spot in sorted(obstacles)))


def _no_rule(label: str, obstacle: Obstacle) -> str:
    return f"no ignoreDifferences rule can help {label}: {_WHY_NO_RULE[obstacle]}"


def _places_of(assessment: Assessment, findings: Sequence[Finding]) -> list[_Place]:
    if not findings:
        return []
    objects = Objects(assessment)
    fields = [field for finding in findings for field in finding.fields if field.pointer]
    return [_Place(resource, field.pointer) for field in fields if (resource := objects.holding(field))]


def _rules(places: Sequence[_Place]) -> tuple[dict[str, Any], ...]:
    by_object: dict[tuple[str, str, str], list[_Place]] = defaultdict(list)
    for place in places:
        by_object[place.resource.group, place.resource.kind, place.resource.name].append(place)
    return tuple(
        argo_rule(
            target_of(own[0].resource),
            (selector for place in own for selector in selectors_for(place.resource, place.pointer)),
        )
        for own in by_object.values()
    )


def _real_changes_hidden(differences: Sequence[Difference]) -> Iterator[str]:
    for difference in differences:
        spot = difference.spot
        rule = f"the ignoreDifferences rule for {spot.label}"
        if is_checksum(difference) and pointers.within(spot.pointer, "/spec/template"):
            yield f"{rule} hides a checksum, so real changes to what it sums no longer restart the pods"
        elif spot.change != "value" or holds_more(difference):
            yield f"{rule} hides all of {spot.pointer}, so real changes to it are no longer applied"


def _other_keys_hidden(places: Sequence[_Place]) -> Iterator[str]:
    secrets = [place.resource for place in places if argo_ignores.is_string_data(place.resource, place.pointer)]
    for secret in filter(needs_all_of_data, secrets):
        hidden = {pointers.split(place.pointer)[-1] for place in places if place.resource.key == secret.key}
        if others := sorted(secret.secret_data().keys() - hidden):
            yield (
                f"the ignoreDifferences rule for {secret.label} hides all of /data, so a real change to "
                f"{some_of(others)} leaves the Application Synced and arrives only with the next sync"
            )
