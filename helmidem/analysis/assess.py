"""The one assessment of a release, for `check`, `live`, exploring and the proof of a fix alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from helmidem.analysis.applied.checks import APPLIED_CHECKS
from helmidem.analysis.applied.settling import Unsettled
from helmidem.analysis.moving import check_moving_fields, check_moving_values
from helmidem.analysis.notes.deployed_charts import deployed_charts
from helmidem.analysis.notes.test_hooks import moving_test_hooks
from helmidem.analysis.subject import CheckResult, Subject
from helmidem.charts.tree import Chart
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Finding, Release
from helmidem.templates.template_set import TemplateSet

if TYPE_CHECKING:
    from helmidem.analysis.investigate import Investigation
    from helmidem.analysis.judging.findings import Culprit
    from helmidem.analysis.tracing.renderer import Renderer


def _unread_values(subject: Subject) -> Iterable[str]:
    if not subject.release.values:
        return ()
    from helmidem.analysis.notes.unread import unread_values  # it brings in the call finder

    return unread_values(subject)


Checks = tuple[Callable[[Subject], CheckResult], ...]
# A new check is a function and its place in this list. It is then part of every proof too.
CHECKS: Checks = (check_moving_fields, *APPLIED_CHECKS, check_moving_values)
NOTES: tuple[Callable[[Subject], Iterable[str]], ...] = (_unread_values, deployed_charts, moving_test_hooks)


@dataclass(frozen=True, eq=False)
class Assessment:
    """What all the checks found in one release."""

    subject: Subject
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    unchecked: tuple[str, ...]
    investigation: "Investigation | None"  # None: it has no volatile call, and its renders agree
    unsettled: tuple[Unsettled, ...]  # for each finding about an applied object that has a way out

    @property
    def templates(self) -> TemplateSet:
        return self.subject.templates

    @property
    def render(self) -> Render:
        """Of the untouched chart."""
        return self.subject.render

    @property
    def culprits(self) -> "dict[str, Culprit]":
        """For each finding about fields that move, by its id."""
        return self.investigation.culprits if self.investigation else {}

    @property
    def traced(self) -> bool:
        return not (self.investigation and self.investigation.failure)

    @property
    def renderer(self) -> "Renderer":
        assert self.investigation
        return self.investigation.renderer


def assess(helm: Helm, chart: Chart, release: Release, *, as_proof: bool = False) -> Assessment:
    """Raises ProgramError if the chart does not render. A proof runs every check, and leaves out only the notes."""
    return assess_subject(Subject(helm, chart, release, as_proof))


def assess_subject(subject: Subject, checks: Checks = CHECKS) -> Assessment:
    """Only a search may leave checks out, to narrow down a finding that all of them have shown."""
    results = [check(subject) for check in checks]
    notes = [] if subject.is_proof else [note for notes_on in NOTES for note in notes_on(subject)]
    return Assessment(
        subject,
        findings=tuple(finding for result in results for finding in result.findings),
        notes=(*notes, *(note for result in results for note in result.notes)),
        unchecked=tuple(what for result in results for what in result.unchecked),
        investigation=next((result.investigation for result in results if result.investigation), None),
        unsettled=tuple(found for result in results for found in result.unsettled),
    )
