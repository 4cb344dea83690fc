"""How an installed release keeps its credentials when a fix is applied, and which ones it cannot keep."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from helmidem.analysis.judging.consequences import changes_data
from helmidem.fixes.effect import SettingsEffect
from helmidem.fixes.required_secrets import required_secrets, stored_key
from helmidem.manifests import pointers
from helmidem.manifests.compare import Difference, Spot, value_at
from helmidem.manifests.credentials import is_credential
from helmidem.manifests.describe import decoded, is_base64_field
from helmidem.manifests.render import Resource
from helmidem.model.remedy import CarryOver, CurrentValue, RenderedField, Role, Setting, StoredKey


class _Landing(NamedTuple):
    """A field that moved, and in which the fixed chart puts a placeholder. Tuples sort the best to read first."""

    is_part: bool
    is_outside_data: bool
    spot: Spot
    as_base64: bool


def carry_over(effect: SettingsEffect, stopped: Mapping[Spot, Difference], namespace: str) -> CarryOver:
    return _Planner(effect, stopped, namespace).plan()


class _Planner:
    """Follows each credential from the render without a fix to the one with it."""

    def __init__(self, effect: SettingsEffect, stopped: Mapping[Spot, Difference], namespace: str) -> None:
        self._effect, self._stopped, self._namespace = effect, stopped, namespace
        self._before = {resource.key: resource for resource in effect.before.resources()}
        self._after = {resource.key: resource for resource in effect.after.resources()}

    def plan(self) -> CarryOver:
        secrets = required_secrets(self._effect, self._namespace)
        placeholders = [setting for setting in self._effect.settings if setting.role is Role.PLACEHOLDER]
        current = [value for setting in placeholders if (value := self._current_value(setting))]
        sources: list[StoredKey | RenderedField] = [value.source for value in current]
        sources += [source for secret in secrets for source in secret.keys.values() if source]
        carried = [text for text in map(self._text_at, sources) if text]
        kept, lost = [], []
        for field, text in self._credentials():
            if any(other in text or text in other for other in carried):
                kept.append(field)
            else:
                lost.append(field)
        return CarryOver(secrets=tuple(secrets), values=tuple(current), kept=tuple(kept), lost=tuple(lost))

    def _current_value(self, setting: Setting) -> CurrentValue | None:
        """Where the fixed chart puts this placeholder is where the installed release holds the value."""
        landing = min(self._landings(str(setting.value)), default=None)
        if landing is None:
            return None
        old = self._before[self._stopped[landing.spot].resource.key]
        if landing.is_outside_data:
            return CurrentValue(setting.path, self._field(old, landing.spot.pointer), landing.is_part)
        _, key = pointers.split(landing.spot.pointer)
        return CurrentValue(setting.path, stored_key(old, key, self._namespace), landing.is_part, landing.as_base64)

    def _landings(self, placeholder: str) -> Iterator[_Landing]:
        for spot, difference in self._stopped.items():
            if difference.resource.key in self._before and spot.change == "value":
                new = self._after.get(difference.resource.key)
                stored, plain = str(value_at(new, spot.pointer)), _plain_text(new, spot.pointer)
                if placeholder in stored or placeholder in plain:
                    as_base64 = stored == placeholder and is_base64_field(spot.kind, spot.pointer)
                    yield _Landing(placeholder not in (stored, plain), not changes_data(difference), spot, as_base64)

    def _credentials(self) -> Iterator[tuple[RenderedField, str]]:
        for spot in sorted(self._stopped):
            difference = self._stopped[spot]
            old = self._before.get(difference.resource.key)
            if old and is_credential(difference) and (text := _plain_text(old, spot.pointer)):
                yield self._field(old, spot.pointer), text

    def _field(self, resource: Resource, pointer: str) -> RenderedField:
        return RenderedField(resource.kind, resource.name, resource.namespace or self._namespace, pointer)

    def _text_at(self, source: StoredKey | RenderedField) -> str:
        holder = next(
            resource
            for resource in self._before.values()
            if (resource.kind, resource.name) == (source.kind, source.name)
            and (resource.namespace or self._namespace) == source.namespace
        )
        if isinstance(source, RenderedField):
            return _plain_text(holder, source.pointer)
        texts = (_plain_text(holder, pointers.join(section, source.key)) for section in ("/stringData", "/data"))
        return next(filter(None, texts), "")


def _plain_text(resource: Resource | None, pointer: str) -> str:
    value = value_at(resource, pointer)
    if not resource or value is pointers.MISSING:
        return ""
    return (decoded(str(value)) or "") if is_base64_field(resource.kind, pointer) else str(value)
