"""A program's message can quote values. Nothing of them may pass into a report or a log, unless it is harmless."""

from collections.abc import Iterable, Iterator

from helmidem import values
from helmidem.logins import HIDDEN, without_login
from helmidem.manifests.describe import decoded
from helmidem.manifests.render import Render
from helmidem.model.release import RenderSpec

__all__ = ["HIDDEN", "redact", "rendered_secrets"]

_LONGEST_MESSAGE = 1500


def redact(message: str, release: RenderSpec, more: Iterable[str] = ()) -> str:
    """The message without the release's values, its chart's, or `more`. Files, lines and values' paths stay."""
    from helmidem.redact.hiding import hide  # a run without a failure does not pay for the import
    from helmidem.redact.texts import KnownTexts

    message = without_login(hide(message, KnownTexts(release, more)))
    if len(message) <= _LONGEST_MESSAGE:
        return message
    half = _LONGEST_MESSAGE // 2  # the place comes first, and the reason last
    return f"{message[:half]} … {message[-half:]}"


def rendered_secrets(render: Render) -> Iterator[str]:
    for resource in render.resources():
        for section in ("data", "stringData") if resource.kind == "Secret" else ():
            for _, value in values.leaves(resource.body.get(section) or {}):
                yield str(value)
                yield (section == "data" and decoded(str(value))) or ""
