"""The proof of some settings: the whole assessment of the untouched chart with them."""

import contextlib
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from helmidem.analysis.assess import Assessment, assess_subject
from helmidem.analysis.net import NetRender
from helmidem.analysis.pinned_net import cast_pinned_net, saves_a_render
from helmidem.analysis.subject import Subject
from helmidem.analysis.tracing.renderer import Renderer
from helmidem.errors import ProgramError
from helmidem.fixes.blocked import is_set_by_flag
from helmidem.fixes.settings import tree_of
from helmidem.helm.program import Helm
from helmidem.model import Release, ValueInput
from helmidem.model.harm import Harm
from helmidem.model.remedy import setting_name
from helmidem.model.values_fix import Setting
from helmidem.redact import redact, rendered_secrets

log = logging.getLogger(__name__)


class Attempt(NamedTuple):
    """What came of trying some settings."""

    stopped: frozenset[str] = frozenset()  # ids of findings
    failure: str | None = None
    harm: Harm | None = None

    @property
    def is_rejected(self) -> bool:
        return bool(self.failure or self.harm)


class Prover:
    """Assesses the release with settings added, as `-f fix.yaml` after the user's own files would."""

    def __init__(self, helm: Helm, original: Assessment, *, outranks_flags: bool = False) -> None:
        self.helm = helm
        self._outranks_flags = outranks_flags
        self.original = original
        self._proofs: dict[str, Assessment | str] = {"{}": original}
        self._nets: dict[str, NetRender | None] = {}

    def as_json(self, settings: Iterable[Setting]) -> str:
        return json.dumps(tree_of(settings, self.original.templates.settings), sort_keys=True)

    def release_with(self, settings: Sequence[Setting]) -> Release:
        release = self.original.templates.release
        added = [ValueInput("--values", "the suggested values", self.as_json(settings).encode())]
        if self._outranks_flags:
            added += [_as_flag(setting) for setting in settings if is_set_by_flag(setting.path, release)]
        return replace(release, values=(*release.values, *added))

    def renderer_like(self, earlier: Renderer, settings: Sequence[Setting]) -> Renderer:
        """Of the same instrumented chart, with these settings."""
        renderer = Renderer(self.helm, earlier.instrumented, self.release_with(settings))
        renderer.other_draw = earlier.other_draw
        return renderer

    def prove(self, settings: Sequence[Setting]) -> Assessment | str:
        """The assessment, or why the chart does not render."""
        key = self.as_json(settings)
        if key not in self._proofs:
            try:
                chart, net = self.original.templates.chart, partial(self._net_if_any, settings)
                proof = assess_subject(Subject(self.helm, chart, self.release_with(settings), True, net))
                self._proofs[key] = proof if proof.traced or not self.original.traced else "it could not be traced"
            except ProgramError as error:
                self._proofs[key] = str(error)
        return self._proofs[key]

    def refusal_with(self, settings: Sequence[Setting]) -> str | None:
        """Why the chart refuses an upgrade in which `lookup` finds nothing, if it does."""
        try:
            self._pinned_net(settings)
        except ProgramError as error:
            return str(error)
        return None

    def _net_if_any(self, settings: Sequence[Setting]) -> NetRender | None:
        if self.original.investigation and saves_a_render(self.original.renderer):
            with contextlib.suppress(ProgramError):  # the assessment finds the refusal, and its cause
                return self._pinned_net(settings)
        return None

    def _pinned_net(self, settings: Sequence[Setting]) -> NetRender | None:
        key = self.as_json(settings)
        if key not in self._nets:
            renderer = self.renderer_like(self.original.renderer, settings)
            renderer.watched = self.original.renderer.watched
            self._nets[key] = cast_pinned_net(renderer)
        return self._nets[key]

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


def _as_flag(setting: Setting) -> ValueInput:
    name = setting_name(setting.path)
    if isinstance(setting.value, str):
        return ValueInput("--set-literal", f"{name}={setting.value}")
    return ValueInput("--set", f"{name}={json.dumps(setting.value)}")
