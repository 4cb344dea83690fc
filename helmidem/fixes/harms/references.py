"""Harm by a reference to a Secret or ConfigMap that will not be there."""

from collections.abc import Iterator

from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect
from helmidem.manifests import workloads
from helmidem.manifests.render import Render
from helmidem.model.harm import Harm, HarmKind


def unmet_references(effect: SettingsEffect) -> Iterator[Harm]:
    """No pod may be left needing something that the chart stopped making and nobody is told to make."""
    told = {str(setting.value) for setting in effect.settings if setting.is_supplied} | effect.issued
    for kind, name, _ in sorted(_unmet(effect.after) - _unmet(effect.before), key=str):
        if name not in told and not (kind == "Secret" and effect.generates_once):
            yield Harm(HarmKind.NOBODY_MAKES, kind, name)


def _unmet(render: Render) -> set[tuple[str, str, str | None]]:
    resources = render.resources()
    held = {(made.kind, made.name): workloads.secret_keys(made) for made in resources if made.kind in HOLDS_DATA}
    return {
        (use.kind, use.name, use.key)
        for resource in resources
        for use in workloads.uses(resource)
        if use.target not in held or (use.key and use.key not in held[use.target])
    }
