"""Experiments on the instrumented chart: pin every site, render, and remember the result."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from helmidem.errors import ProgramError
from helmidem.helm.program import Helm
from helmidem.manifests.render import Render
from helmidem.model import Release
from helmidem.templates import lookups, stand_ins
from helmidem.templates.dormant import WOKE
from helmidem.templates.first_template import moving_release
from helmidem.templates.instrumented import TRIPPED, InstrumentedChart
from helmidem.templates.sites import Site
from helmidem.templates.stand_ins import Pin
from helmidem.templates.volatile import OFFLINE, Kind
from helmidem.threads import parallel_map

Pins = tuple[Pin, ...]  # one for each site, then one for the whole chart

_WATCHED_RAN = "helmidem: a watched call ran"
_WATCH = Pin(f"{{{{ fail `{_WATCHED_RAN}` }}}}")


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
    questions: tuple[lookups.Question, ...] = ()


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
        # Sites that fail if they run. While none does, no result of theirs needs trying.
        self.watched: frozenset[Site] = frozenset()
        self.watched_ran = False
        self._trials: dict[Pins, Trial] = {}

    def has(self, *kinds: Kind) -> bool:
        return any(site.volatile.kind in kinds for site in self.sites)

    def pins(self, conditions: RenderConditions) -> Pins:
        """Conditions that differ only in what the chart never asks about give equal pins, and so share one render."""
        is_moved = self.moves_release and conditions.upgrade
        whole_chart = moving_release(revision=conditions.revision, upgrade=True) if is_moved else ""
        return (*(self._pin(site, conditions) for site in self.sites), Pin(whole_chart, api_versions=conditions.apis))

    def _pin(self, site: Site, conditions: RenderConditions) -> Pin:
        kind = site.volatile.kind
        if site in self.watched:
            return _WATCH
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
            self._trials[pins] = self.run_again(pins)
        return self._trials[pins]

    def remember(self, pins: Pins, render: Render) -> None:
        """An experiment that was made elsewhere."""
        self._trials.setdefault(pins, Trial(render))

    def run_again(self, pins: Pins) -> Trial:
        try:
            output, questions = lookups.take_record(self.output(pins))
        except ProgramError as error:
            self.tripped |= TRIPPED in str(error)
            self.watched_ran |= _WATCHED_RAN in str(error)
            return Trial(Render(""), str(error))
        return Trial(Render(self.release.post_rendered(output)), None, tuple(questions))

    def output(self, pins: Pins, *, first: str = "", env: Mapping[str, str] | None = None) -> str:
        """What Helm prints. Raises ProgramError."""
        served = [name for pin in pins for name in pin.api_versions]
        release = replace(self.release, api_versions=(*self.release.api_versions, *served))
        try:
            return self.helm.template(release, self.instrumented.archive(pins, first=first), env=env)
        except ProgramError as error:
            if WOKE not in str(error):
                raise
        self.instrumented.is_whole = True
        # Not counted, or the searches' budgets would hang on which thread came first.
        return self.helm.metered().template(release, self.instrumented.archive(pins, first=first), env=env)

    def run_all(self, experiments: Iterable[Pins]) -> list[Trial]:
        listed = list(experiments)
        parallel_map(self.run, [pins for pins in dict.fromkeys(listed) if pins not in self._trials])
        return [self._trials[pins] for pins in listed]
