"""What a check is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from helmidem.analysis.tracing import causes
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Finding, Location, Release
from helmidem.templates.template_set import TemplateSet
from helmidem.threads import parallel_map

if TYPE_CHECKING:
    from helmidem.analysis.investigate import Investigation


@dataclass(eq=False)
class Subject:
    """A release under assessment, with its chart and the first renders of it."""

    helm: Helm
    chart: Chart
    release: Release
    is_proof: bool = False  # of a fix: the chart's calls are known, and notes are not wanted

    def __post_init__(self) -> None:
        self.templates = TemplateSet(self.chart, self.release)
        # Of the untouched chart. A proof needs one, since the instrumented chart gives the second.
        self.renders = self.render_again(1 if self.is_proof else 2)

    @property
    def render(self) -> Render:
        return self.renders[0]

    def render_again(self, times: int) -> list[Render]:
        archive = None if self.chart.as_on_disk else pack(self.chart)

        def render_once(_: int) -> Render:
            return Render(self.release.post_rendered(self.helm.template(self.release, archive)))

        return parallel_map(render_once, range(times))

    def anchor_of(self, source: str) -> Location | None:
        """Where an annotation about an object with this `Resource.source` belongs."""
        return causes.anchor_of_source(self.templates, source)


class CheckResult(NamedTuple):
    """What one check found."""

    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    unchecked: Sequence[str] = ()  # what it could not find out; the release then cannot pass
    investigation: "Investigation | None" = None  # the experiments behind the findings, for the fix search
