"""Reads the `helmCharts` of kustomizations."""

from collections.abc import Iterator
from functools import partial

from helmidem.inputs.kustomize.helm_charts import releases_of
from helmidem.inputs.reading.context import Context, Reading


def readings(context: Context) -> Iterator[Reading]:
    """Give one reading for each kustomization that has charts and that no Application deploys."""
    for unit in context.objects.units_in_focus:
        if unit.overlay and unit.overlay.sandbox.charts and unit.file.resolve() not in context.deployed_overlays:
            yield Reading(unit.file, partial(releases_of, unit.overlay, context))
