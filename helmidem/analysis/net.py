"""The net under the call finder: one render with the revision, the mode and the clock moved for the whole chart.

It needs no knowledge of the chart's calls, so it shows what they do however they are spelt.
"""

import re
import struct
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from helmidem.charts import pack
from helmidem.charts.tree import Chart
from helmidem.errors import ProgramError
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Release
from helmidem.templates import syntax
from helmidem.templates.first_template import FIRST_TEMPLATE, PROBE, moving_release, take_probe
from helmidem.templates.quick_keys import with_quick_keys
from helmidem.templates.syntax import Step
from helmidem.templates.template_set import HelmView
from helmidem.templates.volatile import FUNCTIONS

if TYPE_CHECKING:
    from helmidem.analysis.tracing.renderer import Pins

FAR_REVISION = 840  # a multiple of most small numbers, and one more than a prime: no `mod` takes it for 1
_CLOCK_AHEAD = ((500 * 24 + 5) * 60 + 21) * 60 + 31  # seconds: every part of a date differs, the weekday too
_CLOCK_WINDOW = 2 * 3600

_FUNCTION_NAMES = "|".join(name for name in FUNCTIONS if not name.startswith("."))
_WORDS = re.compile(rf"\b(?:{_FUNCTION_NAMES}|tpl|Subcharts|APIVersions)\b|Release(?!\.(?:Name|Namespace|Service)\b)")
_HANDED_ON = re.compile(r'(?:include|template) +"[^"\\]*" +[.$](?![\w.])')
_WHOLE_CONTEXT = re.compile(r"(?<![^\s(|=,])[.$](?![\w.])")


class NetRender(NamedTuple):
    """A release's second render."""

    render: Render
    was_cast: bool = False  # else no word could matter, and this is the untouched chart again
    helm_view: HelmView | None = None
    moved_revision: bool = False
    missed_mode: bool = False  # the chart may heed the mode, and this render could not move it
    pins: "Pins" = ()  # where it was cast on the instrumented chart


def cast_net(helm: Helm, chart: Chart, release: Release) -> NetRender | None:
    """None where no word in anything that Helm reads could matter, so that any second render will do."""
    if not _could_matter(chart):
        return None
    # Charts refuse an upgrade in which `lookup` finds nothing. Only the instrumented chart can answer it.
    texts = [text for part in chart.walk() for path, text in part.files.items() if path.startswith("templates/")]
    may_refuse = all(any(word in text for text in texts) for word in (b"lookup", b"IsUpgrade"))
    moving = moving_release(revision=FAR_REVISION, upgrade=None if may_refuse else True)
    try:
        net = _render(helm, chart, release, moving, lambda part: with_quick_keys(_without_schema(part)))
    except ProgramError:
        return _render(helm, chart, release, "", _without_schema)._replace(missed_mode=True)
    return net._replace(moved_revision=True, missed_mode=may_refuse)


def _without_schema(chart: Chart) -> dict[str, bytes]:
    """The untouched render has validated the values."""
    return {path: content for path, content in chart.files.items() if path != "values.schema.json"}


def _render(helm: Helm, chart: Chart, release: Release, first: str, contents: pack.Contents) -> NetRender:
    archive = pack.finish(pack.start(chart, contents), {FIRST_TEMPLATE: (first + PROBE).encode()})
    output, helm_view = take_probe(helm.template(release, archive, env=moved_clock(helm)), chart)
    return NetRender(Render(release.post_rendered(output)), was_cast=True, helm_view=helm_view)


def _could_matter(chart: Chart) -> bool:
    """Without `tpl`, which is one of the words, Helm evaluates nothing but templates."""
    texts = (part.text(path) for part in chart.walk() for path in part.files if path.startswith("templates/"))
    steps = (step for text in texts for step in syntax.steps(text))
    return any(_WORDS.search(step.body) or _takes_the_root(step) for step in steps)


def _takes_the_root(step: Step) -> bool:
    """The root context holds `.Release`. A helper that is merely handed it is looked at in its turn."""
    contexts = set(_WHOLE_CONTEXT.findall(_HANDED_ON.sub("", step.body)))
    block = step.parent
    while block and not block.keyword.endswith(("with", "range")):
        block = block.parent
    return "$" in contexts or ("." in contexts and block is None)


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
