"""The shifted render: the whole chart, rendered at a far revision, as an upgrade, and with the clock far ahead.

It needs no knowledge of the chart's calls, so it shows what they do however they are spelt.
"""

import struct
import time
from pathlib import Path
from typing import NamedTuple

from helmidem.chart.pack import helm_template
from helmidem.chart.schema_references import no_schemas
from helmidem.chart.templates import lookups
from helmidem.chart.templates.first_template import FIRST_TEMPLATE, PROBE, moving_release, take_probe
from helmidem.chart.templates.quick_keys import quick_keys
from helmidem.chart.templates.template_set import HelmView
from helmidem.chart.templates.volatile import FUNCTIONS
from helmidem.chart.templates.wrapped import wrapping
from helmidem.chart.tree import Chart
from helmidem.manifests.render import Render
from helmidem.model.release import Release
from helmidem.support.errors import ProgramError
from helmidem.tools.helm import Helm

FAR_REVISION = 840  # a multiple of most small numbers, and one more than a prime: no `mod` takes it for 1
_CLOCK_AHEAD = ((500 * 24 + 5) * 60 + 21) * 60 + 31  # seconds: every part of a date differs, the weekday too
_CLOCK_WINDOW = 2 * 3600
_CALL = r"(?s)\{\{.*\b(" + "|".join(name.rpartition(".")[2] for name in FUNCTIONS if name != ".Release") + r")\b"
_RECORDING_TPL = (
    f"{{{{ if regexMatch `{_CALL}` (toString (first .)) }}}}"
    "{{ $_ := include `helmidem.record` (list (last .) (toString (first .))) }}{{ end }}{{ tpl (first .) (last .) }}"
)


class ShiftedRender(NamedTuple):
    """A release's second render, and how much of the shift the chart allowed."""

    render: Render
    helm_view: HelmView | None
    evaluated: tuple[str, ...] = ()  # the texts that `tpl` was given and that may hold a volatile call
    moved_revision: bool = False
    missed_mode: bool = False  # the chart may tell an upgrade from an install, and this render is no upgrade


def shifted_render(helm: Helm, chart: Chart, release: Release) -> ShiftedRender:
    """Render the chart shifted. If it refuses that, only the clock is moved."""
    # Charts refuse an upgrade in which `lookup` finds nothing. Only the instrumented chart can answer it.
    texts = [text for part in chart.walk() for path, text in part.files.items() if path.startswith("templates/")]
    may_refuse = all(any(word in text for text in texts) for word in (b"lookup", b"IsUpgrade"))
    moving = moving_release(revision=FAR_REVISION, upgrade=None if may_refuse else True)
    try:
        shifted = _render(helm, chart, _recording(chart.edited(quick_keys(chart))), release, moving)
    except ProgramError:
        return _render(helm, chart, chart, release, "")._replace(missed_mode=True)
    return shifted._replace(moved_revision=True, missed_mode=may_refuse)


def _recording(chart: Chart) -> Chart:
    """The chart, with a record of what its `tpl` is given."""
    changes = wrapping(chart, {"tpl": _RECORDING_TPL})
    return chart.edited({**changes, (chart, lookups.RECORD_FILE): lookups.RECORD_TEMPLATE.encode()} if changes else {})


def _render(helm: Helm, chart: Chart, copy: Chart, release: Release, first: str) -> ShiftedRender:
    edited = copy.edited({**no_schemas(copy), (copy, FIRST_TEMPLATE): (first + PROBE).encode()})
    output, helm_view = take_probe(helm_template(helm, edited, release, moved_clock(helm)), chart)
    output, evaluated = lookups.take_record(output)
    return ShiftedRender(Render(release.post_rendered(output)), helm_view, evaluated)


def moved_clock(helm: Helm) -> dict[str, str]:
    """An environment in which local time is far ahead, but only around now: a fixed date is printed as before."""
    now = int(time.time())
    zones = struct.pack(">lBB", 0, 0, 0) + struct.pack(">lBB", _CLOCK_AHEAD, 0, 0) + b"UTC\0"
    changes = struct.pack(">qqBB", now - _CLOCK_WINDOW, now + _CLOCK_WINDOW, 1, 0)
    # RFC 8536: an empty block for version 1, then the one with 64-bit times.
    header = b"TZif2" + bytes(15)
    tzif = header + bytes(24) + header + struct.pack(">6l", 0, 0, 0, 2, 2, 4) + changes + zones + b"\n\n"
    file = Path(helm.new_folder(), "zone")
    file.write_bytes(tzif)
    return {"TZ": str(file)}
