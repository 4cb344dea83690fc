"""What helps against a release's findings, as data. `reports/` puts it into words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from helmidem.model.fix import Unproven
from helmidem.model.post_renderer import PostRendererFix
from helmidem.model.values_fix import ValuesFix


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
    unproven: tuple[Unproven, ...] = ()  # for what `fix` leaves, the nearest miss first
