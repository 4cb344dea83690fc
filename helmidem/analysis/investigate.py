"""The experiments on a release that moves or has volatile calls: trace, play upgrades, judge."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from helmidem.analysis.judging.findings import Culprit, Judge
from helmidem.analysis.notes.unreached import unreached_note
from helmidem.analysis.tracing.blame import guilty
from helmidem.analysis.tracing.renderer import Renderer
from helmidem.analysis.tracing.trace import trace, unexplained
from helmidem.analysis.upgrades.play import Observations, Upgrades
from helmidem.deployers import DEPLOYERS, Deployer
from helmidem.errors import ProgramError
from helmidem.helm.program import Helm
from helmidem.manifests.compare import Difference, Spot
from helmidem.manifests.render import Render
from helmidem.model import Finding
from helmidem.redact import redact
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.sites import CallIndex, index_calls
from helmidem.templates.template_set import TemplateSet


class Investigation(NamedTuple):
    renderer: Renderer
    untouched: Render
    observed: Observations
    findings: tuple[Finding, ...]
    culprits: dict[str, Culprit]
    failure: str | None  # why the copy did not render; then only untouched renders were compared

    def notes(self) -> Iterator[str]:
        """What is worth knowing and fails nothing."""
        observed, release = self.observed, self.renderer.instrumented.templates.release
        if self.failure:
            yield (
                "only two renders were compared: causes were not traced and upgrades not played, because the chart "
                f"does not render with its volatile calls pinned: {redact(self.failure, release)}"
            )
        blamed = {site for culprit in self.culprits.values() for site in culprit.sites}
        if harmless := sorted({spot.label for spot, move in observed.offline.items() if set(move.sites) - blamed}):
            yield f"renders differ in {', '.join(harmless)}, which changes nothing under the deployers judged"
        if outside := self._asked_for_outside():
            asked = redact(", ".join(outside), release)
            yield f"lookup asks for {asked}, outside the release; the verdicts hold if it finds nothing there"
        moving = guilty(observed.offline)
        if note := unreached_note(
            self.renderer.instrumented, [site for site in self.renderer.sites if site not in moving]
        ):
            yield note

    def _asked_for_outside(self) -> list[str]:
        missed = {f"{each.kind}/{each.name or '*'}" for each in self.observed.questions if not each.found}
        return sorted(missed - {each.label for each in self.untouched.resources()}) if missed else []


def investigate(
    helm: Helm,
    templates: TemplateSet,
    found: CallIndex,
    untouched: Render,
    seen: dict[Spot, Difference],
    *,
    disorderly: bool,
) -> Investigation:
    """`seen` is what differed between untouched renders."""
    deployers = [each for name, each in DEPLOYERS.items() if name in (templates.release.deployers or DEPLOYERS)]
    failure = None
    for rewritten in chain(_less_and_less(templates, found, agreed=not seen), [nothing := CallIndex()]):
        renderer = Renderer(helm, InstrumentedChart(templates, rewritten), templates.release)
        try:
            observed = _experiment(renderer, untouched, seen, deployers, disorderly)
            break
        except ProgramError as error:
            failure = failure or str(error)
    judge = Judge(renderer, observed, untouched, seen)
    pairs = judge.findings(judge.culprits(deployers), [deployer.name for deployer in deployers])
    findings, culprits = tuple(finding for finding, _ in pairs), {finding.id: culprit for finding, culprit in pairs}
    return Investigation(renderer, untouched, observed, findings, culprits, failure if rewritten is nothing else None)


def _less_and_less(templates: TemplateSet, everything: CallIndex, *, agreed: bool) -> Iterator[CallIndex]:
    """What to rewrite, for as long as the copy does not render."""
    yield everything
    if any(site.entry.source.file.kind != "template" for site in everything.sites):
        yield index_calls(templates, templates_only=True)
    if agreed:  # so random results reach no output, and the clock and upgrades can still be tried
        yield index_calls(templates, templates_only=True, left_real="draw")


def _experiment(
    renderer: Renderer, untouched: Render, seen: dict[Spot, Difference], deployers: list[Deployer], disorderly: bool
) -> Observations:
    if not renderer.sites:
        moves = unexplained(seen, {})
        return Observations(moves, steady=moves, compared={deployer.name: moves for deployer in deployers})
    upgrades = Upgrades(renderer, untouched)
    if not seen and upgrades.changes_nothing():
        return upgrades.play({}, deployers)
    return upgrades.play(trace(renderer, seen, disorderly=disorderly), deployers)
