"""What can be said of volatile calls without a render: those that are switched off, and those that were not seen."""

from collections.abc import Iterable, Sequence

from helmidem.chart.templates.calls import calls_in
from helmidem.chart.templates.sites import CallIndex, Site
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.volatile import FUNCTIONS, Kind
from helmidem.model.detail import Detail
from helmidem.model.gap import Gap

TRY_EXPLORING = Detail("some random or time-based calls have no effect with these values; --explore tries other values")
_SELDOM_HARMLESS: tuple[Kind, ...] = ("draw", "narrow", "clock", "revision")
_SHOWN_BY_SHIFTING = ("mode", "release", "capabilities")


def idle_calls_note(templates: TemplateSet, innocent: Sequence[Site]) -> str | None:
    """The note that points to --explore, if other values could switch a volatile call on.

    `innocent` are the sites that no finding blames.
    """
    included = (site for site in innocent if site.via or not site.call.step.define)
    if any(site.volatile.kind in _SELDOM_HARMLESS for site in included) or _disabled_subchart_has_a_call(templates):
        return TRY_EXPLORING
    return None


def _disabled_subchart_has_a_call(templates: TemplateSet) -> bool:
    enabled = {mount.chart for mount in templates.mounts}
    disabled = (chart for chart in templates.chart.walk() if chart not in enabled and not chart.is_library)
    texts = (chart.text(path) for chart in disabled for path in chart.files if path.startswith("templates/"))
    calls = (call for text in texts for call in calls_in(Source.of_text(text)))
    return any(FUNCTIONS[call.name].kind in _SELDOM_HARMLESS for call in calls)


def unseen_calls(evaluated: Iterable[str], calls: CallIndex) -> list[Gap]:
    """A gap for the functions that these texts call, and that no value, file or string was seen to call."""
    mentions = [*(site.call for site in calls.sites), *calls.unexpected]
    seen = {call.name for call in mentions if call.in_literal or call.source.file.kind != "template"}
    called = {call.name for text in evaluated for call in calls_in(Source.of_text(text)) if not call.in_literal}
    unseen = sorted(name for name in called - seen if FUNCTIONS[name].kind not in _SHOWN_BY_SHIFTING)
    return [Gap("assembled-template", tuple(unseen))] if unseen else []
