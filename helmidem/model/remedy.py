"""The ways out of a release's findings, as data. `reports/` puts them into words."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from helmidem.model.fix import Fix


class TemplateAdvice(NamedTuple):
    """What a chart's author can do about one finding."""

    advice: tuple[str, ...]
    patch: str | None = None


class Remedy(NamedTuple):
    """All that the remedy step found for one release."""

    fix: Fix | None = None
    for_the_author: Mapping[str, TemplateAdvice] = {}  # by the id of a finding
    ignore_differences: tuple[Mapping[str, Any], ...] = ()
    notes: tuple[str, ...] = ()
