"""Harm by a reference to a Secret or ConfigMap that names nothing, or something that will not be there."""

from collections.abc import Iterator

from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect, harm_to
from helmidem.manifests import workloads
from helmidem.manifests.render import Render, Resource
from helmidem.manifests.workloads import Use
from helmidem.model.harm import Harm, HarmKind


def emptied_references(effect: SettingsEffect) -> Iterator[Harm]:
    for old, new in effect.pairs:
        if new:
            earlier = workloads.nameless_slots(old) if old else []
            for slot in workloads.nameless_slots(new):
                if slot not in earlier:
                    yield harm_to(HarmKind.EMPTIES_REFERENCE, new, landmark=slot)


def unmet_references(effect: SettingsEffect) -> Iterator[Harm]:
    """No object may be left needing something that the chart stopped making and nobody is told to make."""
    told = {str(setting.value) for setting in effect.settings if setting.is_supplied}
    told |= effect.issued | {secret.name for secret in effect.adopted}
    unmet_before = {(use.target, use.key) for _, use in _unmet(effect.before)}
    for user, use in _unmet(effect.after):
        is_made = use.name in told or (use.kind == "Secret" and effect.generates_once)
        if not is_made and (use.target, use.key) not in unmet_before:
            yield harm_to(HarmKind.NOBODY_MAKES, user, landmark=use.slot, value=use.name)
    for secret, user in () if effect.generates_once else effect.still_named:
        if secret.name not in told and not user.is_test:
            yield harm_to(HarmKind.NOBODY_MAKES, user, value=secret.name)


def _unmet(render: Render) -> Iterator[tuple[Resource, Use]]:
    resources = render.resources()
    held = {(made.kind, made.name): workloads.secret_keys(made) for made in resources if made.kind in HOLDS_DATA}
    for user in resources:
        for use in workloads.uses(user):
            if use.target not in held or (use.key and use.key not in held[use.target]):
                yield user, use
