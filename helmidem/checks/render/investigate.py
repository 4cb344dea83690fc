"""The investigation of a release that moves or has volatile calls: instrument it, experiment, and judge."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from helmidem.chart.templates.branches.reader import index_with_decisions
from helmidem.chart.templates.instrumented import InstrumentedChart
from helmidem.chart.templates.sites import CallIndex, Reach
from helmidem.checks.render.branches.forcing import unforced
from helmidem.checks.render.experiments import Experiments
from helmidem.checks.render.idle_calls import idle_calls_note
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.judging.findings import FindingBuilder
from helmidem.checks.render.tracing.blame import blamed_sites
from helmidem.checks.render.tracing.renderer import Renderer
from helmidem.checks.render.upgrades.observations import Observations
from helmidem.checks.subject import Subject
from helmidem.manifests.render import Render
from helmidem.model.findings import Finding
from helmidem.model.gap import Gap
from helmidem.support.errors import ProgramError
from helmidem.support.redact import redact

log = logging.getLogger(__name__)


class Investigation(NamedTuple):
    """The findings about fields that move, and the experiments behind them."""

    renderer: Renderer
    untouched: Render
    observed: Observations
    findings: tuple[Finding, ...]
    culprits: dict[str, Culprit]
    failure: Gap | None  # what could not be checked, because the instrumented chart did not render

    @property
    def unchecked(self) -> list[Gap]:
        return [*filter(None, [self.failure]), *self.observed.unchecked]

    def notes(self) -> Iterator[str]:
        """What is worth knowing and fails nothing."""
        observed, instrumented = self.observed, self.renderer.instrumented
        blamed = {site for culprit in self.culprits.values() for site in culprit.sites}
        if harmless := sorted({spot.label for spot, change in observed.offline.items() if set(change.sites) - blamed}):
            yield f"renders differ in {', '.join(harmless)}, which changes nothing under the deployers judged"
        if outside := self._asked_for_outside():
            asked = redact(", ".join(outside), instrumented.templates.release)
            yield f"lookup asks for {asked}, outside the release; the verdicts hold if it finds nothing there"
        moving = blamed_sites(observed.offline)
        if note := idle_calls_note(
            instrumented.templates, [site for site in self.renderer.sites if site not in moving]
        ):
            yield note

    def _asked_for_outside(self) -> list[str]:
        missed = {f"{asked.kind}/{asked.name or '*'}" for asked in self.observed.questions if not asked.found}
        return sorted(missed - {resource.label for resource in self.untouched.resources()}) if missed else []


class _Attempt(NamedTuple):
    """The experiments on one instrumented chart."""

    reach: Reach
    renderer: Renderer
    observed: Observations


class Investigator:
    """Finds the instrumented chart that renders and leaves least unexplained."""

    def __init__(self, subject: Subject, experiments: Experiments, own_apis: tuple[str, ...]) -> None:
        self._subject = subject
        self._experiments = experiments
        self._own_apis = own_apis
        self._first_failure = ""

    def investigate(self, reach: Reach, calls: CallIndex) -> Investigation:
        """Run the experiments and make findings of them. `calls` is the index for that `reach`."""
        done, failure = self._run(reach, calls), None
        if not done:
            done = self._run(reach, replace(calls, decisions={})) if calls.decisions else None
            if not (done or self._experiments.seen):  # random results reach no output, so the rest can still be tried
                done = self._run(reach._replace(left_real=reach.left_real | {"draw"}))
            failure = self._left_unchecked(calls, done)
        if done:
            done = self._traced_further(done)
            renderer, observed = done.renderer, done.observed
            tried = renderer.instrumented.call_index.decisions
            observed.unchecked += tuple(unforced(decision for decision in calls.decisions if decision not in tried))
        else:
            renderer, observed = self._renderer_for(CallIndex()), self._experiments.without_instruments()
        deployers = self._experiments.deployers
        builder = FindingBuilder(renderer, observed, self._subject.render, self._experiments.seen)
        pairs = builder.findings(deployers)
        findings = tuple(finding for finding, _ in pairs)
        culprits = {finding.id: culprit for finding, culprit in pairs}
        return Investigation(renderer, self._subject.render, observed, findings, culprits, failure)

    def _renderer_for(self, calls: CallIndex) -> Renderer:
        subject = self._subject
        renderer = Renderer(subject.helm, InstrumentedChart(subject.templates, calls), subject.release)
        renderer.own_apis = self._own_apis
        return renderer

    def _run(self, reach: Reach, calls: CallIndex | None = None) -> _Attempt | None:
        """Run the experiments with these calls as sites. None if the chart does not render so instrumented."""
        renderer = self._renderer_for(calls or index_with_decisions(self._subject.templates, reach))
        try:
            done: _Attempt | None = _Attempt(reach, renderer, self._experiments.run(renderer))
        except ProgramError as error:
            log.debug("helmidem's copy of the chart does not render: %s", redact(str(error), self._subject.release))
            done = None
            if not renderer.tripped:
                self._first_failure = self._first_failure or str(error)
        return self._run(reach._replace(every_helper=True)) if renderer.tripped and not reach.every_helper else done

    def _left_unchecked(self, wanted: CallIndex, done: _Attempt | None) -> Gap | None:
        pinned = {site.call for site in done.renderer.sites} if done else set()
        left = [site for site in wanted.sites if site.call not in pinned]
        if done and all(site.volatile.kind == "draw" for site in left):
            return None
        functions = tuple(sorted({site.function for site in left}))
        named = re.search(
            r"[^\s(\"]+?/((?:charts/\S+/)?templates/(?!_helmidem|!helmidem|z/z/)[^:\s]+:\d+)", self._first_failure
        )
        near = f", at {named[1]}" if named else ""
        return Gap("untraced-calls", functions, near)

    def _traced_further(self, done: _Attempt) -> _Attempt:
        """Where something that is no site reads `.Release`, try again with each action of its template as a site."""
        caught = [
            change for changes in done.observed.all_changes() for change in changes.values() if change.has_unknown_cause
        ]
        sources = sorted({change.difference.resource.source for change in caught})
        found = filter(None, map(self._subject.templates.template, sources))
        if not (files := list(dict.fromkeys(file for file, _ in found))):
            return done
        by_step = done.reach._replace(steps_of=files)
        return self._run(by_step._replace(left_real=by_step.left_real - {"release"})) or self._run(by_step) or done
