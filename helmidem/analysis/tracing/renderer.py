"""Experiments on the copy of a chart: set every stand-in, render, and remember the result."""

from collections.abc import Iterable
from typing import NamedTuple

from helmidem.errors import ProgramError
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Release
from helmidem.templates import lookups, stand_ins
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.sites import Site
from helmidem.templates.stand_ins import Pin
from helmidem.templates.volatile import OFFLINE, Kind
from helmidem.threads import parallel_map

Pins = tuple[Pin, ...]  # one for each site


class RenderConditions(NamedTuple):
    """The circumstances of one render."""

    draw: int = 0
    upgrade: bool = False
    revision: int = 1
    cluster: str | None = None  # what `lookup` sees, from `lookups.answers`


class Trial(NamedTuple):
    render: Render
    failure: str | None = None  # Helm's reason, not yet redacted
    questions: tuple[lookups.Question, ...] = ()


class Renderer:
    def __init__(self, helm: Helm, instrumented: InstrumentedChart, release: Release) -> None:
        self.helm = helm
        self.instrumented = instrumented
        self.sites = instrumented.call_index.sites
        self.release = instrumented.values_of(release)
        # For the sites whose draws 0 and 1 happen to give the same output: the draw that takes the place of 1.
        self.other_draw: dict[Site, int] = {}
        self._trials: dict[Pins, Trial] = {}

    def has(self, *kinds: Kind) -> bool:
        return any(site.volatile.kind in kinds for site in self.sites)

    def pins(self, conditions: RenderConditions) -> Pins:
        """Scenes that differ only in what the chart never asks about give equal pins, and so share one render."""
        return tuple(self._pin(site, conditions) for site in self.sites)

    def _pin(self, site: Site, conditions: RenderConditions) -> Pin:
        if site.volatile.kind in OFFLINE:
            return stand_ins.offline_pin(
                site, self.other_draw.get(site, 1) if conditions.draw == 1 else conditions.draw
            )
        if site.volatile.kind == "lookup":
            return lookups.lookup_pin(site, conditions.cluster) if conditions.cluster else lookups.NO_CLUSTER
        return stand_ins.release_pin(site, upgrade=conditions.upgrade, revision=conditions.revision)

    def run(self, pins: Pins) -> Trial:
        if pins not in self._trials:
            self._trials[pins] = self.run_again(pins)
        return self._trials[pins]

    def run_again(self, pins: Pins) -> Trial:
        try:
            output, questions = lookups.take_record(self.helm.template(self.release, self.instrumented.archive(pins)))
        except ProgramError as error:
            return Trial(Render(""), str(error))
        return Trial(Render(self.release.post_rendered(output)), None, tuple(questions))

    def run_all(self, experiments: Iterable[Pins]) -> list[Trial]:
        listed = list(experiments)
        parallel_map(self.run, [pins for pins in dict.fromkeys(listed) if pins not in self._trials])
        return [self._trials[pins] for pins in listed]
