"""`check`, on the chart of a release that is deployed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from helmidem.analysis.applied.effects import Effects
from helmidem.analysis.applied.fault import Fault
from helmidem.analysis.applied.origins import origins_of
from helmidem.analysis.assess import Assessment, assess
from helmidem.charts.tree import Chart
from helmidem.cluster.fields import is_in
from helmidem.errors import ProgramError
from helmidem.failures import failure_of
from helmidem.fixes import remedy
from helmidem.guarded import outcome_of
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.model import Finding, Release
from helmidem.model.outcome import Outcome
from helmidem.model.release import ToCheck
from helmidem.model.remedy import setting_name
from helmidem.session import Session
from helmidem.triage import Ignore, triage


@dataclass(frozen=True)
class CheckedChart:
    """What `check` finds, with the assessment behind it if the chart could be rendered."""

    outcome: Outcome
    assessment: Assessment | None = None

    @cached_property
    def objects(self) -> list[Resource]:
        return self.assessment.render.resources(definitions=True) if self.assessment else []

    @cached_property
    def objects_by_key(self) -> dict[ResourceKey, Resource]:
        return {resource.key: resource for resource in self.objects}

    def with_line(self, finding: Finding) -> Finding:
        """A finding that was made in the cluster, with the line that renders the first of its fields that one does."""
        faults = [
            Fault(finding.rule, Effects(), resource, (field.pointer,), field.detail)
            for field in finding.fields
            for resource in self.objects
            if field.pointer and is_in(field, resource)
            if pointers.resolve(resource.body, field.pointer) is not pointers.MISSING
        ]
        if not (self.assessment and faults):
            return finding
        (origin,) = origins_of(self.assessment.subject, faults[:1])
        if not origin:
            return finding
        value = setting_name(origin.value) if origin.value else None
        return replace(finding, cause=origin.cause, anchor=origin.anchor, value=value)


def check_chart(found: ToCheck, session: Session, ignores: Sequence[Ignore] = (), *, search: bool) -> CheckedChart:
    assessment = None

    def check(chart: Chart, release: Release) -> Outcome:
        nonlocal assessment
        try:
            assessment = assess(session.helm, chart, release)
        except ProgramError as error:  # caught here, since `live` has no flag to pass a missing value with
            return Outcome(release=release, failure=failure_of(release, error))
        triaged = triage(assessment, ignores)
        return Outcome(
            release=release,
            findings=triaged.findings,
            notes=assessment.notes + triaged.notes,
            unchecked=assessment.unchecked,
            remedy=remedy(assessment, triaged.findings, search=search),
        )

    outcome = outcome_of(found, session, check)
    return CheckedChart(outcome, assessment)
