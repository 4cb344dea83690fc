"""Helm's word on a scenario, from the untouched chart."""

import json
from dataclasses import replace
from functools import lru_cache

from helmidem import limits, values
from helmidem.analysis.applied.checks import APPLIED_CHECKS
from helmidem.analysis.assess import Assessment, assess
from helmidem.analysis.subject import Subject
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.errors import ProgramError
from helmidem.explore.symbolic.scenario import Scenario, key_of
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Release, ValueInput
from helmidem.model.coverage import values_flag
from helmidem.model.findings import ReachedWith
from helmidem.model.release import RenderSpec

_ASKS_FOR_API_VERSIONS = {
    "Chart.yaml": b"apiVersion: v2\nname: probe\nversion: 1.0.0\n",
    "templates/served.yaml": b"served: {{ toJson .Capabilities.APIVersions }}\n",
}


def release_with(release: Release, reached_with: ReachedWith) -> Release:
    """With these values over the user's own."""
    added = [ValueInput("--values", "the explored values", json.dumps(reached_with.values, default=str).encode())]
    by_flags = values.given(given for given in release.values if given.flag != "--values")
    for path, value in values.leaves(reached_with.values):
        if values.dig(by_flags, *path) is not None:  # a flag outranks every file
            added.append(values_flag(path, value))
    return replace(
        release, values=(*release.values, *added), api_versions=(*release.api_versions, *reached_with.api_versions)
    )


@lru_cache(maxsize=1)
def built_in_api_versions(helm: Helm) -> frozenset[str]:
    """What `.Capabilities.APIVersions` holds without any flag."""
    output = helm.template(RenderSpec(chart="a probe"), pack(Chart(_ASKS_FOR_API_VERSIONS)))
    return frozenset(json.loads(output.partition("served: ")[2]))


class Trials:
    """Renders and assesses scenarios, each at most once, and counts the renders against the budget."""

    def __init__(self, helm: Helm, original: Assessment) -> None:
        self.helm = helm.metered()
        self._chart, self._release = original.subject.chart, original.subject.release
        self._archive = None if self._chart.as_on_disk else pack(self._chart)
        self._assessed: dict[str, Assessment] = {}
        self._applied: dict[str, Assessment] = {}
        self._rendered: dict[str, Render | str] = {}

    @property
    def is_spent(self) -> bool:
        return self.helm.renders >= limits.EXPLORE_RENDERS

    def release_for(self, scenario: Scenario) -> Release:
        return release_with(self._release, scenario.reached_with)

    def rendered(self, scenario: Scenario) -> Render | str:
        """One render, or why there is none."""
        if scenario.key not in self._rendered:
            release = self.release_for(scenario)
            try:
                self._rendered[scenario.key] = Render(release.post_rendered(self.helm.template(release, self._archive)))
            except ProgramError as error:
                self._rendered[scenario.key] = str(error)
        return self._rendered[scenario.key]

    def failure(self, scenario: Scenario) -> str | None:
        render = self.rendered(scenario)
        return render if isinstance(render, str) else None

    def assessed(self, scenario: Scenario) -> Assessment | str:
        """The assessment, or why the chart does not render."""
        return self.assessed_with(scenario.reached_with)

    def assessed_with(self, reached_with: ReachedWith) -> Assessment | str:
        key = key_of(reached_with)
        if isinstance(failure := self._rendered.get(key), str):
            return failure
        if key not in self._assessed:
            try:
                self._assessed[key] = assess(
                    self.helm, self._chart, release_with(self._release, reached_with), as_proof=True
                )
            except ProgramError as error:
                self._rendered[key] = str(error)
                return str(error)
            self._rendered[key] = self._assessed[key].render
        return self._assessed[key]

    def assessed_as_applied(self, scenario: Scenario) -> Assessment | str:
        """With only the checks of what becomes of a render in the cluster."""
        if scenario.key not in self._applied:
            try:
                subject = Subject(self.helm, self._chart, self.release_for(scenario), is_proof=True)
            except ProgramError as error:
                return str(error)
            findings = tuple(finding for check in APPLIED_CHECKS for finding in check(subject).findings)
            self._applied[scenario.key] = Assessment(subject, findings, notes=(), unchecked=(), investigation=None)
        return self._applied[scenario.key]
