"""Harm by loss: of an object, a part of one, or a field's content."""

from collections import Counter
from collections.abc import Iterator

from helmidem.analysis.judging.consequences import changes_data
from helmidem.analysis.tracing.blame import Spots
from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect, harm_to
from helmidem.manifests import pointers, workloads
from helmidem.manifests.compare import Difference, Spot, value_at
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind


def lost_objects(effect: SettingsEffect) -> Iterator[Harm]:
    for old, new in effect.pairs:
        if old and old.kind not in HOLDS_DATA and (kind := _loss(effect, old, new)):
            yield harm_to(kind, old)


def _loss(effect: SettingsEffect, old: Resource, new: Resource | None) -> HarmKind | None:
    if not new:
        # A hook that made certificates has no work left once a controller makes them.
        return None if old.hooks and effect.adds("Certificate") else HarmKind.DROPS_OBJECT
    if old.key != new.key and not _was_renamed_anyway(effect, old):
        return HarmKind.REPLACES_OBJECT
    if len(workloads.containers(new)) < len(workloads.containers(old)):
        return HarmKind.DROPS_CONTAINER
    if len(new.body.get("webhooks") or ()) < len(old.body.get("webhooks") or ()):
        return HarmKind.DROPS_WEBHOOK
    return HarmKind.LOSES_REFERENCE if _loses_a_use(effect, old, new) else None


def _was_renamed_anyway(effect: SettingsEffect, old: Resource) -> bool:
    renamed = Spots(difference.spot for difference in effect.moving if difference.spot.change == "identity")
    return bool(renamed.like(Spot(old.group, old.kind, old.namespace, old.name, "/metadata/name", "identity")))


def _loses_a_use(effect: SettingsEffect, old: Resource, new: Resource) -> bool:
    lost = _slots(old) - _slots(new)
    if not lost or any(setting.is_supplied and str(setting.value) in new.text for setting in effect.settings):
        return False
    if any(user is new for _, user, _ in effect.new_uses):
        return False
    # What it lost may be a Secret whose other users now take the user's.
    sources = {use.name for use in workloads.uses(old) if use.slot in lost}
    succeeded = {use.name for user, _, _ in effect.new_uses if user for use in workloads.uses(user)}
    gone = {secret.name for secret, still in effect.pairs if secret and not still and secret.kind == "Secret"}
    return not sources <= succeeded & gone


def _slots(resource: Resource) -> Counter[str]:
    return Counter(use.slot for use in workloads.uses(resource))


def lost_keys(effect: SettingsEffect) -> Iterator[Harm]:
    """With no other Secret or key to take it over, as where one password is given for several users."""
    if effect.secret_names or effect.controlled:
        return
    for old in effect.given_up:
        new = effect.after_by_key.get(old.key)
        if new and new.secret_data().keys() < old.secret_data().keys():
            for move in effect.moving:
                if move.resource.key == old.key and value_at(new, move.spot.pointer) is pointers.MISSING:
                    yield harm_to(HarmKind.DROPS_A_KEY, new, move.spot.pointer)


def emptied_fields(effect: SettingsEffect) -> Iterator[Harm]:
    for spot, difference in effect.differences.items():
        old, new = difference.values
        is_emptied = spot.change == "value" and old and new in ("", None)
        if is_emptied and (effect.moving_spots.like(spot) or _must_be_filled(difference)):
            yield harm_to(HarmKind.EMPTIES, difference.resource, spot.pointer)
        elif _loses_its_ca(difference):
            yield harm_to(HarmKind.LOSES_CA, difference.resource, spot.pointer)


def _must_be_filled(difference: Difference) -> bool:
    spot = difference.spot
    return (spot.kind == "Secret" and changes_data(difference)) or spot.pointer.endswith(("/caBundle", "/secretName"))


def _loses_its_ca(difference: Difference) -> bool:
    old, new = difference.values
    dropped = isinstance(old, dict) and isinstance(new, dict) and old.get("caBundle") and "caBundle" not in new
    return bool(dropped and difference.after and "inject-ca" not in difference.after.text)
