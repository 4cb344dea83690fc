"""Which calls run: a pinned copy of the chart keeps the record."""

import base64
import json
import re
from dataclasses import replace
from typing import NamedTuple

from helmidem.chart.templates.instrumented import InstrumentedChart
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.stand_ins import Pin
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer
from helmidem.explore.runner import ScenarioRunner
from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.manifests.render import Render
from helmidem.support.errors import ProgramError

_RECORD = re.compile(r"helmidem-record: (\S+)")
_ALARM = "helmidem: the call ran"


class _RecordingChart(InstrumentedChart):
    """The instrumented chart, in which each call also notes that it ran."""

    def question(self, site: Site) -> str:
        return f" | list (include `helmidem.record` (list $ `{site.index}`)) | last{super().question(site)}"


class RecordedRender(NamedTuple):
    """One render of the recording copy."""

    render: Render
    ran: set[Site]  # a call in a helper that is given no way to `.Release` is missing from it
    has_failed: bool


class CallRecorder:
    """Asks Helm which calls run in a scenario."""

    def __init__(self, chart_index: ChartIndex, runner: ScenarioRunner) -> None:
        self._runner, self._sites = runner, chart_index.calls.sites
        self._chart = _RecordingChart(chart_index.templates, replace(chart_index.calls, unexpected=[]))
        self._recorded: dict[tuple[str, bool], RecordedRender] = {}

    def record_of(self, scenario: Scenario) -> RecordedRender:
        key = (scenario.key, scenario.is_upgrade)
        if key not in self._recorded:
            output, failure = self._render(scenario)
            record = _RECORD.search(output)
            indexes = json.loads(base64.b64decode(record[1])) if record else []
            ran = {self._sites[int(index)] for index in indexes}
            self._recorded[key] = RecordedRender(Render(output), ran, has_failed=failure is not None)
        return self._recorded[key]

    def all_that_ran(self) -> set[Site]:
        """The sites that have run in any scenario so far."""
        return {site for recorded in self._recorded.values() for site in recorded.ran}

    def runs(self, site: Site, scenario: Scenario) -> bool:
        """Whether the site runs, told by making it fail. This works in a helper that cannot reach the record."""
        _, failure = self._render(scenario, site)
        return _ALARM in (failure or "")

    def _render(self, scenario: Scenario, alarmed: Site | None = None) -> tuple[str, str | None]:
        """Helm's output, and its complaint."""
        release = replace(self._runner.release_for(scenario), post_renderer=None)
        renderer = Renderer(self._runner.helm, self._chart, release)
        conditions = RenderConditions(upgrade=True, revision=2) if scenario.is_upgrade else RenderConditions()
        pins = list(renderer.pins(conditions))
        if alarmed:
            pins[alarmed.index] = Pin(f"{{{{ fail `{_ALARM}` }}}}")
        try:
            return renderer.output(tuple(pins)), None
        except ProgramError as error:
            return "", str(error)
