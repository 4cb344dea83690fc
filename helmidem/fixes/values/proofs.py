"""Proofs of settings, each made once for a search."""

import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.checks.assess import Assessment
from helmidem.checks.render.tracing.renderer import Renderer
from helmidem.fixes.proof import Proof, Rejection, ReleaseChange, changed_release, prove
from helmidem.fixes.settings import tree_of
from helmidem.fixes.values.blocked import is_set_by_flag
from helmidem.manifests.secrets import rendered_secrets
from helmidem.model.harm import Harm
from helmidem.model.release import ValueInput
from helmidem.model.setting_path import setting_name
from helmidem.model.values_fix import Setting
from helmidem.support.redact import redact

log = logging.getLogger(__name__)


class TrialResult(NamedTuple):
    """What came of trying some settings."""

    stopped: frozenset[str] = frozenset()  # ids of findings
    failure: str | None = None
    harm: Harm | None = None

    @property
    def is_rejected(self) -> bool:
        return bool(self.failure or self.harm)


class SettingProofs:
    """Assesses the release with settings added, as `-f fix.yaml` after the user's own files would."""

    def __init__(self, original: Assessment, *, outranks_flags: bool = False) -> None:
        self.helm = original.subject.helm.metered(keeps_outputs=True)
        self._outranks_flags = outranks_flags
        self.original = original
        self._proofs: dict[str, Proof | Rejection] = {"{}": Proof(original, original)}

    def as_json(self, settings: Iterable[Setting]) -> str:
        return json.dumps(tree_of(settings, self.original.templates.settings), sort_keys=True, default=str)

    def _change(self, settings: Sequence[Setting]) -> ReleaseChange:
        templates = self.original.templates
        release = templates.release
        if self._outranks_flags:
            flags = [_as_flag(setting) for setting in settings if is_set_by_flag(setting.path, release)]
            release = replace(release, values=(*release.values, *flags))
        return ReleaseChange(tree_of(settings, templates.settings), release=release, settings=settings)

    def renderer_like(self, earlier: Renderer, settings: Sequence[Setting]) -> Renderer:
        """A renderer of the same instrumented chart, with these settings."""
        release = changed_release(self.original.templates.release, self._change(settings))
        renderer = Renderer(self.helm, earlier.instrumented, release)
        renderer.other_draw, renderer.forced = earlier.other_draw, earlier.forced
        return renderer

    def prove(self, settings: Sequence[Setting]) -> Proof | Rejection:
        key = self.as_json(settings)
        if key not in self._proofs:
            self._proofs[key] = prove(self.original, self._change(settings), helm=self.helm)
        return self._proofs[key]

    def log_rejection(self, settings: Iterable[Setting], attempt: TrialResult) -> None:
        if not log.isEnabledFor(logging.DEBUG):
            return
        tried = (f"{setting_name(tried.path)}={'…' if tried.is_supplied else tried.value}" for tried in settings)
        release = self.original.templates.release
        failure = attempt.failure and redact(attempt.failure, release, rendered_secrets(self.original.render))
        reason = attempt.harm.reason if attempt.harm else failure or "it stops nothing"
        log.debug("%s: rejected %s: %s", release.chart, ", ".join(tried) or "no values", " ".join(reason.split()))


def _as_flag(setting: Setting) -> ValueInput:
    name = setting_name(setting.path)
    if isinstance(setting.value, str):
        return ValueInput("--set-literal", f"{name}={setting.value}")
    return ValueInput("--set", f"{name}={json.dumps(setting.value)}")
