"""A quick look at what settings do, on the instrumented chart with every call pinned."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from helmidem.checks.assess import Assessment
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.tracing.blame import Spots
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer, Trial
from helmidem.fixes.carry_over.plan import landings
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.judge.harms import harms_in_render
from helmidem.fixes.proof import Rejection
from helmidem.fixes.values.proofs import SettingProofs, TrialResult
from helmidem.manifests.compare import compare
from helmidem.manifests.render import Render
from helmidem.model.harm import Cure
from helmidem.model.values_fix import Role, Setting
from helmidem.support.base64_text import decoded

_CA_BUNDLE = re.compile(r"caBundle\W+([\w+/=]+)")
_RECOGNISED_BY = 8  # characters of a stand-in's text


class SettingTrials:
    """The findings that stand with some settings in place, against which further settings are tried."""

    def __init__(self, proofs: SettingProofs, settings: Sequence[Setting], assessment: Assessment) -> None:
        self._proofs = proofs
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
        key = self._proofs.as_json(settings)
        if key not in self._renderers:
            self._renderers[key] = self._proofs.renderer_like(self.assessment.renderer, settings)
        return self._renderers[key]

    def attempt(self, settings: Sequence[Setting], ids: Iterable[str]) -> TrialResult:
        """Find which of these findings `settings` stop, in place of the present ones, and at what cost."""
        attempt = self._attempt(settings, ids)
        if attempt.is_rejected or not attempt.stopped:
            self._proofs.log_rejection([setting for setting in settings if setting not in self.settings], attempt)
        return attempt

    def _attempt(self, settings: Sequence[Setting], ids: Iterable[str]) -> TrialResult:
        trial = self._trial(settings)
        if trial.failure:
            return TrialResult(failure=trial.failure)
        added = [setting for setting in settings if setting not in self.settings]
        kept = [setting for setting in settings if setting not in added]
        harms = harms_in_render(self.assessment, trial.render, added, lambda own: self._trial([*kept, *own], 1).render)
        harm = next(iter(harms), None)
        if harm and harm.kind.cure is Cure.NONE:
            return TrialResult(harm=harm)
        culprits = {finding: self.assessment.culprits[finding] for finding in ids}
        offline = {finding: culprit for finding, culprit in culprits.items() if culprit.is_offline}
        stopped = self._stopped_offline(self._renderer(settings), trial.render, offline)
        if len(offline) < len(culprits) and not harm and trial.render.documents:
            proof = self._proofs.prove(settings)
            if isinstance(proof, Rejection):
                return TrialResult(harm=proof.harm) if proof.harm else TrialResult(failure=proof.reason)
            stopped |= culprits.keys() - offline.keys() - proof.after.culprits.keys()
        return TrialResult(frozenset(stopped if not harm or offline else culprits), harm=harm)

    def stopped_despite_harm(self, added: Sequence[Setting], ids: Collection[str]) -> set[str]:
        """Find which of these findings the added settings stop, whatever else they do."""
        settings = [*self.settings, *added]
        culprits = {finding: self.assessment.culprits[finding] for finding in ids}
        if all(culprit.is_offline for culprit in culprits.values()):
            return self._stopped_offline(self._renderer(settings), self._trial(settings).render, culprits)
        after = self._proofs.prove(settings).after
        return culprits.keys() - after.culprits.keys() if after else set()

    def effect_of(self, added: Sequence[Setting]) -> SettingsEffect:
        """What the added settings do to the render. It is empty if Helm refuses them."""
        return SettingsEffect(self._pinned, self._trial([*self.settings, *added]).render, added)

    def shows_in_place(self, placeholder: Setting, settings: Sequence[Setting]) -> bool:
        """Whether, among these settings, it stands where a moving text stood. One trial answers for them all."""
        if placeholder.role is not Role.PLACEHOLDER:
            return False
        effect = SettingsEffect(self._pinned, self._trial(settings).render, settings)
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
        return not (varied.failure or compare(render, varied.render))

    def _trial(self, settings: Sequence[Setting], draw: int = 0) -> Trial:
        renderer = self._renderer(settings)
        return renderer.run(renderer.pins(RenderConditions(draw)))

    def _stopped_offline(self, renderer: Renderer, render: Render, culprits: dict[str, Culprit]) -> set[str]:
        """Find the stopped findings: a call whose text showed and is gone is one, and the rest take a second render."""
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
    """The part by which a stand-in is recognised: its start or, of a PEM block, its last line of content."""
    *_, content, _ = mark.splitlines() if mark.count("\n") > 1 else (mark[:_RECOGNISED_BY], "")
    return content


def _readable(render: Render) -> str:
    """A render's text, with what its Secrets and CA bundles hold under one or two layers of base64."""
    texts = []
    for resource in render.resources():
        texts.append(resource.text)
        data = resource.body.get("data") if resource.kind == "Secret" else None
        encoded = list(data.values()) if isinstance(data, dict) else []
        for value in (*encoded, *_CA_BUNDLE.findall(resource.text)):
            once = decoded(str(value)) or ""
            texts += [once, decoded(once) or ""]
    return "\n".join(texts)
