"""What a HelmRelease's own `driftDetection.ignore` does to its findings."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from helmidem.checks.assess import Assessment
from helmidem.checks.deployers import Deployer
from helmidem.checks.rules.catalog import RULES
from helmidem.ignores.objects import ReleaseObjects
from helmidem.manifests import pointers, secrets
from helmidem.manifests.render import Resource
from helmidem.model.findings import Field, Finding, Verdict
from helmidem.support.values import dig
from helmidem.tools.jq_paths import matches_pattern

_REQUIREMENT = re.compile(r"\s*(?P<absent>!)?(?P<key>[\w./-]+)\s*(?:(?P<operator>!=|==?)\s*(?P<value>[\w./-]*))?\s*")


class DriftRules:
    """The rules of one HelmRelease, held against the fields of its release's findings."""

    def __init__(self, assessment: Assessment, rules: list[Any], flux: Deployer) -> None:
        self._release, self._deployer = assessment.subject.release, flux.name
        self._rules = [rule for rule in rules if isinstance(dig(rule, "paths"), list)]
        self._objects = ReleaseObjects(assessment)

    def judged(self, finding: Finding) -> Finding:
        drifts = finding.verdicts.get(self._deployer) == "out-of-sync"
        if not (drifts and finding.fields and all(map(self._hides, finding.fields))):
            return finding
        is_reset = bool(RULES[finding.rule].written_by)
        verdict: Verdict = "every-upgrade" if is_reset else "stable"
        finding = replace(finding, verdicts={**finding.verdicts, self._deployer: verdict})
        if self._release.deployers != (self._deployer,):
            return finding
        if not is_reset:
            return replace(finding, ignored="covered by driftDetection.ignore")
        said = "driftDetection.ignore hides it between upgrades, but each upgrade still resets it"
        return replace(finding, consequences=(*finding.consequences, said))

    def _hides(self, field: Field) -> bool:
        resource = self._objects.holding(field)
        if not resource:
            return False
        stored = secrets.stored_pointer(resource, field.pointer)
        return any(
            any(pointers.within(stored, str(path)) for path in rule["paths"])
            and self._is_target(rule.get("target") or {}, resource)
            for rule in self._rules
        )

    def _is_target(self, target: Mapping[str, Any], resource: Resource) -> bool:
        own = {
            "group": resource.group,
            "version": str(resource.body.get("apiVersion")).rpartition("/")[2],
            "kind": resource.kind,
            "name": resource.name,
            "namespace": "" if resource.is_cluster_scoped else resource.namespace or self._release.namespace,
        }
        return (
            all(matches_pattern(str(pattern), text) for key, text in own.items() if (pattern := dig(target, key)))
            and _selects(dig(target, "labelSelector"), dig(resource.body, "metadata", "labels") or {})
            and _selects(dig(target, "annotationSelector"), dig(resource.body, "metadata", "annotations") or {})
        )


def _selects(selector: Any, labels: Mapping[str, Any]) -> bool:
    """Whether a selector matches. One with `in` or `notin` is taken not to, so that the finding stays."""
    for text in filter(None, str(selector or "").split(",")):
        if not (asked := _REQUIREMENT.fullmatch(text)):
            return False
        holds = labels.get(asked["key"]) == asked["value"] if asked["operator"] else asked["key"] in labels
        is_negated = bool(asked["absent"]) or asked["operator"] == "!="
        if holds == is_negated:
            return False
    return True
