"""Renders and assesses the chart under the scenarios that exploring tries."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from helmidem.chart.pack import helm_template, pack
from helmidem.chart.tree import Chart
from helmidem.checks.assess import CHECKS, Assessment, Checks, assess_subject
from helmidem.checks.subject import Subject
from helmidem.explore.symbolic.scenario import Scenario, key_of
from helmidem.manifests.render import Render
from helmidem.model.coverage import values_flag
from helmidem.model.findings import ReachedWith
from helmidem.model.release import Release, RenderSpec, ValueInput
from helmidem.support import limits, values
from helmidem.support.errors import ProgramError
from helmidem.tools.helm import Helm

_Answer = TypeVar("_Answer")
_ASKS_FOR_API_VERSIONS = {
    "Chart.yaml": b"apiVersion: v2\nname: probe\nversion: 1.0.0\n",
    "templates/served.yaml": b"served: {{ toJson .Capabilities.APIVersions }}\n",
}


def release_with(release: Release, reached_with: ReachedWith) -> Release:
    """The release with these values over the user's own."""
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


class ScenarioRunner:
    """Renders and assesses scenarios, each at most once, and counts the renders against the budget."""

    def __init__(self, helm: Helm, original: Assessment) -> None:
        self.helm = helm.metered()
        self._chart, self._release = original.subject.chart, original.subject.release
        self._assessed: dict[Checks, dict[str, Assessment | str]] = defaultdict(dict)
        self._rendered: dict[str, Render | str] = {}

    @property
    def is_spent(self) -> bool:
        return self.helm.renders >= limits.EXPLORE_RENDERS

    def release_for(self, scenario: Scenario) -> Release:
        return release_with(self._release, scenario.reached_with)

    def rendered(self, scenario: Scenario) -> Render | str:
        """One render of the chart, or why there is none."""
        release = self.release_for(scenario)
        return _once(
            self._rendered,
            scenario.key,
            lambda: Render(release.post_rendered(helm_template(self.helm, self._chart, release))),
        )

    def failure(self, scenario: Scenario) -> str | None:
        render = self.rendered(scenario)
        return render if isinstance(render, str) else None

    def assessed(self, scenario: Scenario, checks: Checks = CHECKS) -> Assessment | str:
        """The assessment by these checks, or by all if that is known already. A text says why it does not render."""
        if isinstance(first := self.rendered(scenario), str):
            return first
        if scenario.key in self._assessed[CHECKS]:
            checks = CHECKS
        return self._assessment(scenario.reached_with, checks, first)

    def assessed_with(self, reached_with: ReachedWith) -> Assessment | str:
        """The assessment by all the checks with these values, or why the chart does not render."""
        return self._assessment(reached_with, CHECKS, None)

    def _assessment(self, reached_with: ReachedWith, checks: Checks, first: Render | None) -> Assessment | str:
        def assess() -> Assessment:
            release = release_with(self._release, reached_with)
            return assess_subject(Subject(self.helm, self._chart, release, is_proof=True, first_render=first), checks)

        return _once(self._assessed[checks], key_of(reached_with), assess)


def _once(answers: dict[str, _Answer | str], key: str, ask: Callable[[], _Answer | str]) -> _Answer | str:
    """What `ask` gives or Helm's complaint, kept in `answers`."""
    if key not in answers:
        try:
            answers[key] = ask()
        except ProgramError as error:
            answers[key] = str(error)
    return answers[key]
