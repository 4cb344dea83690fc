"""Which calls run: a small pinned copy of the chart keeps the record."""

import base64
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from helmidem.analysis.tracing.renderer import RenderConditions, Renderer
from helmidem.charts.tree import Chart
from helmidem.errors import ProgramError
from helmidem.explore.symbolic.library import Library
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.trials import Trials
from helmidem.manifests.render import Render
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.sites import Site
from helmidem.templates.sources import File
from helmidem.templates.stand_ins import Pin

_RECORD = re.compile(r"helmidem-record: (\S+)")
_ALARM = "helmidem: the call ran"
KEEPS_STATE = re.compile(r"\b(set|unset|\w*[mM]ergeOverwrite)\s+[$.(]")


class _RecordingChart(InstrumentedChart):
    """The instrumented chart, without the templates that lead to no call."""

    def __init__(self, library: Library, needed: Collection[str]) -> None:
        super().__init__(library.templates, replace(library.calls, unexpected=[]))
        self._library, self._needed = library, needed

    def question(self, site: Site) -> str:
        return f" | list (include `helmidem.record` (list $ `{site.index}`)) | last{super().question(site)}"

    def files_of(self, chart: Chart) -> Mapping[str, bytes]:
        files = super().files_of(chart)
        return {path: content for path, content in files.items() if (chart, path) not in self._left_out}

    def _is_needed(self, file: File) -> bool:
        return any(f"{mount.source}{file.path}" in self._needed for mount in file.mounts)

    @cached_property
    def _left_out(self) -> set[tuple[Chart, str | None]]:
        templates = self._library.object_templates
        kept = {
            file
            for file in templates
            if self._is_needed(file) or "define" in file.text or KEEPS_STATE.search(file.text)
        }
        kept.update(source.file for source in self._library.volatile_sources)
        helpers = [file for file in self.templates.files if file not in templates]
        named = "\n".join(
            file.text for file in [*helpers, *kept] if "BasePath" in file.text or "/templates/" in file.text
        )
        return {
            (file.chart, file.path)
            for file in templates
            if file not in kept and file.name.rpartition("/")[2] not in named
        }


class Probed(NamedTuple):
    """One render of the small copy."""

    render: Render
    ran: set[Site]  # a call in a helper that is given no way to `.Release` is missing from it
    has_failed: bool


class Probe:
    """Asks Helm which calls run in a scenario."""

    def __init__(self, library: Library, trials: Trials, needed: Collection[str]) -> None:
        """`needed` are the templates, by Helm's names, that must stay in the copy."""
        self._trials, self._sites = trials, library.calls.sites
        self._library, self._needed = library, needed
        self._charts: list[InstrumentedChart] = [_RecordingChart(library, needed)]
        self._probed: dict[tuple[str, bool], Probed] = {}

    def trial(self, scenario: Scenario) -> Probed:
        key = (scenario.key, scenario.is_upgrade)
        if key not in self._probed:
            output, failure = self._render(scenario)
            record = _RECORD.search(output)
            indexes = json.loads(base64.b64decode(record[1])) if record else []
            ran = {self._sites[int(index)] for index in indexes}
            self._probed[key] = Probed(Render(output), ran, has_failed=failure is not None)
        return self._probed[key]

    def all_that_ran(self) -> set[Site]:
        """So far."""
        return {site for probed in self._probed.values() for site in probed.ran}

    def runs(self, site: Site, scenario: Scenario) -> bool:
        """Needs no record: the call makes Helm fail."""
        _, failure = self._render(scenario, site)
        return _ALARM in (failure or "")

    def _render(self, scenario: Scenario, alarmed: Site | None = None) -> tuple[str, str | None]:
        """Helm's output, and its complaint."""
        release = replace(self._trials.release_for(scenario), post_renderer=None)
        renderer = Renderer(self._trials.helm, self._charts[-1], release)
        conditions = RenderConditions(upgrade=True, revision=2) if scenario.is_upgrade else RenderConditions()
        pins = list(renderer.pins(conditions))
        if alarmed:
            pins[alarmed.index] = Pin(f"{{{{ fail `{_ALARM}` }}}}")
        try:
            return self._trials.helm.template(renderer.release, renderer.instrumented.archive(pins)), None
        except ProgramError as error:
            if "no template" not in str(error) or len(self._charts) > 1:
                return "", str(error)
        # It includes a template that was left out.
        self._charts.append(_RecordingChart(self._library, [file.name for file in self._library.object_templates]))
        return self._render(scenario, alarmed)
