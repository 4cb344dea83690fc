"""How an installed release keeps its credentials when a fix is applied, and which ones it cannot keep."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from helmidem.checks.render.judging.consequences import is_refused
from helmidem.checks.render.judging.immutable import changes_data
from helmidem.fixes.carry_over.required_secrets import required_secrets, stored_key
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.judge.before import Before
from helmidem.fixes.judge.lines import TELLING, words_of
from helmidem.manifests import pointers, references, secrets
from helmidem.manifests.compare import Difference, compare, value_at
from helmidem.manifests.credentials import is_credential
from helmidem.manifests.pem import certificates_in
from helmidem.manifests.render import Resource
from helmidem.manifests.secrets import is_base64_field, plain_text
from helmidem.model.values_fix import (
    CarryOver,
    CopiedCertificate,
    CurrentValue,
    RenderedField,
    Role,
    Setting,
    StoredKey,
)
from helmidem.support.credential_names import CREDENTIAL


class Landing(NamedTuple):
    """A field that moved, and in which the fixed chart puts a placeholder."""

    difference: Difference
    holder: Resource  # as the fixed chart renders it
    is_part: bool  # of a longer text
    as_base64: bool


def landings(placeholder: str, effect: SettingsEffect, stopped: Iterable[Difference]) -> list[Landing]:
    """Find the fields that hold the placeholder, with those that are easiest to read it from first."""
    found = []
    for difference in stopped:
        spot, holder = difference.spot, effect.after_by_key.get(difference.resource.key)
        if holder and difference.resource.key in effect.before_by_key and spot.change == "value":
            stored, plain = str(value_at(holder, spot.pointer)).strip(), plain_text(holder, spot.pointer).strip()
            if placeholder in stored or placeholder in plain:
                as_base64 = stored == placeholder and is_base64_field(spot.kind, spot.pointer)
                found.append(Landing(difference, holder, placeholder not in (stored, plain), as_base64))
    return sorted(found, key=lambda place: (place.is_part, not changes_data(place.difference), place.difference.spot))


def carry_over(effect: SettingsEffect, stopped: Sequence[Difference], namespace: str, before: Before) -> CarryOver:
    return _CredentialTracker(effect, stopped, namespace, before).plan()


class _CredentialTracker:
    """Follows each credential from the render without a fix to the one with it."""

    def __init__(self, effect: SettingsEffect, stopped: Sequence[Difference], namespace: str, before: Before) -> None:
        self._marked = before
        self._effect, self._stopped, self._namespace = effect, stopped, namespace
        self._before = effect.before_by_key

    def plan(self) -> CarryOver:
        secrets = required_secrets(self._effect, self._namespace)
        placeholders = [setting for setting in self._effect.settings if setting.role is Role.PLACEHOLDER]
        current = [value for setting in placeholders if (value := self._current_value(setting))]
        sources: list[StoredKey | RenderedField] = [value.source for value in current]
        sources += [source for secret in secrets for source in secret.keys.values() if source]
        carried = {source: text for source in sources if (text := self._text_at(source).strip())}
        kept, lost, dropped = [], [], []
        for field, text in self._credentials():
            if any(other in text or text in other for other in carried.values()):
                kept.append(field)
            elif self._goes_unread(field):
                dropped.append(field)
            else:
                lost.append(field)
        changes = (*self._stopped, *compare(self._effect.before, self._effect.after).values())
        refused = (self._field(change.resource, change.spot.pointer) for change in changes if is_refused(change))
        return CarryOver(
            secrets=tuple(secrets),
            values=tuple(current),
            passwords=tuple(setting.path for setting in placeholders if self._is_password(setting, lost)),
            kept=tuple(kept),
            lost=tuple(lost),
            dropped=tuple(dropped),
            certificates=tuple(_first_to_expire(carried)),
            refused=tuple(dict.fromkeys(refused)),
        )

    def _goes_unread(self, field: RenderedField) -> bool:
        holder, key = self._holder_of(field), secrets.key_at(field.pointer) or ""
        goes = key in self._effect.keys_given_up(holder) and field.name not in self._effect.provided
        return goes and not references.is_read(self._effect.before, holder, key)

    def _is_password(self, placeholder: Setting, lost: Sequence[RenderedField]) -> bool:
        """One that shows in no field, as when the chart hashes it, may be behind any credential that is not kept."""
        places = landings(str(placeholder.value).strip(), self._effect, self._stopped)
        if CREDENTIAL.search(str(placeholder.path[-1])):
            return True
        return any(self._holds_a_secret(place.difference) for place in places) if places else bool(lost)

    def _holds_a_secret(self, difference: Difference) -> bool:
        """Whatever the field is called, it does if a program reads a long run of random letters there."""
        words = words_of(plain_text(difference.before, difference.spot.pointer)) & self._marked.uses.keys()
        unguessable = (word for word in words if len(word) >= TELLING and word.isalnum() and not word.isdecimal())
        return is_credential(difference) or not all(map(self._marked.is_a_stamp, unguessable))

    def _current_value(self, setting: Setting) -> CurrentValue | None:
        """Where the fixed chart puts this placeholder is where the installed release holds the value."""
        landing = next(iter(landings(str(setting.value).strip(), self._effect, self._stopped)), None)
        if landing is None:
            return None
        old, pointer = self._before[landing.holder.key], landing.difference.spot.pointer
        if not changes_data(landing.difference):
            return CurrentValue(setting.path, self._field(old, pointer), landing.is_part, landing.as_base64)
        _, key = pointers.split(pointer)
        return CurrentValue(setting.path, stored_key(old, key, self._namespace), landing.is_part, landing.as_base64)

    def _credentials(self) -> Iterator[tuple[RenderedField, str]]:
        for difference in self._stopped:
            old, pointer = self._before.get(difference.resource.key), difference.spot.pointer
            if old and is_credential(difference) and (text := plain_text(old, pointer).strip()):
                yield self._field(old, pointer), text

    def _field(self, resource: Resource, pointer: str) -> RenderedField:
        namespace = resource.namespace or self._namespace
        return RenderedField(resource.kind, resource.name, namespace, pointer, resource.group)

    def _holder_of(self, source: StoredKey | RenderedField) -> Resource:
        named = (old for old in self._before.values() if (old.kind, old.name) == (source.kind, source.name))
        return next(old for old in named if (old.namespace or self._namespace) == source.namespace)

    def _text_at(self, source: StoredKey | RenderedField) -> str:
        holder = self._holder_of(source)
        if isinstance(source, RenderedField):
            return plain_text(holder, source.pointer)
        return secrets.texts(holder).get(source.key, "")


def _first_to_expire(carried: dict[StoredKey | RenderedField, str]) -> Iterator[CopiedCertificate]:
    """Find, for each Secret that is copied, the certificate in it that expires first."""
    by_holder: dict[tuple[str, str], list[CopiedCertificate]] = {}
    for source, text in carried.items():
        if isinstance(source, StoredKey):
            for certificate in certificates_in(text):
                copied = CopiedCertificate(source, certificate.days)
                by_holder.setdefault((source.namespace, source.name), []).append(copied)
    return (min(copies, key=lambda copied: copied.days) for copies in by_holder.values())
