"""A program's message can quote values. Nothing of them may pass into a report or a log, unless it is harmless."""

from collections.abc import Iterable

from helmidem.model.release import RenderSpec
from helmidem.support.logins import without_login
from helmidem.support.redact.hiding import hide
from helmidem.support.redact.texts import KnownTexts

_LONGEST_MESSAGE = 1500


def redact(message: str, release: RenderSpec, more: Iterable[str] = ()) -> str:
    """The message without the release's values, its chart's, or `more`. Files, lines and values' paths stay."""
    message = without_login(hide(message, KnownTexts(release, more)))
    if len(message) <= _LONGEST_MESSAGE:
        return message
    half = _LONGEST_MESSAGE // 2  # the place comes first, and the reason last
    return f"{message[:half]} … {message[-half:]}"
