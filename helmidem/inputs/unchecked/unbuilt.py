"""Names the overlays and Flux Kustomizations that cannot be built, and the parts of others that were left out."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from helmidem.inputs.objects.sandbox import OverlayFault
from helmidem.inputs.reading.context import Context, Reading
from helmidem.model.gap import Gap
from helmidem.model.release import PassedOver
from helmidem.support.errors import HelmidemError
from helmidem.support.failures import failure_of


def readings(context: Context) -> Iterator[Reading]:
    objects = context.objects
    entries = [*map(passed_over, objects.faults()), *objects.left_out_of_overlays()]
    for applier, reason in objects.not_followed():
        file, line = applier.root.file, applier.root.line
        if isinstance(reason, Gap):
            entries.append(PassedOver(str(file), line, reason, deploys=False))
        else:
            detail = str(reason) if isinstance(reason, HelmidemError) else failure_of(context.common, reason)
            entries.append(
                PassedOver(str(file), line, Gap("unreadable", f"Kustomization {applier.name}", detail), True)
            )
    yield from (Reading(Path(entry.file), partial(list, [entry])) for entry in entries)


def passed_over(fault: OverlayFault) -> PassedOver:
    """Name a broken part of an overlay. Nobody knows what it would deploy, so it fails the run."""
    reason = str(fault.error)
    place = re.match(rf"{re.escape(str(fault.file))}:(\d+): ", reason)
    gap = Gap("unreadable", detail=reason[place.end() :] if place else reason)
    return PassedOver(str(fault.file), int(place[1]) if place else 1, gap, deploys=True)
