"""Findings as exploring comes upon them, and how one assessment's calls are known again in another."""

import re
from dataclasses import replace
from typing import NamedTuple

from helmidem.chart.templates.sites import Site
from helmidem.checks.assess import Assessment
from helmidem.checks.causes import FAILED_AT
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.terms import PLACEHOLDER
from helmidem.manifests.compare import value_at
from helmidem.model.findings import Field, Finding
from helmidem.support.base64_text import decoded

_ELSEWHERE = "only with further values"


class SitePlace(NamedTuple):
    """What tells a site from the others, whichever subcharts are enabled."""

    file: str  # of its way in
    value_span: tuple[int, int]
    start: int
    helper: str | None
    start_of_call: int


class ExploredFinding(NamedTuple):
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
        """Whether a made-up value causes the finding.

        It is not the chart's fault that a made-up key is no known field, or made-up text no certificate.
        """
        if self.finding.category != "cluster":
            return False
        by_label = {resource.label: resource for resource in self.assessment.render.resources()}
        for field in self.finding.fields:
            value = str(value_at(by_label.get(f"{field.kind}/{field.name}"), field.pointer))
            if f"/{PLACEHOLDER}" in field.pointer or PLACEHOLDER in (value, decoded(value)):
                return True
        return False

    def widened(self, other: Finding) -> "ExploredFinding":
        """The finding with the fields added that the same call changes under other values."""
        known = set(map(_place_of_field, self.finding.fields))
        more = [field for field in other.fields if _place_of_field(field) not in known]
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
    """What tells a field from the others under any values.

    Other values put other items into a list, so the place in it does not count.
    """
    return field.kind, field.namespace, field.name, re.sub(r"/\d+(?=/|$)", "/*", field.pointer)
