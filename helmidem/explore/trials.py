"""Helm's word on a scenario, from the untouched chart or its draft."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from helmidem import limits, values
from helmidem.analysis.assess import CHECKS, Assessment, Checks, assess, assess_subject
from helmidem.analysis.tracing.blame import Spots
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.errors import ProgramError
from helmidem.explore.drafts import Draft, DraftSubject
from helmidem.explore.symbolic.scenario import Scenario, key_of
from helmidem.helm.program import Helm
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model import Release, ValueInput
from helmidem.model.coverage import values_flag
from helmidem.model.findings import ReachedWith
from helmidem.model.release import RenderSpec

_Answer = TypeVar("_Answer")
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

    def __init__(self, helm: Helm, original: Assessment, draft: Draft) -> None:
        self.helm = helm.metered()
        self._chart, self._release, self._draft = original.subject.chart, original.subject.release, draft
        self._archive = None if self._chart.as_on_disk else pack(self._chart)
        self._assessed: dict[Checks, dict[str, Assessment | str]] = defaultdict(dict)
        self._proofs: dict[str, Assessment | str] = {}
        self._rendered: dict[str, Render | str] = {}
        self._drafted = self._rendered if draft.is_untouched else {}

    @property
    def is_spent(self) -> bool:
        return self.helm.renders >= limits.EXPLORE_RENDERS

    def release_for(self, scenario: Scenario) -> Release:
        return release_with(self._release, scenario.reached_with)

    def rendered(self, scenario: Scenario) -> Render | str:
        """One render of the untouched chart, or why there is none."""
        release = self.release_for(scenario)
        return _once(
            self._rendered,
            scenario.key,
            lambda: Render(release.post_rendered(self.helm.template(release, self._archive))),
        )

    def drafted(self, scenario: Scenario) -> Render | str:
        """The same from the draft, unless the untouched chart has answered already."""
        if scenario.key in self._rendered:
            return self._rendered[scenario.key]
        return _once(self._drafted, scenario.key, lambda: self._draft.render(self.helm, self.release_for(scenario)))

    def failure(self, scenario: Scenario) -> str | None:
        render = self.rendered(scenario)
        return render if isinstance(render, str) else None

    def assessed(self, scenario: Scenario, checks: Checks = CHECKS) -> Assessment | str:
        """The draft's assessment, or why it does not render."""
        if scenario.key in self._assessed[CHECKS]:
            checks = CHECKS
        return _once(self._assessed[checks], scenario.key, lambda: self._checked(scenario, checks))

    def confirmed(self, scenario: Scenario, assessment: Assessment) -> Assessment | str:
        """`assessment`, if the untouched chart differs from its render only in what moves. Else that chart's own."""
        if isinstance(untouched := self.rendered(scenario), str):
            return untouched
        moving = Spots(assessment.investigation.observed.offline if assessment.investigation else ())
        if untouched is assessment.render or all(map(moving.covering, compare(assessment.render, untouched))):
            return assessment
        return self.assessed_with(scenario.reached_with)

    def assessed_with(self, reached_with: ReachedWith) -> Assessment | str:
        """Without the draft."""
        key, release = key_of(reached_with), release_with(self._release, reached_with)
        assessed = self._assessed[CHECKS] if self._draft.is_untouched else self._proofs
        return _once(assessed, key, lambda: assess(self.helm, self._chart, release, as_proof=True))

    def _checked(self, scenario: Scenario, checks: Checks) -> Assessment | str:
        if isinstance(first := self.drafted(scenario), str):
            return first
        subject = DraftSubject(self.helm, self._chart, self.release_for(scenario), self._draft, first)
        return assess_subject(subject, checks)


def _once(answers: dict[str, _Answer | str], key: str, ask: Callable[[], _Answer | str]) -> _Answer | str:
    """What `ask` gives or Helm's complaint, kept in `answers`."""
    if key not in answers:
        try:
            answers[key] = ask()
        except ProgramError as error:
            answers[key] = str(error)
    return answers[key]
