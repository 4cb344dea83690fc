"""The draft of a chart: the same with quick keys. The search renders it, and findings are confirmed without it."""

from collections.abc import Mapping

from helmidem.analysis.net import NetRender
from helmidem.analysis.subject import Subject
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Release
from helmidem.templates.quick_keys import with_quick_keys


class Draft:
    """A chart, packed with quick keys."""

    def __init__(self, chart: Chart) -> None:
        files = {part: with_quick_keys(part.files) for part in chart.walk()}
        self.is_untouched = all(own == part.files for part, own in files.items())
        self._archive = None if self.is_untouched and chart.as_on_disk else pack(chart, files.__getitem__)

    def render(self, helm: Helm, release: Release, env: Mapping[str, str] | None = None) -> Render:
        return Render(release.post_rendered(helm.template(release, self._archive, env=env)))


class DraftSubject(Subject):
    """A subject whose first render is given, and whose others are of the draft."""

    def __init__(self, helm: Helm, chart: Chart, release: Release, draft: Draft, first: Render) -> None:
        self._draft, self._first = draft, first
        super().__init__(helm, chart, release, is_proof=True)

    def _first_render(self) -> NetRender:
        return NetRender(self._first)

    def render_untouched(self, env: Mapping[str, str] | None = None) -> Render:
        return self._draft.render(self.helm, self.release, env)
