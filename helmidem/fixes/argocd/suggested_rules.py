"""Which fields to hide from Argo CD with `ignoreDifferences`, and where a rule would do damage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from helmidem.checks.assess import Assessment
from helmidem.checks.deployers import reader_of
from helmidem.fixes.argocd.ignore_rules import argo_rule, needs_all_of_data, selectors_for, target_of
from helmidem.fixes.argocd.rule_damage import WhyNoRule, safe_to_hide
from helmidem.ignores.marking import rules_of_application
from helmidem.ignores.objects import ReleaseObjects
from helmidem.manifests import argo_ignores, pointers, secrets
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import holds_more, is_checksum
from helmidem.manifests.render import Resource
from helmidem.model.detail import Detail
from helmidem.model.findings import Finding
from helmidem.support.wording import some_of

_WHY_NO_RULE: dict[WhyNoRule, str] = {
    "hook": "Argo CD creates a hook again on each sync",
    "renamed": "a name or a key in it changes",
    "unkeyed list": "Argo CD would never again apply a change to the list that holds the field",
    "must agree": "it would keep an old value that must agree with one that still changes",
}
_IGNORED_ONLY_HERE = "Argo CD does not know that a finding is ignored: it stays out of sync without a rule for it"


class IgnoreAdvice(NamedTuple):
    """Rules for an Application, with what they hide besides and what they leave."""

    rules: tuple[dict[str, Any], ...] = ()
    notes: tuple[str, ...] = ()


class _HiddenField(NamedTuple):
    """A field to hide."""

    resource: Resource
    pointer: str


def suggest_rules(assessment: Assessment, findings: Sequence[Finding]) -> IgnoreAdvice:
    """Write the rules that hide these findings, ignored ones too. The Application's own rules are not repeated."""
    argo_cd = reader_of("ignoreDifferences", assessment.subject.release)
    if not argo_cd:
        return IgnoreAdvice()
    own = rules_of_application(assessment)
    wanted = [
        finding
        for finding in findings
        if finding.verdicts.get(argo_cd.name, "stable") != "stable" and not (own and own.hides_all_of(finding))
    ]
    shown = [finding for finding in wanted if finding.verdicts[argo_cd.name] == "out-of-sync"]

    culprits = [assessment.culprits[finding.id] for finding in wanted if finding.id in assessment.culprits]
    differences, obstacles = safe_to_hide(culprits)
    notes = [_no_rule(spot.label, obstacles[spot]) for spot in sorted(obstacles)]
    if own:
        differences = [one for one in differences if not own.keeps(one.resource, one.spot.pointer)]
    places = [_HiddenField(difference.resource, difference.spot.pointer) for difference in differences]

    for place in _places_of(assessment, [finding for finding in shown if finding.category == "cluster"]):
        if argo_ignores.frozen_list(place.resource, place.pointer):
            notes.append(_no_rule(place.resource.label, "unkeyed list"))
        else:
            places.append(place)

    notes += [*_real_changes_hidden(differences), *_other_keys_hidden(places)]
    still_out_of_sync = [_IGNORED_ONLY_HERE] if any(finding.ignored for finding in shown) else []
    return IgnoreAdvice(_rules(places), (*still_out_of_sync, *map(Detail, dict.fromkeys(notes))))


def _no_rule(label: str, obstacle: WhyNoRule) -> str:
    return f"no ignoreDifferences rule can help {label}: {_WHY_NO_RULE[obstacle]}"


def _places_of(assessment: Assessment, findings: Sequence[Finding]) -> list[_HiddenField]:
    if not findings:
        return []
    objects = ReleaseObjects(assessment)
    fields = [field for finding in findings for field in finding.fields if field.pointer]
    return [_HiddenField(resource, field.pointer) for field in fields if (resource := objects.holding(field))]


def _rules(places: Sequence[_HiddenField]) -> tuple[dict[str, Any], ...]:
    by_object: dict[tuple[str, str, str], list[_HiddenField]] = defaultdict(list)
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


def _other_keys_hidden(places: Sequence[_HiddenField]) -> Iterator[str]:
    in_string_data = [place.resource for place in places if secrets.is_string_data(place.resource, place.pointer)]
    for secret in filter(needs_all_of_data, in_string_data):
        hidden = {pointers.split(place.pointer)[-1] for place in places if place.resource.key == secret.key}
        if others := sorted(secrets.stored_data(secret).keys() - hidden):
            yield (
                f"the ignoreDifferences rule for {secret.label} hides all of /data, so a real change to "
                f"{some_of(others)} leaves the Application Synced and arrives only with the next sync"
            )
