"""What a check is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, cast

from helmidem.chart.pack import helm_template
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Chart
from helmidem.checks import causes
from helmidem.checks.shifted_render import ShiftedRender, shifted_render
from helmidem.manifests.render import Render
from helmidem.model.findings import Finding, Location
from helmidem.model.gap import Gap
from helmidem.model.release import Release
from helmidem.support.threads import parallel_map
from helmidem.tools.helm import Helm


class Subject:
    """A release under assessment, with its chart and the first two renders of it."""

    def __init__(
        self,
        helm: Helm,
        chart: Chart,
        release: Release,
        is_proof: bool = False,
        *,
        first_render: Render | None = None,
    ) -> None:
        """`first_render` is a render of the untouched chart that has been made already."""
        self.helm = helm
        self.chart = chart
        self.release = release
        self.is_proof = is_proof  # of a fix, so notes are not wanted
        renders: list[Callable[[], Render | ShiftedRender]] = [
            lambda: first_render or self.render_untouched(),
            lambda: shifted_render(helm, chart, release),
        ]
        first, second = parallel_map(lambda render: render(), renders)
        self.render = cast(Render, first)
        self.shifted = cast(ShiftedRender, second)
        self.more_renders: list[Render] = []  # of the untouched chart, where two were not enough
        self.templates = TemplateSet(chart, release, self.shifted.helm_view)

    def render_untouched(self, env: Mapping[str, str] | None = None) -> Render:
        return Render(self.release.post_rendered(helm_template(self.helm, self.chart, self.release, env)))

    def anchor_of(self, source: str) -> Location | None:
        """Where an annotation about an object with this `Resource.source` belongs."""
        return causes.anchor_of_source(self.templates, source)


class CheckResult(NamedTuple):
    """What one check found."""

    findings: Sequence[Finding] = ()
    notes: Sequence[str] = ()
    unchecked: Sequence[Gap] = ()  # what it could not find out; the release then cannot pass
    evidence: Sequence[object] = ()  # what the check learned on the way, which the search for a fix builds on
