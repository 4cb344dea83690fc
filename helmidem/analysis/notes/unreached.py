"""The note that other values may make a chart move. It must cost next to nothing."""

from collections.abc import Sequence

from helmidem.templates.calls import calls_in
from helmidem.templates.sites import Site
from helmidem.templates.sources import File, Source
from helmidem.templates.template_set import TemplateSet
from helmidem.templates.volatile import FUNCTIONS, Kind

TRY_EXPLORING = "some volatile calls move nothing with these values; --explore looks for values with which they do"
_SELDOM_HARMLESS: tuple[Kind, ...] = ("draw", "narrow", "clock", "revision")


def idle_calls_note(templates: TemplateSet, innocent: Sequence[Site]) -> str | None:
    """`innocent` are the sites that no finding blames."""
    included = (site for site in innocent if site.via or not site.call.step.define)
    if any(site.volatile.kind in _SELDOM_HARMLESS for site in included) or _disabled_subchart_has_a_call(templates):
        return TRY_EXPLORING
    return None


def _disabled_subchart_has_a_call(templates: TemplateSet) -> bool:
    enabled = {mount.chart for mount in templates.mounts}
    disabled = (chart for chart in templates.chart.walk() if chart not in enabled and not chart.is_library)
    texts = (chart.text(path) for chart in disabled for path in chart.files if path.startswith("templates/"))
    calls = (call for text in texts for call in calls_in(Source(File("template", "", text, []), text)))
    return any(FUNCTIONS[call.name].kind in _SELDOM_HARMLESS for call in calls)
