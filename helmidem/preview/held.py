"""Renders of a release in which each volatile call has a result that the caller chose."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from helmidem.chart.templates import stand_ins
from helmidem.chart.templates.instrumented import InstrumentedChart
from helmidem.chart.templates.sites import CallIndex, Site, index_calls
from helmidem.chart.templates.stand_ins import Pin
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.volatile import OFFLINE
from helmidem.checks.assess import Assessment
from helmidem.checks.cluster.objects import in_crds_folders
from helmidem.checks.render.tracing.blame import blamed_sites
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer, Trial
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.checks.render.upgrades.simulated_cluster import SimulatedCluster
from helmidem.manifests.render import Render
from helmidem.preview import certificates
from helmidem.preview.calls import is_random, random_calls
from helmidem.support.errors import HelmidemError
from helmidem.tools.helm import Helm

Seeds = Mapping[int, int]  # by the index of a random call's site. Calls with the same seed have the same results

_REWRITTEN_CALL = "include `helmidem."


class HeldRelease:
    """A release, with what its assessment found out about its volatile calls."""

    def __init__(self, helm: Helm, templates: TemplateSet, assessment: Assessment | None) -> None:
        """Without an `assessment`, the chart renders only in a cluster, if at all."""
        self.templates = templates
        self.release = templates.release
        self.untouched = assessment.render if assessment else Render("")
        investigation = assessment.investigation if assessment else None
        self.observed = investigation.observed if investigation else Observations({})
        self._helm = helm
        self._own_apis = investigation.renderer.own_apis if investigation else ()
        self._index = investigation.renderer.instrumented.call_index if investigation else index_calls(templates)
        self._sites = self._sites_to_hold()
        self.calls = random_calls(self._sites, self.observed)
        # Its upgrades have been seen to give the untouched render, on the cluster that it leaves itself.
        self.is_constant = bool(assessment) and not (self.observed.refusals or any(self.observed.all_changes()))

    def _sites_to_hold(self) -> list[Site]:
        """A call in a value, a file or a string may be text for another program, so it is held only if it ran."""
        ran = {site.index for changes in self.observed.all_changes() for site in blamed_sites(changes)}
        ran |= {question.site for question in self.observed.questions}
        return [
            site
            for site in self._index.sites
            if site.volatile.kind in (*OFFLINE, "lookup")
            and (site.index in ran or (site.entry.source.file.kind == "template" and not site.call.in_literal))
        ]

    @property
    def reads_the_cluster(self) -> bool:
        return bool(self._own_apis) or any(site.volatile.kind == "lookup" for site in self._sites)

    @cached_property
    def _renderer(self) -> Renderer:
        sites = [replace(site, index=index) for index, site in enumerate(self._sites)]
        ways_in = {site.via: self._index.ways_in[site.via] for site in sites if site.via}
        instrumented = InstrumentedChart(self.templates, CallIndex(sites, ways_in, self._index.onward))
        renderer = Renderer(self._helm, instrumented, self.release)
        renderer.moves_release, renderer.own_apis = True, self._own_apis
        return renderer

    def cluster(self) -> SimulatedCluster:
        return SimulatedCluster(self._renderer, self.untouched)

    def render(self, conditions: RenderConditions, seeds: Seeds, moment: datetime, *, again: bool = False) -> Trial:
        """Render at this moment. A call that has no seed takes its index for one. `again` reuses no earlier render."""
        pins = list(self._renderer.pins(conditions))
        for place, site in enumerate(self._sites):
            if site.volatile.kind in OFFLINE:
                pins[place] = _pin(site, seeds.get(site.index, site.index), conditions.draw, moment)
        trial = (self._renderer.run_again if again else self._renderer.run)(tuple(pins))
        if any(_REWRITTEN_CALL in document.text for document in trial.render.documents):
            raise HelmidemError("the chart both evaluates and prints a text that holds a random or time-based call")
        return trial

    def stand_in_texts(self, seeds: Seeds, draw: int) -> list[str]:
        """The texts, or the starts of them, that stand in for the random results."""
        sites = (
            site for site in self._sites if is_random(site) and site.volatile.stand_in not in certificates.STAND_INS
        )
        return [mark for site in sites for mark in _random_pin(site, seeds.get(site.index, site.index), draw).marks]

    @cached_property
    def crds_folders(self) -> Render:
        """What the crds/ folders hold, which `helm template` leaves out."""
        return Render("---\n".join(document.text for document in in_crds_folders(self.templates)))


def _pin(site: Site, seed: int, draw: int, moment: datetime) -> Pin:
    if site.volatile.kind == "clock":
        return stand_ins.clock_pin(site, moment)
    return _random_pin(site, seed, draw) if is_random(site) else stand_ins.offline_pin(site, 0)


def _random_pin(site: Site, seed: int, draw: int) -> Pin:
    if site.volatile.stand_in in certificates.STAND_INS:
        return certificates.pin_for(site.function, seed, draw)
    return stand_ins.offline_pin(replace(site, index=seed), draw)
