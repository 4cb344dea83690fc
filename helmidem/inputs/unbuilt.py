"""Overlays and Flux Kustomizations that cannot be built, and the parts of the others that were left out."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from helmidem.inputs.reader import Context, Reading


def readings(context: Context) -> Iterator[Reading]:
    layout = context.manifests.layout
    for file, error in (*context.manifests.failed_builds(), *layout.failures):
        yield failing(file, error)
    in_overlays = [entry for unit in layout.units if unit.overlay for entry in unit.overlay.stage.passed_over]
    for entry in (*in_overlays, *layout.passed_over):
        yield Reading(Path(entry.file), partial(list, [entry]))


def failing(file: Path, error: Exception) -> Reading:
    def fail() -> NoReturn:
        raise error

    return Reading(file, fail)
