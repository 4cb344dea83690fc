"""Rendering candidates: a quick look at the pinned copy, and the whole examination as proof."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from helmidem.analysis.assess import Assessment, assess
from helmidem.analysis.judging.findings import Culprit
from helmidem.analysis.tracing.blame import Spots
from helmidem.analysis.tracing.renderer import RenderConditions, Renderer
from helmidem.errors import ProgramError
from helmidem.fixes.safety import Harm, SettingsEffect
from helmidem.fixes.settings import Setting, tree_of
from helmidem.helm.program import Helm
from helmidem.manifests.compare import compare
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Render
from helmidem.model import Release, ValueInput

_RECOGNISED_BY = 8  # characters of a stand-in's text


class Outcome(NamedTuple):
    stopped: frozenset[str] = frozenset()  # ids of findings
    failure: str | None = None
    harm: Harm | None = None


class Prover:
    """Examines the release with settings added, as `-f fix.yaml` after the user's own files would."""

    def __init__(self, helm: Helm, original: Assessment) -> None:
        self.helm = helm
        self.original = original
        self._proofs: dict[str, Assessment | str] = {"{}": original}

    def release_with(self, settings: Iterable[Setting]) -> Release:
        release = self.original.templates.release
        added = ValueInput("--values", "the suggested values", json.dumps(tree_of(settings)).encode())
        return replace(release, values=(*release.values, added))

    def prove(self, settings: Sequence[Setting]) -> Assessment | str:
        """The examination, or why the chart does not render."""
        key = json.dumps(tree_of(settings), sort_keys=True)
        if key not in self._proofs:
            try:
                proof = assess(self.helm, self.original.templates.chart, self.release_with(settings), as_proof=True)
                self._proofs[key] = proof if proof.traced or not self.original.traced else "it could not be traced"
            except ProgramError as error:
                self._proofs[key] = str(error)
        return self._proofs[key]


class Stage:
    """The findings that stand with some settings in place, against which further settings are tried."""

    def __init__(self, prover: Prover, settings: Sequence[Setting], assessment: Assessment) -> None:
        self._prover = prover
        self.settings = list(settings)
        self.assessment = assessment
        self.moving = [each for culprit in assessment.culprits.values() for each in culprit.differences.values()]
        self._renderers: dict[str, Renderer] = {}

    @cached_property
    def _pinned(self) -> Render:
        return self._renderer(self.settings).run(self.assessment.renderer.pins(RenderConditions())).render

    @cached_property
    def _pinned_text(self) -> str:
        return _readable(self._pinned)

    def _renderer(self, settings: Sequence[Setting]) -> Renderer:
        if list(settings) == self.settings:
            return self.assessment.renderer
        key = json.dumps(tree_of(settings), sort_keys=True)
        if key not in self._renderers:
            self._renderers[key] = Renderer(
                self._prover.helm, self.assessment.renderer.instrumented, self._prover.release_with(settings)
            )
            self._renderers[key].other_draw = self.assessment.renderer.other_draw
        return self._renderers[key]

    def attempt(self, settings: Sequence[Setting], ids: Iterable[str]) -> Outcome:
        """Which of these findings `settings` stop, in place of the stage's own, and at what cost."""
        renderer = self._renderer(settings)
        trial = renderer.run(renderer.pins(RenderConditions()))
        if trial.failure:
            return Outcome(failure=trial.failure)
        added = [setting for setting in settings if setting not in self.settings]
        harm = SettingsEffect(self._pinned, trial.render, added, self.moving).harm()
        if harm and harm.kind == "breaks":
            return Outcome(harm=harm)
        culprits = {each: self.assessment.culprits[each] for each in ids}
        offline = {each: culprit for each, culprit in culprits.items() if culprit.is_offline}
        stopped = self._stopped_offline(renderer, trial.render, offline)
        if len(offline) < len(culprits) and not harm and trial.render.documents:
            proof = self._prover.prove(settings)
            if isinstance(proof, str):
                return Outcome(failure=proof)
            stopped |= culprits.keys() - offline.keys() - proof.culprits.keys()
        return Outcome(frozenset(stopped if not harm or offline else culprits), harm=harm)

    def _stopped_offline(self, renderer: Renderer, render: Render, culprits: dict[str, Culprit]) -> set[str]:
        """A call whose text showed, and no longer does, is stopped. The others take a second render."""
        base, flipped, text = renderer.pins(RenderConditions()), renderer.pins(RenderConditions(1)), _readable(render)
        stopped, hidden = set(), {}
        for each, culprit in culprits.items():
            marks = [_telling(mark) for site in culprit.sites for mark in base[site.index].marks]
            if not any(mark in self._pinned_text for mark in marks):
                hidden[each] = culprit
            elif not any(mark in text for mark in marks):
                stopped.add(each)
        if hidden:
            indexes = {site.index for culprit in hidden.values() for site in culprit.sites}
            other = renderer.run(tuple(flipped[index] if index in indexes else pin for index, pin in enumerate(base)))
            moved = compare(render, other.render)
            still = Spots(moved)
            for each, culprit in hidden.items():
                shared = {spot for another in hidden.values() if another is not culprit for spot in another.differences}
                own = culprit.differences.keys() - shared or culprit.differences.keys()
                if not (moved and len(hidden) == 1) and not any(map(still.covering, own)):
                    stopped.add(each)
        return stopped


def _telling(mark: str) -> str:
    return mark.splitlines()[-2] if "\n" in mark else mark[:_RECOGNISED_BY]


def _readable(render: Render) -> str:
    """Its text, and what its Secrets hold under one or two layers of base64."""
    texts = []
    for resource in render.resources():
        texts.append(resource.text)
        data = resource.body.get("data") if resource.kind == "Secret" else None
        for value in data.values() if isinstance(data, dict) else ():
            texts += [once := decoded(str(value)) or "", decoded(once) or ""]
    return "\n".join(texts)
