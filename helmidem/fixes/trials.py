"""Trials: a quick look at what settings do, on the instrumented chart with every call pinned."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.findings import Culprit
from helmidem.analysis.tracing.blame import Spots
from helmidem.analysis.tracing.renderer import RenderConditions, Renderer, Trial
from helmidem.fixes.carry_over import landings
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.harms import harm_of_candidate
from helmidem.fixes.prover import Attempt, Prover
from helmidem.manifests.compare import compare
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Render
from helmidem.model.harm import Cure, Harm, HarmKind
from helmidem.model.values_fix import Role, Setting

_CA_BUNDLE = re.compile(r"caBundle\W+([\w+/=]+)")
_RECOGNISED_BY = 8  # characters of a stand-in's text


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
            self._renderers[key] = self._prover.renderer_like(self.assessment.renderer, settings)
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

    def shows_in_place(self, placeholder: Setting, settings: Sequence[Setting]) -> bool:
        """Whether, among these settings, it stands where a moving text stood. One trial answers for them all."""
        if placeholder.role is not Role.PLACEHOLDER:
            return False
        effect = SettingsEffect(self._pinned, self._trial(settings).render, settings, self.moving)
        return bool(landings(str(placeholder.value).strip(), effect, self.moving))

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
