"""Harm by a value of the wrong form: a password where a name belongs, plain text where base64 does."""

import re
from collections.abc import Iterator

from helmidem import values
from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect
from helmidem.fixes.settings import PLACEHOLDER
from helmidem.manifests import pointers
from helmidem.manifests.compare import value_at
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind

_NAME = re.compile(r"[a-z0-9]([-a-z0-9.:]*[a-z0-9])?")


def misshapen_placeholders(effect: SettingsEffect) -> Iterator[Harm]:
    for _, user, use in effect.new_uses:
        if not use.key and _lacks_a_key(user):
            yield Harm(HarmKind.NAMES_NO_KEY, user.kind, user.name)
        if not _NAME.fullmatch(use.name):
            yield Harm(HarmKind.TAKEN_FOR_A_NAME, user.kind, user.name)
    for old, new in effect.pairs:
        if new:
            if PLACEHOLDER in new.name:
                yield Harm(HarmKind.INVALID_NAME, new.kind, new.name)
            yield from _in_base64_fields(effect, old, new)


def _in_base64_fields(effect: SettingsEffect, old: Resource | None, new: Resource) -> Iterator[Harm]:
    for pointer, text in pointers.walk(new.body):
        if isinstance(text, str) and is_base64_field(new.kind, pointer) and text != value_at(old, pointer):
            plain = decoded(text)
            if plain is None:
                yield Harm(HarmKind.NOT_BASE64, new.kind, new.name, pointer)
            elif plain in effect.secret_names:
                yield Harm(HarmKind.TAKEN_FOR_THE_SECRET, new.kind, new.name, pointer)


def misused_names(effect: SettingsEffect) -> Iterator[Harm]:
    changed = [new for _, new in effect.pairs if new]
    for name in effect.secret_names:
        if any(resource.name == name and resource.kind in HOLDS_DATA for resource in changed):
            yield Harm(HarmKind.ONLY_RENAMES, "Secret", name)
        elif not any(name in resource.text or name in _decoded_data(resource) for resource in changed):
            yield Harm(HarmKind.NAME_UNUSED, "Secret", name)


def _lacks_a_key(resource: Resource) -> bool:
    return any(at.endswith("KeyRef") and not values.dig(node, "key") for at, node in pointers.walk(resource.body))


def _decoded_data(resource: Resource) -> list[str | None]:
    return [decoded(str(text)) for _, text in values.leaves(resource.body.get("data") or {})]
