"""For each fault of an applied object: a proven value, else a proven patch for the author, and an ignore rule."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.model import Finding
from helmidem.model.remedy import TemplateAdvice


class WaysOut(NamedTuple):
    """What helps against a release's `cluster` findings."""

    values: Mapping[str, Any] = {}  # proven together
    settled: frozenset[str] = frozenset()  # ids of the findings that the values stop
    for_the_author: Mapping[str, TemplateAdvice] = {}
    ignore_differences: tuple[Mapping[str, Any], ...] = ()


def ways_out(assessment: Assessment, findings: Sequence[Finding], *, search: bool) -> WaysOut:
    return WaysOut()
