"""The one assessment of a release, for `check`, `live`, exploring and the proof of a fix alike."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Chart
from helmidem.checks.cluster.metadata import check_metadata
from helmidem.checks.cluster.settling import Unsettled, check_settling
from helmidem.checks.host_names import check_host_names
from helmidem.checks.kept_hooks import check_kept_hooks
from helmidem.checks.notes.deployments import deployed_charts, moving_test_hooks, versions_by_commit
from helmidem.checks.notes.unread import unread_values
from helmidem.checks.render.investigate import Investigation
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.moving import check_moving_fields, check_moving_values
from helmidem.checks.render.tracing.renderer import Renderer
from helmidem.checks.subject import CheckResult, Subject
from helmidem.manifests.render import Render
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.model.release import Release
from helmidem.tools.helm import Helm

Checks = tuple[Callable[[Subject], CheckResult], ...]
CLUSTER_CHECKS: Checks = (check_metadata, check_settling, check_kept_hooks)  # of what becomes of an applied render
# A new check is a function and its place in this list. It is then part of every proof too.
CHECKS: Checks = (check_moving_fields, *CLUSTER_CHECKS, check_moving_values, check_host_names)
NOTES: tuple[Callable[[Subject], Iterable[str]], ...] = (
    unread_values,
    deployed_charts,
    versions_by_commit,
    moving_test_hooks,
)


@dataclass(frozen=True, eq=False)
class Assessment:
    """What all the checks found in one release."""

    subject: Subject
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    unchecked: tuple[Gap, ...]
    investigation: Investigation | None  # None: it has no volatile call, and its renders agree
    unsettled: tuple[Unsettled, ...]  # for each finding about an applied object that has a way out

    @property
    def templates(self) -> TemplateSet:
        return self.subject.templates

    @property
    def render(self) -> Render:
        """The first render, which is of the untouched chart."""
        return self.subject.render

    @property
    def culprits(self) -> dict[str, Culprit]:
        """The cause of each finding about fields that change, by the finding's id."""
        return self.investigation.culprits if self.investigation else {}

    @property
    def traced(self) -> bool:
        return not (self.investigation and self.investigation.failure)

    @property
    def renderer(self) -> Renderer:
        assert self.investigation
        return self.investigation.renderer


def assess(helm: Helm, chart: Chart, release: Release, *, as_proof: bool = False) -> Assessment:
    """Run every check on a release.

    Raises ProgramError if the chart does not render. A proof leaves out only the notes.
    """
    return assess_subject(Subject(helm, chart, release, as_proof))


def assess_subject(subject: Subject, checks: Checks = CHECKS) -> Assessment:
    """Run these checks on a release that has had its first renders.

    Only a search may leave checks out, to narrow down a finding that all of them have shown.
    """
    results = [check(subject) for check in checks]
    notes = [] if subject.is_proof else [note for notes_on in NOTES for note in notes_on(subject)]
    evidence = [item for result in results for item in result.evidence]
    return Assessment(
        subject,
        findings=tuple(finding for result in results for finding in result.findings),
        notes=(*notes, *(note for result in results for note in result.notes)),
        unchecked=tuple(what for result in results for what in result.unchecked),
        investigation=next((item for item in evidence if isinstance(item, Investigation)), None),
        unsettled=tuple(item for item in evidence if isinstance(item, Unsettled)),
    )
