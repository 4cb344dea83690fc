"""The ways out of a release's findings, as data. `reports/` puts them into words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from helmidem.model.post_renderer import PostRendererFix

if TYPE_CHECKING:  # a stable chart does not pay for the import
    from helmidem.model.values_fix import ValuesFix

PLACEHOLDER = "REPLACE-ME"  # a part of most placeholders

SettingPath = tuple[str | int, ...]  # the keys, and the indexes in lists, that lead to a value


class TemplateAdvice(NamedTuple):
    """What a chart's author can do about one finding."""

    advice: tuple[str, ...]
    patch: str | None = None


class Remedy(NamedTuple):
    """All that the remedy step found for one release."""

    fix: ValuesFix | None = None
    for_the_author: Mapping[str, TemplateAdvice] = {}  # by the id of a finding
    ignore_differences: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
    post_renderers: Mapping[str, PostRendererFix] = {}  # by the id of a finding


def setting_name(path: SettingPath) -> str:
    """As `--set` takes it."""
    parts = (f"[{key}]" if isinstance(key, int) else "." + key.replace(".", r"\.") for key in path)
    return "".join(parts).removeprefix(".")
