"""One round of experiments on an instrumented chart: trace what moves, then play the upgrades."""

from collections.abc import Mapping
from functools import cached_property

from helmidem.analysis.net import moved_clock
from helmidem.analysis.subject import Subject
from helmidem.analysis.tracing.renderer import Renderer
from helmidem.analysis.tracing.trace import trace, trace_further, unexplained
from helmidem.analysis.upgrades.observations import Observations
from helmidem.analysis.upgrades.play import Upgrades
from helmidem.deployers import deployers_of
from helmidem.errors import ProgramError
from helmidem.manifests.compare import Difference, Spot, compare


class Experiments:
    """What is known before any site is pinned, and the experiments that go on from there."""

    def __init__(self, subject: Subject, seen: Mapping[Spot, Difference], *, disorderly: bool) -> None:
        self._subject = subject
        self._disorderly = disorderly
        self.seen = seen  # between the first renders; the net's revision and mode may be behind any of it
        self.deployers = deployers_of(subject.release)

    @cached_property
    def _seen_offline(self) -> Mapping[Spot, Difference]:
        """What differs with no upgrade. Telling that apart takes one more render."""
        subject = self._subject
        if not (subject.net.moved_revision and self.seen):
            return self.seen
        others = [subject.render_untouched(moved_clock(subject.helm)), *subject.more_renders]
        return {spot: found for other in others for spot, found in compare(subject.render, other).items()}

    def run(self, renderer: Renderer) -> Observations:
        """Raises ProgramError if the instrumented chart does not render."""
        # A call that decides a branch takes a sweep of renders, and most stand in helpers that never run.
        renderer.watched = frozenset(site for site in renderer.sites if site.decides_a_branch)
        try:
            observed = self._run(renderer)
            if not renderer.watched_ran:
                return observed
        except ProgramError:
            if not renderer.watched_ran:
                raise
        renderer.watched = frozenset()
        return self._run(renderer)

    def _run(self, renderer: Renderer) -> Observations:
        subject, seen = self._subject, self.seen
        # Where upgrades take renders of their own anyway, moving `.Release` in them is free.
        renderer.moves_release = subject.net.missed_mode or renderer.has("lookup", "mode", "revision", "release")
        upgrades = Upgrades(renderer, subject.render, subject.net)
        if not seen and upgrades.changes_nothing():
            return upgrades.play({}, self.deployers)
        moves = trace(renderer, disorderly=self._disorderly)
        heeds_upgrades = False
        if unexplained(seen, moves):
            seen = self._seen_offline
            heeds_upgrades = bool(unexplained(self.seen, moves).keys() - seen.keys())
            renderer.moves_release |= heeds_upgrades
        moves = trace_further(renderer, moves, seen, disorderly=self._disorderly)
        return upgrades.play(moves, self.deployers, look_far=heeds_upgrades)

    def without_instruments(self) -> Observations:
        """All that can be said when no instrumented chart renders."""
        offline = unexplained(self._seen_offline, {})
        upgraded = unexplained(self.seen, {}) | offline
        return Observations(offline, steady=upgraded, compared={deployer.name: upgraded for deployer in self.deployers})
