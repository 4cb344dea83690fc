"""The patch that keeps a template's certificates. None may be kept without its key and its CA, so it is all or none."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.analysis.tracing.renderer import RenderConditions
from helmidem.fixes.templates import helpers
from helmidem.fixes.templates.edits import Patch, is_editable
from helmidem.fixes.templates.guards import READ_IT_BACK, Guards, is_drawn, store_key, with_store
from helmidem.fixes.templates.homes import Home, home_of, stored_text
from helmidem.fixes.templates.spans import Span
from helmidem.templates.reads import Place
from helmidem.templates.sites import Site
from helmidem.templates.syntax import Operand

_NEVER_RENEWED = "a kept certificate is not renewed, nor changed with its hosts: delete its Secret to get a new one"
_PARTS = ("Cert", "Key")


class _Read(NamedTuple):
    """A place where a template takes the certificate or the key out of a generated pair."""

    span: Span
    store_key: str
    home: Home | None


class CertificateFamily:
    """The pairs that move in one template or helper, and the CAs there that sign them."""

    def __init__(self, site: Site, assessment: Assessment, guards: Guards) -> None:
        self._assessment = assessment
        self._guards = guards
        self._file = site.call.source.file
        beside = [
            other
            for other in assessment.renderer.sites
            if other.volatile.rule == site.volatile.rule
            if other.call.source is site.call.source and other.call.step.define == site.call.step.define
        ]
        moving = [other for other in beside if guards.moves(other)]
        signers = {word.text for other in moving for word in other.call.step.pipeline.operands()}
        self._sites = [
            other for other in beside if other in moving or signers.intersection(other.call.step.pipeline.variables)
        ]

    def guard(self) -> Patch | None:
        if not is_editable(self._file) or not all(map(self._can_be_kept, self._sites)):
            return None
        reads = [read for site in self._sites for read in self._reads_of(site)]
        # What comes from outside, such as the user's own CA, may change. Only the new Secret records what it was.
        inputs = " ".join(self._taken_from_outside())
        at_home = not inputs and all(read.home for read in reads)
        chart, edits = self._file.chart, []
        for read in reads:
            arguments = read.home.arguments if at_home and read.home else {"key": json.dumps(read.store_key)}
            arguments["new"] = read.span.text
            if inputs:
                arguments["inputs"] = f"(list {inputs})"
            edits.append(read.span.replaced_by(helpers.including(chart, "keep", arguments)))
        needs = Patch((READ_IT_BACK,), new_files=(helpers.keep_helper(chart),)) if at_home else with_store(chart)
        return needs + Patch(edits=tuple(edits), cautions=(_NEVER_RENEWED,)) if edits else None

    def _can_be_kept(self, site: Site) -> bool:
        """It is assigned once, and is only taken apart or signs within the family. Any other use gets a new pair."""
        call, pipeline = site.call, site.call.step.pipeline
        is_plain = pipeline.declares and len(pipeline.commands) == 1 and pipeline.commands[0][0] == call.operand
        if not is_plain or self._guards.owner(site) != call:
            return False
        (variable,) = pipeline.variables
        family_steps = {other.call.step for other in self._sites}
        if any(
            variable in place.step.pipeline.variables and not place.step.pipeline.declares for place in _scope(site)
        ):
            return False
        return all(word.text != variable or place.step in family_steps for place, word in _uses(site))

    def _taken_from_outside(self) -> Iterator[str]:
        """The CA or the key that a call is given, unless it is the family's own."""
        own = {variable for site in self._sites for variable in site.call.step.pipeline.variables}
        for site in self._sites:
            taken = site.function.startswith("genSignedCert") + site.function.endswith("WithKey")
            arguments = site.call.step.pipeline.commands[0]
            for argument in arguments[len(arguments) - taken :]:
                if argument.text not in own:
                    yield self._file.text[argument.start : argument.end]

    def _reads_of(self, site: Site) -> Iterator[_Read]:
        renderer = self._assessment.renderer
        marks = dict(zip(_PARTS, renderer.pins(RenderConditions())[site.index].marks, strict=True))
        for place, word in _uses(site):
            if (part := word.text.partition(".")[2]) in marks:
                span = Span(site.call._replace(step=place.step), word.start, word.end, is_command=False)
                yield _Read(span, f"{store_key(site.call)}.{part.lower()}", self._home_of(site, marks[part]))

    def _home_of(self, site: Site, mark: str) -> Home | None:
        holding = (found for found in self._guards.moves(site) if is_drawn(stored_text(found) or "", mark))
        return next(filter(None, (home_of(found, self._assessment.templates) for found in holding)), None)


def _scope(site: Site) -> list[Place]:
    """The actions that see the variable which the call is assigned to."""
    (variable,) = site.call.step.pipeline.variables
    place = Place(site.call.source, site.call.step)
    return [other for other in place.neighbours() if other.assignments(variable)[-1:] == [place]]


def _uses(site: Site) -> Iterator[tuple[Place, Operand]]:
    (variable,) = site.call.step.pipeline.variables
    for place in _scope(site):
        words = (word for word in place.step.pipeline.operands() if word.kind == "word")
        yield from ((place, word) for word in words if word.text.partition(".")[0] == variable)
