"""Harm by a value of the wrong form: a password where a name belongs, plain text where base64 does."""

import re
from collections.abc import Iterator
from typing import Any

from helmidem import values
from helmidem.fixes.effect import HOLDS_DATA, SettingsEffect, harm_to
from helmidem.fixes.key_names import Guess
from helmidem.fixes.settings import value_in
from helmidem.manifests import pointers
from helmidem.manifests.compare import value_at
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.manifests.render import Resource
from helmidem.model.harm import Harm, HarmKind
from helmidem.model.values_fix import Role

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = re.compile(rf"(?=.{{1,253}}$){_DNS_LABEL}(\.{_DNS_LABEL})*")
_SHORT_NAME = re.compile(rf"(?=.{{1,63}}$){_DNS_LABEL}")
_LABEL_VALUE = re.compile(r"(?=.{0,63}$)([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?", re.ASCII)
_HAS_A_SHORT_NAME = ("Service", "Namespace", "StatefulSet")
_IS_A_LABEL = re.compile(r"/(metadata/labels|matchLabels)/[^/]+$|^/spec/selector/[^/]+$")
_IS_A_PART_NAME = re.compile(r"/(containers|initContainers|volumes|volumeMounts)/\d+/name$")


def is_valid_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def misshapen_values(effect: SettingsEffect) -> Iterator[Harm]:
    for _, user, use in effect.new_uses:
        if not use.key and _lacks_a_key(user):
            yield harm_to(HarmKind.NAMES_NO_KEY, user)
        if not is_valid_name(use.name) or use.name in effect.placeholders:
            yield harm_to(HarmKind.TAKEN_FOR_A_NAME, user, value=use.name)
    for old, new in effect.pairs:
        if new:
            for pointer in _new_texts(old.body if old else None, new.body):
                yield from _in_field(effect, old, new, pointer)


def _new_texts(old: Any, new: Any, pointer: str = "") -> Iterator[str]:
    """The pointers to the texts in `new` that `old` does not have there."""
    if old == new:
        return
    if isinstance(new, str):
        yield pointer
    elif isinstance(new, dict | list):
        for key, child in new.items() if isinstance(new, dict) else enumerate(new):
            yield from _new_texts(value_in(old, (key,)), child, pointers.join(pointer, key))


def _in_field(effect: SettingsEffect, old: Resource | None, new: Resource, pointer: str) -> Iterator[Harm]:
    text = value_at(new, pointer)
    if is_base64_field(new.kind, pointer):
        plain = decoded(text)
        if plain is None:
            yield harm_to(HarmKind.NOT_BASE64, new, pointer, value=text)
        elif plain in effect.secret_names:
            yield harm_to(HarmKind.TAKEN_FOR_THE_SECRET, new, pointer, value=plain)
    elif new.kind == "Secret" and pointers.within(pointer, "/stringData") and text in effect.secret_names:
        yield harm_to(HarmKind.TAKEN_FOR_THE_SECRET, new, pointer, value=text)
    elif (rule := _rule_for(new, pointer)) and not rule.fullmatch(text):
        before = value_at(old, pointer)
        if not isinstance(before, str) or rule.fullmatch(before):
            yield harm_to(HarmKind.INVALID_NAME, new, pointer, value=text)
    elif not (new.kind == "Secret" and pointers.within(pointer, "/stringData")):
        for placeholder in effect.placeholders:
            if placeholder in text and _names_a_secret(effect, old, new, pointer, placeholder):
                yield harm_to(HarmKind.TAKEN_FOR_A_NAME, new, pointer, value=placeholder)


def _rule_for(resource: Resource, pointer: str) -> re.Pattern[str] | None:
    """What the API server demands of this field, if it is a name or a label."""
    if pointer == "/metadata/name" and resource.group != "rbac.authorization.k8s.io":
        return _SHORT_NAME if resource.kind in _HAS_A_SHORT_NAME else _NAME
    if pointer == "/metadata/namespace" or _IS_A_PART_NAME.search(pointer):
        return _SHORT_NAME
    return _LABEL_VALUE if _IS_A_LABEL.search(pointer) else None


def _names_a_secret(
    effect: SettingsEffect, old: Resource | None, new: Resource, pointer: str, placeholder: str
) -> bool:
    """It stands where the name of one of the chart's Secrets stood, or after a word that says it is a name."""
    text, before = value_at(new, pointer), value_at(old, pointer)
    if any(text.replace(placeholder, secret.name) == before for secret in effect.given_up):
        return True
    *parents, key = pointers.split(pointer)
    variable = value_at(new, f"{pointer.rpartition('/')[0]}/name") if key == "value" else None
    lead = re.findall(r"[\w-]+", text.partition(placeholder)[0])[-1:]
    if not lead and key.isdecimal() and int(key):  # as in [--tls-secret, NAME]
        lead = [str(value_at(new, f"{pointer.rpartition('/')[0]}/{int(key) - 1}"))]
    words = lead or ([variable] if isinstance(variable, str) else [*parents[-1:], key])
    return Guess.FIELD_NAMES_A_SECRET.fits(tuple(re.sub("[-_]", "", word) for word in words))


def misused_names(effect: SettingsEffect) -> Iterator[Harm]:
    changed = [new for _, new in effect.pairs if new]
    for name in (str(setting.value) for setting in effect.settings if setting.role is Role.SECRET_NAME):
        if any(resource.name == name and resource.kind in HOLDS_DATA for resource in changed):
            yield Harm(HarmKind.ONLY_RENAMES, "Secret", name)
        elif not any(name in resource.text or name in _decoded_data(resource) for resource in changed):
            yield Harm(HarmKind.NAME_UNUSED, "Secret", name)


def _lacks_a_key(resource: Resource) -> bool:
    return any(at.endswith("KeyRef") and not values.dig(node, "key") for at, node in pointers.walk(resource.body))


def _decoded_data(resource: Resource) -> list[str | None]:
    return [decoded(str(text)) for _, text in values.leaves(resource.body.get("data") or {})]
