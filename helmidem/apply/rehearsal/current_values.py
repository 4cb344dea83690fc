"""The installed release's own value for each placeholder, found as the user would find it."""

import base64
from collections.abc import Iterator, Sequence

from helmidem.apply.rehearsal.credentials import Snapshot
from helmidem.manifests import secrets
from helmidem.manifests.render import Resource
from helmidem.manifests.secrets import plain_text
from helmidem.model.setting_path import SettingPath
from helmidem.model.values_fix import RenderedField, StoredKey, ValuesFix

_MOST_CONTEXT = 200


def current_values(fix: ValuesFix, installed: Snapshot, fixed: Sequence[Resource]) -> Iterator[tuple[SettingPath, str]]:
    """Read each value from the server. `fixed` is the render whose placeholders show where in a text it stands."""
    placeholders = {setting.path: str(setting.value).strip() for setting in fix.settings}
    for current in fix.carry_over.values:
        text = installed.text_at(current.source)
        if text and current.is_part:
            text = part_of(text, _text_in(fixed, current.source), placeholders[current.setting])
        if text and current.as_base64:
            text = base64.b64encode(text.encode(errors="surrogateescape")).decode()
        if text:
            yield current.setting, text


def part_of(text: str, pattern: str, placeholder: str) -> str | None:
    """Cut out of `text` what stands where `pattern` has the placeholder."""
    before, found, after = pattern.partition(placeholder)
    if not found:
        return None
    leads = (before[-length:] for length in range(min(len(before), _MOST_CONTEXT), 0, -1))
    lead = next((lead for lead in leads if lead in text), "")
    rest = text[text.index(lead) + len(lead) :]
    return rest.partition(after[0])[0] if after else rest


def _text_in(resources: Sequence[Resource], place: StoredKey | RenderedField) -> str:
    holder = next((found for found in resources if (found.kind, found.name) == (place.kind, place.name)), None)
    if isinstance(place, RenderedField):
        return plain_text(holder, place.pointer)
    return secrets.texts(holder).get(place.key, "") if holder else ""
