"""What must take a placeholder's place: read from the text that the chart generates there, and from its comment."""

import base64
import re
from collections.abc import Iterable, Sequence

from helmidem.fixes.carry_over.plan import landings
from helmidem.fixes.effect import SettingsEffect
from helmidem.manifests.compare import Difference
from helmidem.manifests.credentials import is_credential
from helmidem.manifests.secrets import plain_text
from helmidem.model.setting_path import SettingPath, setting_name
from helmidem.model.values_fix import Role, Setting

_SAYS_A_FORMAT = re.compile(
    r"(?i)\d+[ -]*(char|byte|bit|digit|letter)|\bhex|base-?64|openssl rand|bcrypt|htpasswd|\bpem\b|\buuid|\bformat\b"
)
_LONGEST_QUOTE = 160
_SHORTEST_HEX = 12  # shorter text may be hexadecimal by chance


def format_of(
    setting: Setting, effect: SettingsEffect, stopped: Iterable[Difference], comment: str, twin: SettingPath | None
) -> str:
    parts = [setting.format or _like_the_generated(setting, effect, stopped)]
    if twin:
        parts.append(f"the same as {setting_name(twin)}")
    sentences = re.split(r"(?<=[.;])\s+|\n(?=[A-Z@-])", comment)
    if quoted := " ".join(word for text in sentences if _SAYS_A_FORMAT.search(text) for word in text.split()):
        quoted = re.sub(r"^(--|@param \S+) ", "", quoted)
        parts.append(f'the chart says "{quoted[:_LONGEST_QUOTE]}{" …" if len(quoted) > _LONGEST_QUOTE else ""}"')
    return "; ".join(filter(None, parts))


def twins(effect: SettingsEffect, stopped: Sequence[Difference]) -> dict[SettingPath, SettingPath]:
    """Find for each placeholder an earlier one that stands for the same generated text, such as a shared token."""
    credentials = list(filter(is_credential, stopped))  # small numbers and times may be equal by chance
    first_for: dict[str, SettingPath] = {}
    found = {}
    for setting in (setting for setting in effect.settings if setting.role is Role.PLACEHOLDER):
        for place in landings(str(setting.value).strip(), effect, credentials):
            text = plain_text(effect.before_by_key[place.holder.key], place.difference.spot.pointer)
            if not place.is_part and first_for.setdefault(text, setting.path) != setting.path:
                found[setting.path] = first_for[text]
    return found


def _like_the_generated(setting: Setting, effect: SettingsEffect, stopped: Iterable[Difference]) -> str:
    """Describe the generated text that stood where the placeholder stands, between the same neighbours."""
    placeholder = str(setting.value).strip()
    for landing in landings(placeholder, effect, stopped):
        pointer = landing.difference.spot.pointer
        draws = [plain_text(drawn, pointer) for drawn in (landing.difference.before, landing.difference.after)]
        if any(
            len(set(text)) == 1 for text in draws
        ):  # a call in a loop: its stand-in repeats, and the real one says more
            draws = [plain_text(effect.before_by_key[landing.holder.key], pointer)]
        if landing.as_base64:
            return f"the base64 of {form}" if (form := described(draws)) else "base64"
        before, _, after = plain_text(landing.holder, pointer).partition(placeholder)
        between = f"{re.escape(before[-12:])}(.+?){re.escape(after[:1]) or '$'}" if landing.is_part else "(.+)"
        found = [re.search(between, text, re.S) for text in draws]
        if form := described([match[1].strip() for match in found if match]):
            return form
    return ""


def described(draws: list[str]) -> str:
    """The form that some draws of one call share; empty if it has no name here."""
    if not all(draws) or len({len(text) for text in draws}) != 1:
        return ""
    length = len(draws[0])
    if "," in draws[0] and (each := described([part for text in draws for part in text.split(",")])):
        return f"{draws[0].count(',') + 1} values with commas between them, each {each}"

    def all_are(pattern: str) -> bool:
        return all(re.fullmatch(pattern, text) for text in draws)

    if all_are(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"):
        return "a UUID"
    if all_are(r"([^:]+:)?\$2a\$.*"):
        return "a user and a bcrypt hash, as htpasswd -nB prints them" if ":" in draws[0] else "a bcrypt hash"
    if all_are(r"\d+"):
        return f"{length} digits"
    if all_are(r"[0-9a-f]+") and length >= _SHORTEST_HEX:
        return f"{length} hexadecimal characters"
    if all_are(r"[A-Za-z0-9+/]+={0,2}") and length % 4 == 0:
        contents = [base64.b64decode(text) for text in draws]
        if all(content.isalnum() for content in contents):  # which random letters never decode to
            return f"{len(contents[0])} bytes in base64"
    if all_are(r"[a-z0-9]+"):
        return f"{length} lower-case letters and digits"
    return f"{length} letters and digits" if all_are(r"[A-Za-z0-9]+") else ""
