"""The net of a proof, cast on the instrumented chart that the first assessment made.

The plain net cannot choose its draws, and is seldom an upgrade if the chart calls `lookup`. This one does both, so it
is also the upgrade in which `lookup` finds nothing, and a proof takes one render less.
"""

from helmidem.analysis.net import FAR_REVISION, NetRender, moved_clock
from helmidem.analysis.tracing.renderer import RenderConditions, Renderer
from helmidem.manifests.render import Render
from helmidem.templates.calls import WHOLE_RELEASE
from helmidem.templates.first_template import PROBE, take_probe


def saves_a_render(earlier: Renderer) -> bool:
    """Not where `.Release` is taken whole: its reader is no site, and may tell the net's revision from an early one."""
    if not earlier.has("lookup") or earlier.instrumented.rewrites_values:
        return False
    return not any(WHOLE_RELEASE.search(file.searchable) for file in earlier.instrumented.templates.files)


def cast_pinned_net(renderer: Renderer) -> NetRender | None:
    """None if its values enable other subcharts than were instrumented. Raises ProgramError if they are refused."""
    templates = renderer.instrumented.templates
    renderer.moves_release = True
    pins = renderer.pins(RenderConditions(draw=1, upgrade=True, revision=FAR_REVISION))
    output = renderer.output(pins, first=PROBE, env=moved_clock(renderer.helm))
    output, helm_view = take_probe(output, templates.chart)
    if not helm_view or helm_view.mounts != templates.mounts:
        return None
    render = Render(renderer.release.post_rendered(output))
    return NetRender(render, was_cast=True, helm_view=helm_view, moved_revision=True, pins=pins)
