"""The API server must take the changed objects, and each Secret that they name must be there."""

import re
from collections.abc import Iterator

from helmidem.fixes.effect import SettingsEffect, harm_to
from helmidem.manifests import pointers, references, secrets
from helmidem.manifests.compare import value_at
from helmidem.manifests.references import Reference
from helmidem.manifests.render import Render, Resource
from helmidem.model.harm import Harm, HarmKind
from helmidem.support.base64_text import decoded

_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NAME = re.compile(rf"(?=.{{1,253}}$){_DNS_LABEL}(\.{_DNS_LABEL})*")
_SHORT_NAME = re.compile(rf"(?=.{{1,63}}$){_DNS_LABEL}")
_LABEL_VALUE = re.compile(r"(?=.{0,63}$)([A-Za-z0-9]([-\w.]*[A-Za-z0-9])?)?", re.ASCII)
_HAS_A_SHORT_NAME = ("Service", "Namespace", "StatefulSet")
_IS_A_LABEL = re.compile(r"/(metadata/labels|matchLabels)/[^/]+$|^/spec/selector/[^/]+$")
_IS_A_PART_NAME = re.compile(r"/(containers|initContainers|volumes|volumeMounts)/\d+/name$")


def is_valid_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name))


def invalid_fields(effect: SettingsEffect) -> Iterator[Harm]:
    for old, new in effect.pairs:
        for pointer, text in pointers.walk(new.body) if new else ():
            was_valid = _fault(old, pointer, value_at(old, pointer)) is None
            if (kind := _fault(new, pointer, text)) and new and was_valid:
                yield harm_to(kind, new, pointer, value=str(text))


def _fault(resource: Resource | None, pointer: str, text: object) -> HarmKind | None:
    if resource and isinstance(text, dict) and pointer.endswith("KeyRef") and not text.get("key"):
        return HarmKind.NAMES_NO_KEY
    if not (resource and isinstance(text, str)):
        return None
    if secrets.is_base64_field(resource.kind, pointer):
        return HarmKind.NOT_BASE64 if decoded(text) is None else None
    if pointer == "/metadata/name" and resource.group != "rbac.authorization.k8s.io":
        rule = _SHORT_NAME if resource.kind in _HAS_A_SHORT_NAME else _NAME
    elif pointer == "/metadata/namespace" or _IS_A_PART_NAME.search(pointer):
        rule = _SHORT_NAME
    elif _IS_A_LABEL.search(pointer):
        rule = _LABEL_VALUE
    else:
        return None
    return None if rule.fullmatch(text) else HarmKind.INVALID_NAME


def broken_references(effect: SettingsEffect) -> Iterator[Harm]:
    """No object may be left needing something that the chart stopped making and nobody is told to make."""
    for old, new in effect.pairs:
        for slot in references.nameless_slots(new) if new else ():
            if new and not (old and slot in references.nameless_slots(old)):
                yield harm_to(HarmKind.EMPTIES_REFERENCE, new, landmark=slot, place=slot)
    for _, user, use in effect.new_uses:
        if use.name in effect.placeholders or not is_valid_name(use.name):
            yield harm_to(HarmKind.TAKEN_FOR_A_NAME, user, value=use.name)
    unmet_before = {(use.target, use.key) for _, use in _unmet(effect.before)}
    for user, use in _unmet(effect.after):
        keys = effect.provided.get(use.name, ())
        if not (keys is None or (keys and use.key in (None, *keys)) or (use.target, use.key) in unmet_before):
            needed = f"the key {use.key} of " * bool(use.key) + f"{use.kind}/{use.name}"
            yield harm_to(HarmKind.NOBODY_MAKES, user, landmark=use.slot, value=use.name, place=needed)
    for secret, user in effect.still_named:
        if secret.name not in effect.provided:
            yield harm_to(HarmKind.NOBODY_MAKES, user, value=secret.name, place=secret.label)


def stale_permissions(effect: SettingsEffect) -> Iterator[Harm]:
    """A role that lets a program read a Secret that goes must let it read one that takes its place."""
    gone = {old.name for old in effect.given_up if old.key not in effect.after_by_key} - effect.provided.keys()
    for role in (resource for resource in effect.after.resources() if resource.kind in ("Role", "ClusterRole")):
        rules = [
            rule for rule in pointers.maps_in(role.body, "/rules").values() if "secrets" in str(rule.get("resources"))
        ]
        allowed = {str(name) for rule in rules for name in rule.get("resourceNames") or ()}
        is_limited = all(rule.get("resourceNames") or "get" not in str(rule.get("verbs")) for rule in rules)
        if is_limited and allowed & gone and effect.secret_names and allowed.isdisjoint(effect.secret_names):
            yield harm_to(HarmKind.DENIES_ACCESS, role, place=min(allowed & gone))


def misused_names(effect: SettingsEffect) -> Iterator[Harm]:
    """A name for a Secret of the user's must be used, and the chart must leave that Secret alone."""
    changed = [new for _, new in effect.pairs if new]
    for name in effect.secret_names:
        if any(resource.name == name and resource.kind in secrets.KINDS for resource in changed):
            yield Harm(HarmKind.ONLY_RENAMES, "Secret", name)
        elif not any(name in text for resource in changed for text in (resource.text, *secrets.values_in([resource]))):
            yield Harm(HarmKind.NAME_UNUSED, "Secret", name)


def _unmet(render: Render) -> Iterator[tuple[Resource, Reference]]:
    resources = render.resources()
    held = {(made.kind, made.name): secrets.entries(made) for made in resources if made.kind in secrets.KINDS}
    for user in resources:
        for use in references.of(user):
            if not use.optional and (use.target not in held or (use.key and use.key not in held[use.target])):
                yield user, use
