"""One round of experiments on an instrumented chart: trace what moves, then play the upgrades."""

from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from helmidem.chart.templates.volatile import Kind
from helmidem.checks.deployers import deployers_of
from helmidem.checks.render.branches.forcing import Forcing
from helmidem.checks.render.tracing.blame import Spots
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer
from helmidem.checks.render.tracing.trace import trace, trace_further, unexplained
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.checks.render.upgrades.play import LATE_REVISION, Upgrades
from helmidem.checks.shifted_render import FAR_REVISION, moved_clock
from helmidem.checks.subject import Subject
from helmidem.manifests.compare import Difference, Spot, compare
from helmidem.model.gap import Gap

_OF_UPGRADES: tuple[Kind, ...] = ("lookup", "mode", "revision", "release")


class Experiments:
    """What is known before any site is pinned, and the experiments that go on from there."""

    def __init__(self, subject: Subject, seen: Mapping[Spot, Difference], *, disorderly: bool) -> None:
        self._subject = subject
        self._disorderly = disorderly
        self.seen = seen  # between the first renders; the shifted revision and mode may be behind any of it
        self.deployers = deployers_of(subject.release)

    @cached_property
    def _seen_offline(self) -> Mapping[Spot, Difference]:
        """What differs with no upgrade. Telling that apart takes one more render."""
        subject = self._subject
        if not (subject.shifted.moved_revision and self.seen):
            return self.seen
        others = [subject.render_untouched(moved_clock(subject.helm)), *subject.more_renders]
        return {spot: found for other in others for spot, found in compare(subject.render, other).items()}

    def run(self, renderer: Renderer) -> Observations:
        """Trace what changes and play the upgrades. Raises ProgramError if the instrumented chart does not render."""
        # Where upgrades take renders of their own anyway, moving `.Release` in them is free.
        renderer.moves_release = self._subject.shifted.missed_mode or renderer.has(*_OF_UPGRADES)
        return self._run_forced(renderer) if renderer.instrumented.call_index.decisions else self._run(renderer)

    def _run_forced(self, renderer: Renderer) -> Observations:
        """Force the decisions in each kind of render that a deployer makes, and then run the experiments."""
        forcing, upgrade = Forcing(renderer), Upgrades(renderer, self._subject.render).conditions
        forcing.force(RenderConditions(0), RenderConditions(1))
        if renderer.has(*_OF_UPGRADES, "capabilities") or renderer.moves_release:
            forcing.force(upgrade(0, 3), upgrade(1, 3))
        if renderer.has("lookup") and renderer.has("mode", "revision", "release"):
            forcing.force(upgrade(0, 3, with_lookup=False), upgrade(1, 3, with_lookup=False))
        look_far = False
        if renderer.has("revision"):
            look_far = forcing.force(upgrade(1, 3), upgrade(1, FAR_REVISION))
            forcing.force(upgrade(0, LATE_REVISION - 1), upgrade(1, LATE_REVISION))
        observed = self._run(renderer, look_far=look_far)
        return replace(observed, unchecked=(*observed.unchecked, *forcing.gaps()))

    def _run(self, renderer: Renderer, *, look_far: bool = False) -> Observations:
        seen, upgrades = self.seen, Upgrades(renderer, self._subject.render)
        if not seen and upgrades.changes_nothing():
            return upgrades.play({}, self.deployers)
        changes = trace(renderer, disorderly=self._disorderly)
        heeds_upgrades = False
        if unexplained(seen, changes):
            seen = self._seen_offline
            heeds_upgrades = bool(unexplained(self.seen, changes).keys() - seen.keys())
            renderer.moves_release |= heeds_upgrades
        changes = trace_further(renderer, changes, seen, disorderly=self._disorderly)
        observed = upgrades.play(changes, self.deployers, look_far=look_far or heeds_upgrades)
        return replace(observed, unchecked=self._not_repeated(renderer, observed)) if heeds_upgrades else observed

    def _not_repeated(self, renderer: Renderer, observed: Observations) -> tuple[Gap, ...]:
        """A gap for what differed in the shifted render, and neither in an upgrade nor with the same shift again."""
        left: Mapping[Spot, object] = unexplained(self.seen, dict(ChainMap(*observed.all_changes())))
        if left:
            shifts = RenderConditions(), RenderConditions(upgrade=True, revision=FAR_REVISION)
            base, shifted = renderer.run_all(map(renderer.pins, shifts))
            repeated = compare(base.render, shifted.render) if not shifted.failure else {}
            left = {spot: found for spot, found in left.items() if not Spots(repeated).covering(spot)}
        if not left or observed.refusals:
            return ()
        return (Gap("unrepeated-difference", tuple(sorted({spot.label for spot in left}))),)

    def without_instruments(self) -> Observations:
        """All that can be said when no instrumented chart renders."""
        offline = unexplained(self._seen_offline, {})
        upgraded = unexplained(self.seen, {}) | offline
        return Observations(offline, steady=upgraded, compared={deployer.name: upgraded for deployer in self.deployers})
