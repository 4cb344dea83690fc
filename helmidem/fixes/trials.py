"""Rendering candidates: a quick look at the pinned copy, and the whole examination as proof."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from helmidem.analysis.assess import Assessment, assess
from helmidem.analysis.judging.findings import Culprit
from helmidem.analysis.tracing.blame import Spots
from helmidem.analysis.tracing.renderer import RenderConditions, Renderer, Trial
from helmidem.errors import ProgramError
from helmidem.fixes.blocked import is_set_by_flag
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.harms import harm_of_candidate
from helmidem.fixes.settings import tree_of
from helmidem.helm.program import Helm
from helmidem.manifests.compare import compare
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Render
from helmidem.model import Release, ValueInput
from helmidem.model.harm import Cure, Harm, HarmKind
from helmidem.model.remedy import Role, Setting, setting_name
from helmidem.redact import redact, rendered_secrets

log = logging.getLogger(__name__)

_CA_BUNDLE = re.compile(r"caBundle\W+([\w+/=]+)")
_RECOGNISED_BY = 8  # characters of a stand-in's text


class Attempt(NamedTuple):
    """What came of trying some settings."""

    stopped: frozenset[str] = frozenset()  # ids of findings
    failure: str | None = None
    harm: Harm | None = None

    @property
    def is_rejected(self) -> bool:
        return bool(self.failure or self.harm)


class Prover:
    """Examines the release with settings added, as `-f fix.yaml` after the user's own files would."""

    def __init__(self, helm: Helm, original: Assessment, *, outranks_flags: bool = False) -> None:
        self.helm = helm
        self._outranks_flags = outranks_flags
        self.original = original
        self._proofs: dict[str, Assessment | str] = {"{}": original}

    def as_json(self, settings: Iterable[Setting]) -> str:
        return json.dumps(tree_of(settings, self.original.templates.settings), sort_keys=True)

    def release_with(self, settings: Sequence[Setting]) -> Release:
        release = self.original.templates.release
        added = [ValueInput("--values", "the suggested values", self.as_json(settings).encode())]
        if self._outranks_flags:
            added += [_as_flag(setting) for setting in settings if is_set_by_flag(setting.path, release)]
        return replace(release, values=(*release.values, *added))

    def prove(self, settings: Sequence[Setting]) -> Assessment | str:
        """The examination, or why the chart does not render."""
        key = self.as_json(settings)
        if key not in self._proofs:
            try:
                proof = assess(self.helm, self.original.templates.chart, self.release_with(settings), as_proof=True)
                self._proofs[key] = proof if proof.traced or not self.original.traced else "it could not be traced"
            except ProgramError as error:
                self._proofs[key] = str(error)
        return self._proofs[key]

    def log_rejection(self, settings: Iterable[Setting], attempt: Attempt) -> None:
        if not log.isEnabledFor(logging.DEBUG):
            return
        reason = attempt.failure or "it stops nothing"
        if harm := attempt.harm:
            reason = f"it {harm.kind.summary}: {harm.object_kind}/{harm.name} {harm.pointer}".removesuffix(": / ")
        tried = (f"{setting_name(tried.path)}={'…' if tried.is_supplied else tried.value}" for tried in settings)
        release = self.original.templates.release
        reason = redact(reason, release, rendered_secrets(self.original.render))
        log.debug("%s: rejected %s: %s", release.chart, ", ".join(tried) or "no values", " ".join(reason.split()))


class Stage:
    """The findings that stand with some settings in place, against which further settings are tried."""

    def __init__(self, prover: Prover, settings: Sequence[Setting], assessment: Assessment) -> None:
        self._prover = prover
        self.settings = list(settings)
        self.assessment = assessment
        self.moving = [move for culprit in assessment.culprits.values() for move in culprit.differences.values()]
        self._renderers: dict[str, Renderer] = {}

    @cached_property
    def _pinned(self) -> Render:
        return self._trial(self.settings).render

    @cached_property
    def _pinned_text(self) -> str:
        return _readable(self._pinned)

    def _renderer(self, settings: Sequence[Setting]) -> Renderer:
        if list(settings) == self.settings:
            return self.assessment.renderer
        key = self._prover.as_json(settings)
        if key not in self._renderers:
            self._renderers[key] = Renderer(
                self._prover.helm, self.assessment.renderer.instrumented, self._prover.release_with(settings)
            )
            self._renderers[key].other_draw = self.assessment.renderer.other_draw
        return self._renderers[key]

    def attempt(self, settings: Sequence[Setting], ids: Iterable[str]) -> Attempt:
        """Which of these findings `settings` stop, in place of the stage's own, and at what cost."""
        attempt = self._attempt(settings, ids)
        if attempt.is_rejected or not attempt.stopped:
            self._prover.log_rejection([setting for setting in settings if setting not in self.settings], attempt)
        return attempt

    def _attempt(self, settings: Sequence[Setting], ids: Iterable[str]) -> Attempt:
        trial = self._trial(settings)
        if trial.failure:
            return Attempt(failure=trial.failure)
        added = [setting for setting in settings if setting not in self.settings]
        harm = harm_of_candidate(SettingsEffect(self._pinned, trial.render, added, self.moving))
        if harm and harm.kind.cure is Cure.NONE:
            return Attempt(harm=harm)
        culprits = {finding: self.assessment.culprits[finding] for finding in ids}
        offline = {finding: culprit for finding, culprit in culprits.items() if culprit.is_offline}
        stopped = self._stopped_offline(self._renderer(settings), trial.render, offline)
        if len(offline) < len(culprits) and not harm and trial.render.documents:
            proof = self._prover.prove(settings)
            if isinstance(proof, str):
                return Attempt(failure=proof)
            stopped |= culprits.keys() - offline.keys() - proof.culprits.keys()
        return Attempt(frozenset(stopped if not harm or offline else culprits), harm=harm)

    def ignores_placeholders(self, settings: Sequence[Setting], own: Sequence[Setting]) -> bool:
        """Whether the chart only tests if `own`, a part of `settings`, are set. It then takes them for a switch."""
        supplied = [setting for setting in own if setting.is_supplied]
        if not supplied or any(setting.role is not Role.PLACEHOLDER for setting in supplied):
            return False
        render = self._trial(settings).render
        text = _readable(render)
        if any(str(setting.value).strip() in text for setting in supplied):
            return False
        # It may still go in as a hash.
        varied = self._trial([_varied(setting) if setting in supplied else setting for setting in settings])
        if varied.failure or compare(render, varied.render):
            return False
        self._prover.log_rejection(own, Attempt(harm=Harm(HarmKind.ONLY_TESTED, "", "")))
        return True

    def _trial(self, settings: Sequence[Setting]) -> Trial:
        renderer = self._renderer(settings)
        return renderer.run(renderer.pins(RenderConditions()))

    def _stopped_offline(self, renderer: Renderer, render: Render, culprits: dict[str, Culprit]) -> set[str]:
        """A call whose text showed, and no longer does, is stopped. The others take a second render."""
        base, flipped, text = renderer.pins(RenderConditions()), renderer.pins(RenderConditions(1)), _readable(render)
        stopped, hidden = set(), {}
        for finding, culprit in culprits.items():
            marks = [_telling(mark) for site in culprit.sites for mark in base[site.index].marks]
            if not any(mark in self._pinned_text for mark in marks):
                hidden[finding] = culprit
            elif not any(mark in text for mark in marks):
                stopped.add(finding)
        if hidden:
            indexes = {site.index for culprit in hidden.values() for site in culprit.sites}
            other = renderer.run(tuple(flipped[index] if index in indexes else pin for index, pin in enumerate(base)))
            moved = compare(render, other.render)
            still = Spots(moved)
            for finding, culprit in hidden.items():
                shared = {spot for another in hidden.values() if another is not culprit for spot in another.differences}
                own = culprit.differences.keys() - shared or culprit.differences.keys()
                if not (moved and len(hidden) == 1) and not any(map(still.covering, own)):
                    stopped.add(finding)
        return stopped


def _varied(placeholder: Setting) -> Setting:
    value = placeholder.value
    return placeholder._replace(value=value + 1 if isinstance(value, int) else f"0{value}")


def _as_flag(setting: Setting) -> ValueInput:
    name = setting_name(setting.path)
    if isinstance(setting.value, str):
        return ValueInput("--set-literal", f"{name}={setting.value}")
    return ValueInput("--set", f"{name}={json.dumps(setting.value)}")


def _telling(mark: str) -> str:
    """Of a PEM block, its last line of content."""
    *_, content, _ = mark.splitlines() if mark.count("\n") > 1 else (mark[:_RECOGNISED_BY], "")
    return content


def _readable(render: Render) -> str:
    """Its text, and what its Secrets and CA bundles hold under one or two layers of base64."""
    texts = []
    for resource in render.resources():
        texts.append(resource.text)
        data = resource.body.get("data") if resource.kind == "Secret" else None
        encoded = list(data.values()) if isinstance(data, dict) else []
        for value in (*encoded, *_CA_BUNDLE.findall(resource.text)):
            once = decoded(str(value)) or ""
            texts += [once, decoded(once) or ""]
    return "\n".join(texts)
