"""The investigation of a release that moves or has volatile calls: instrument it, experiment, and judge."""

import logging
import re
from collections.abc import Iterator
from typing import NamedTuple

from helmidem.analysis.experiments import Experiments
from helmidem.analysis.judging.findings import Culprit, Judge
from helmidem.analysis.notes.unreached import idle_calls_note
from helmidem.analysis.subject import Subject
from helmidem.analysis.tracing.blame import guilty
from helmidem.analysis.tracing.renderer import Renderer
from helmidem.analysis.upgrades.observations import Observations
from helmidem.errors import ProgramError
from helmidem.manifests.render import Render
from helmidem.model import Finding
from helmidem.redact import redact
from helmidem.templates.instrumented import InstrumentedChart
from helmidem.templates.sites import CallIndex, Reach, index_calls
from helmidem.wording import some_of

log = logging.getLogger(__name__)

_SHOWN_BY_THE_NET = ("draw", "revision", "mode")  # kinds of call whose effect shows although they are no site


class Investigation(NamedTuple):
    """The findings about fields that move, and the experiments behind them."""

    renderer: Renderer
    untouched: Render
    observed: Observations
    findings: tuple[Finding, ...]
    culprits: dict[str, Culprit]
    failure: str | None  # what could not be checked, because the instrumented chart did not render

    def notes(self) -> Iterator[str]:
        """What is worth knowing and fails nothing."""
        observed, instrumented = self.observed, self.renderer.instrumented
        blamed = {site for culprit in self.culprits.values() for site in culprit.sites}
        if harmless := sorted({spot.label for spot, move in observed.offline.items() if set(move.sites) - blamed}):
            yield f"renders differ in {', '.join(harmless)}, which changes nothing under the deployers judged"
        if outside := self._asked_for_outside():
            asked = redact(", ".join(outside), instrumented.templates.release)
            yield f"lookup asks for {asked}, outside the release; the verdicts hold if it finds nothing there"
        moving = guilty(observed.offline)
        if note := idle_calls_note(
            instrumented.templates, [site for site in self.renderer.sites if site not in moving]
        ):
            yield note

    def _asked_for_outside(self) -> list[str]:
        missed = {f"{asked.kind}/{asked.name or '*'}" for asked in self.observed.questions if not asked.found}
        return sorted(missed - {resource.label for resource in self.untouched.resources()}) if missed else []


class _Round(NamedTuple):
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
        """`calls` is the index for that `reach`."""
        done, failure = self._run(reach, calls), None
        if not done:
            done = next(filter(None, map(self._run, self._narrower(reach, calls))), None)
            failure = self._left_unchecked(calls, done)
        if done:
            done = self._traced_further(done)
            renderer, observed = done.renderer, done.observed
        else:
            renderer, observed = self._renderer_for(CallIndex()), self._experiments.without_instruments()
        deployers = self._experiments.deployers
        judge = Judge(renderer, observed, self._subject.render, self._experiments.seen)
        pairs = judge.findings(judge.culprits(deployers), [deployer.name for deployer in deployers])
        findings = tuple(finding for finding, _ in pairs)
        culprits = {finding.id: culprit for finding, culprit in pairs}
        return Investigation(renderer, self._subject.render, observed, findings, culprits, failure)

    def _renderer_for(self, calls: CallIndex) -> Renderer:
        subject = self._subject
        # A post-renderer may drop the comments that say which template an object came from.
        silent = [] if subject.release.post_renderer else subject.templates.silent(set(subject.render.sources()))
        renderer = Renderer(subject.helm, InstrumentedChart(subject.templates, calls, silent), subject.release)
        renderer.own_apis = self._own_apis
        return renderer

    def _run(self, reach: Reach, calls: CallIndex | None = None) -> _Round | None:
        """None if the chart does not render so instrumented."""
        renderer = self._renderer_for(calls or index_calls(self._subject.templates, reach))
        try:
            done: _Round | None = _Round(reach, renderer, self._experiments.run(renderer))
        except ProgramError as error:
            log.debug("the instrumented chart does not render: %s", redact(str(error), self._subject.release))
            done = None
            if not renderer.tripped:
                self._first_failure = self._first_failure or str(error)
        return self._run(reach._replace(every_helper=True)) if renderer.tripped and not reach.every_helper else done

    def _narrower(self, reach: Reach, calls: CallIndex) -> Iterator[Reach]:
        """Ever less to rewrite."""
        if any(site.entry.source.file.kind != "template" or site.call.in_literal for site in calls.sites):
            reach = reach._replace(templates_only=True)
            yield reach
        reach = reach._replace(left_real=reach.left_real | {"revision", "mode"})
        yield reach
        if not self._experiments.seen:  # so random results reach no output, and the clock and upgrades can be tried
            yield reach._replace(left_real=reach.left_real | {"draw"})

    def _left_unchecked(self, wanted: CallIndex, done: _Round | None) -> str | None:
        pinned = {site.call for site in done.renderer.sites} if done else set()
        left = [site for site in wanted.sites if site.call not in pinned]
        if done and all(site.volatile.kind in _SHOWN_BY_THE_NET for site in left):
            return None
        functions = some_of(sorted({site.function for site in left})) or "its upgrades"
        named = re.search(
            r"[^\s(\"]+?/((?:charts/\S+/)?templates/(?!_helmidem|!helmidem|z/z/)[^:\s]+:\d+)", self._first_failure
        )
        near = f", at {named[1]}" if named else ""
        return (
            f"the effect of {functions}: the chart stops rendering when helmidem takes over its volatile calls{near}. "
            "Please report this, with the output of -v"
        )

    def _traced_further(self, done: _Round) -> _Round:
        """Where the net caught a reader of `.Release` that is no site, each action of that template becomes one."""
        caught = [move for moves in done.observed.all_moves() for move in moves.values() if move.caught_by_net]
        sources = sorted({move.difference.resource.source for move in caught})
        found = filter(None, map(self._subject.templates.template, sources))
        if not (files := list(dict.fromkeys(file for file, _ in found))):
            return done
        by_step = done.reach._replace(steps_of=files)
        return self._run(by_step._replace(left_real=by_step.left_real - {"release"})) or self._run(by_step) or done
