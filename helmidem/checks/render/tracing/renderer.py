"""Experiments on the instrumented chart: pin every site, render, and remember the result."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from helmidem.chart.pack import helm_template
from helmidem.chart.templates import lookups, stand_ins
from helmidem.chart.templates.branches import decisions
from helmidem.chart.templates.first_template import moving_release
from helmidem.chart.templates.instrumented import TRIPPED, InstrumentedChart
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.stand_ins import Pin
from helmidem.chart.templates.volatile import OFFLINE, Kind
from helmidem.manifests.render import Render
from helmidem.model.release import Release
from helmidem.support.errors import ProgramError
from helmidem.support.threads import parallel_map
from helmidem.tools.helm import Helm

Pins = tuple[Pin, ...]  # one for each site, then one for the whole chart


class RenderConditions(NamedTuple):
    """The circumstances of one render."""

    draw: int = 0
    upgrade: bool = False
    revision: int = 1
    cluster: str | None = None  # what `lookup` sees, from `lookups.answers`
    apis: tuple[str, ...] = ()  # of the release's own CRDs, those that the cluster serves


class Trial(NamedTuple):
    """The result of one experiment."""

    render: Render
    failure: str | None = None  # Helm's reason, not yet redacted
    record: tuple[str, ...] = ()

    @property
    def questions(self) -> tuple[lookups.Question, ...]:
        return lookups.questions_in(self.record)


class Renderer:
    """Renders one instrumented chart with one set of values, under any pins."""

    def __init__(self, helm: Helm, instrumented: InstrumentedChart, release: Release) -> None:
        self.helm = helm
        self.instrumented = instrumented
        self.sites = instrumented.call_index.sites
        self.release = instrumented.values_of(release)
        # For the sites whose draws 0 and 1 happen to give the same output: the draw that takes the place of 1.
        self.other_draw: dict[Site, int] = {}
        # Whether an upgrade also moves `.Release` itself, for the readers of it that are no site.
        self.moves_release = False
        self.own_apis: tuple[str, ...] = ()
        self.tripped = False  # a call ran that is no site, so no experiment can be trusted
        self.forced: dict[str, int] = {}  # the evaluations that go another way, and which
        self._trials: dict[Pins, Trial] = {}

    def has(self, *kinds: Kind) -> bool:
        return any(site.volatile.kind in kinds for site in self.sites)

    def pins(self, conditions: RenderConditions) -> Pins:
        """What each site answers under these conditions.

        Conditions that differ only in what the chart never asks about give equal pins, and so share one render.
        """
        is_moved = self.moves_release and conditions.upgrade
        whole_chart = moving_release(revision=conditions.revision, upgrade=True) if is_moved else ""
        helpers = decisions.helpers(self.instrumented.call_index.decisions, self.forced)
        last = Pin(whole_chart, shared=helpers, api_versions=conditions.apis)
        return (*(self._pin(site, conditions) for site in self.sites), last)

    def _pin(self, site: Site, conditions: RenderConditions) -> Pin:
        kind = site.volatile.kind
        if kind in OFFLINE:
            draw = self.other_draw.get(site, 1) if conditions.draw == 1 else conditions.draw
            return stand_ins.offline_pin(site, draw)
        if kind == "lookup":
            return lookups.lookup_pin(site, conditions.cluster) if conditions.cluster else lookups.NO_CLUSTER
        if kind == "capabilities":
            return stand_ins.capabilities_pin(self.own_apis, conditions.apis)
        return stand_ins.release_pin(site, upgrade=conditions.upgrade, revision=conditions.revision)

    def run(self, pins: Pins) -> Trial:
        if pins not in self._trials:
            self._trials[pins] = self._trial(pins, self._kept_output)
        return self._trials[pins]

    def remember(self, pins: Pins, trial: Trial) -> None:
        """Take a render that was made in another way as the result of these pins, unless it failed."""
        if not trial.failure:
            self._trials.setdefault(pins, trial)

    def run_again(self, pins: Pins) -> Trial:
        return self._trial(pins, self.output)

    def _kept_output(self, pins: Pins) -> str:
        """A search renders the same values for its quick look, its proof and its judge. One run serves them all."""
        if (outputs := self.helm.pinned_outputs) is None:
            return self.output(pins)
        key = pins, self.release.values, tuple(self.instrumented.pinned(pins).all_files().items())
        if key not in outputs:
            outputs[key] = self.output(pins)
        return outputs[key]

    def _trial(self, pins: Pins, output_with: Callable[[Pins], str]) -> Trial:
        try:
            output, record = lookups.take_record(output_with(pins))
        except ProgramError as error:
            self.tripped |= TRIPPED in str(error)
            return Trial(Render(""), str(error))
        return Trial(Render(self.release.post_rendered(output)), None, record)

    def output(self, pins: Pins) -> str:
        """What Helm prints with these pins. Raises ProgramError."""
        served = [name for pin in pins for name in pin.api_versions]
        release = replace(self.release, api_versions=(*self.release.api_versions, *served))
        return helm_template(self.helm, self.instrumented.pinned(pins), release)

    def run_all(self, experiments: Iterable[Pins]) -> list[Trial]:
        listed = list(experiments)
        parallel_map(self.run, [pins for pins in dict.fromkeys(listed) if pins not in self._trials])
        return [self._trials[pins] for pins in listed]
