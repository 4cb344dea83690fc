"""What a check is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from helmidem.analysis.net import NetRender, cast_net
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.helm.program import Helm
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model import Finding, Location, Release
from helmidem.templates.template_set import TemplateSet
from helmidem.threads import parallel_map

if TYPE_CHECKING:
    from helmidem.analysis.applied.settling import Unsettled
    from helmidem.analysis.investigate import Investigation


class Subject:
    """A release under assessment, with its chart and the first two renders of it."""

    def __init__(
        self,
        helm: Helm,
        chart: Chart,
        release: Release,
        is_proof: bool = False,
        pinned_net: Callable[[], NetRender | None] = lambda: None,
    ) -> None:
        self.helm = helm
        self.chart = chart
        self.release = release
        self.is_proof = is_proof  # of a fix, so notes are not wanted
        self._archive = None if chart.as_on_disk else pack(chart)
        renders: list[Callable[[], NetRender]] = [self._first_render, lambda: pinned_net() or self._second_render()]
        untouched, self.net = parallel_map(lambda render: render(), renders)
        self.render = untouched.render
        if self.net.pins and compare(self.render, self.net.render):
            self.net = self._second_render()  # what does move is described by real results, not by stand-ins
        self.more_renders: list[Render] = []  # of the untouched chart, where two were not enough
        self.templates = TemplateSet(chart, release, self.net.helm_view)

    def _first_render(self) -> NetRender:
        return NetRender(self.render_untouched())

    def _second_render(self) -> NetRender:
        return cast_net(self.helm, self.chart, self.release) or NetRender(self.render_untouched())

    def render_untouched(self, env: Mapping[str, str] | None = None) -> Render:
        return Render(self.release.post_rendered(self.helm.template(self.release, self._archive, env=env)))

    def render_again(self, times: int) -> list[Render]:
        return parallel_map(lambda _: self.render_untouched(), range(times))

    def anchor_of(self, source: str) -> Location | None:
        """Where an annotation about an object with this `Resource.source` belongs."""
        from helmidem.analysis.tracing import causes  # it brings in the call finder, which a plain chart never needs

        return causes.anchor_of_source(self.templates, source)


class CheckResult(NamedTuple):
    """What one check found."""

    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    unchecked: Sequence[str] = ()  # what it could not find out; the release then cannot pass
    investigation: "Investigation | None" = None  # the experiments behind the findings, for the fix search
    unsettled: Sequence["Unsettled"] = ()  # the faults behind the findings, for the ways out of them
