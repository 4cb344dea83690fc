"""Findings as exploring comes upon them, and how one assessment's calls are known again in another."""

import re
from dataclasses import replace
from typing import NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.analysis.tracing.causes import FAILED_AT
from helmidem.explore.symbolic.loops import PLACEHOLDER
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.manifests.compare import compare, value_at
from helmidem.manifests.describe import decoded, describe
from helmidem.manifests.render import Render
from helmidem.model import Field, Finding
from helmidem.templates.sites import Site

_ELSEWHERE = "only with further values"
_MAKE_KEYS = ("generated-certificate", "generated-key")


class SitePlace(NamedTuple):
    """What tells a site from the others, whichever subcharts are enabled."""

    file: str  # of its way in
    value_span: tuple[int, int]
    start: int
    helper: str | None
    start_of_call: int


class Sighting(NamedTuple):
    """A finding, the scenario that shows it, and the assessment that it came from."""

    finding: Finding
    scenario: Scenario
    assessment: Assessment

    @property
    def refusal(self) -> str | None:
        """The chart's own words for refusing an upgrade, without the place where Helm met them."""
        culprit = self.assessment.culprits.get(self.finding.id)
        return FAILED_AT.split(culprit.refusal)[-1].lstrip(":0123456789") if culprit and culprit.refusal else None

    @property
    def is_about_a_placeholder(self) -> bool:
        """It is not the chart's fault that a made-up key is no known field, or made-up text no certificate."""
        if self.finding.category != "cluster":
            return False
        by_label = {resource.label: resource for resource in self.assessment.render.resources()}
        for field in self.finding.fields:
            value = str(value_at(by_label.get(f"{field.kind}/{field.name}"), field.pointer))
            if f"/{PLACEHOLDER}" in field.pointer or PLACEHOLDER in (value, decoded(value)):
                return True
        return False

    def with_keys_of(self, untouched: Render) -> "Sighting":
        """With the private keys described as the chart makes them, and not as its draft does."""
        if self.finding.rule not in _MAKE_KEYS:
            return self
        details = {}
        for spot, difference in compare(self.assessment.subject.net.render, untouched).items():
            value = str(difference.values[1])
            text = decoded(value) or value
            if "PRIVATE KEY-" in text and "CERTIFICATE-" not in text:
                details[spot.kind, spot.name, spot.pointer] = describe(difference)
        fields = tuple(
            field._replace(detail=details.get((field.kind, field.name, field.pointer), field.detail))
            for field in self.finding.fields
        )
        return self._replace(finding=replace(self.finding, fields=fields))

    def widened(self, other: Finding) -> "Sighting":
        """With the fields that the same call moves under other values too."""
        known = set(map(_place_of_field, self.finding.fields))
        more = [field for field in other.fields if _place_of_field(field) not in known]
        if other.rule in _MAKE_KEYS:  # those of a draft are of another type
            more = [field._replace(detail="") for field in more]
        marked = (field._replace(detail="; ".join(filter(None, [field.detail, _ELSEWHERE]))) for field in more)
        return self._replace(finding=replace(self.finding, fields=(*self.finding.fields, *marked)))


def place_of(site: Site) -> SitePlace:
    entry, call = site.entry, site.call
    return SitePlace(
        entry.source.file.shown, entry.source.span, entry.operand.start, call.step.define, call.operand.start
    )


def blamed_places(assessment: Assessment, finding: Finding) -> set[SitePlace]:
    culprit = assessment.culprits.get(finding.id)
    return set(map(place_of, culprit.sites)) if culprit else set()


def refusing(assessment: Assessment) -> set[str]:
    """The deployers under which an upgrade is refused."""
    return {name for culprit in assessment.culprits.values() if culprit.refusal for name in culprit.verdicts}


def _place_of_field(field: Field) -> tuple[str, ...]:
    """Other values put other items into a list, so the place in it does not count."""
    return field.kind, field.namespace, field.name, re.sub(r"/\d+(?=/|$)", "/*", field.pointer)
