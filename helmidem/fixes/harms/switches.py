"""Harm by a switch that does more than hand a Secret over, or turn off the thing that moves."""

from collections.abc import Iterator

from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect, harm_to
from helmidem.manifests import pointers, workloads
from helmidem.manifests.compare import Difference
from helmidem.manifests.credentials import is_credential
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind


def side_effects(effect: SettingsEffect) -> Iterator[Harm]:
    if effect.controlled or all(setting.is_supplied for setting in effect.settings):
        return
    for secret in effect.given_up:
        if secret not in effect.adopted and not _has_successor(effect, secret):
            yield harm_to(HarmKind.NO_SUCCESSOR, secret, value=secret.name)
    if any(setting.is_supplied for setting in effect.settings):
        return
    for spot, difference in effect.differences.items():
        if is_credential(difference):
            # What takes a random secret's place with nothing from the user is fixed or derived.
            yield harm_to(HarmKind.FIXED_CREDENTIAL, difference.resource, spot.pointer)
        elif not (effect.given_up or _is_meant(effect, difference)):
            yield harm_to(HarmKind.CHANGES_MORE, difference.resource, spot.pointer)


def _is_meant(effect: SettingsEffect, difference: Difference) -> bool:
    spot = difference.spot
    return spot.change == "text" or bool(effect.moving_spots.like(spot)) or _only_drops_what_moves(effect, difference)


def _has_successor(effect: SettingsEffect, secret: Resource) -> bool:
    """What used it now uses another Secret or, if only the API reads it, the user names another."""
    users = {
        resource
        for resource in effect.before.resources()
        if any(use.target == ("Secret", secret.name) for use in workloads.uses(resource))
    }
    if not users:
        return bool(effect.secret_names)
    return any(old in users and use.kind == "Secret" for old, _, use in effect.new_uses)


def _only_drops_what_moves(effect: SettingsEffect, difference: Difference) -> bool:
    """A `rollme` annotation may go, and the map that held nothing else; a credential or a setting may not."""
    spot, (old, new) = difference.spot, difference.values
    if spot.change == "identity" or (spot.kind in HOLDS_DATA and not pointers.within(spot.pointer, "/metadata")):
        return False
    moving = {move.spot.pointer for move in effect.moving if move.spot.kind == spot.kind and not is_credential(move)}
    if isinstance(old, list):
        still = [
            item
            for index, item in enumerate(old)
            if not any(pointers.within(pointer, f"{spot.pointer}/{index}") for pointer in moving)
        ]
        return still == (new if isinstance(new, list) else [])
    if isinstance(old, dict) and isinstance(new, dict):  # the keys that both have are compared by themselves
        shared = old.keys() & new.keys()
        old = {key: child for key, child in old.items() if key not in shared}
        new = {key: child for key, child in new.items() if key not in shared}
    leaves = [*pointers.walk(old, spot.pointer), *pointers.walk(new, spot.pointer)]
    return all(pointer in moving for pointer, leaf in leaves if isinstance(leaf, str | int | float))
