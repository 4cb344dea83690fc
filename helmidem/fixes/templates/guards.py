"""Patches that read a generated text back from the cluster, which keeps it under Helm and Flux."""

import json
import re
from typing import NamedTuple

from helmidem.analysis.assess import Assessment
from helmidem.analysis.judging.culprit import Culprit
from helmidem.analysis.tracing.renderer import RenderConditions
from helmidem.charts.tree import Chart
from helmidem.fixes.key_names import name_words
from helmidem.fixes.templates import helpers, spans
from helmidem.fixes.templates.edits import Patch, TemplateEdit, is_editable
from helmidem.fixes.templates.homes import Home, home_of, stored_text
from helmidem.fixes.templates.spans import Span
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import is_checksum
from helmidem.templates import reads, syntax
from helmidem.templates.sites import Mention, Site
from helmidem.templates.syntax import Step

READ_IT_BACK = "read it back with lookup, which keeps it under Helm and Flux but not under Argo CD"
_CHANGES_ONCE = "what the chart's Secrets do not hold as it is goes into a new Secret, and changes one last time"
_SALTED = ("bcrypt", "htpasswd", "ciphertext")


class Guard(NamedTuple):
    """A command that gives the kept text in place of a span, and the helpers that it needs."""

    span: Span
    command: str
    needs: Patch


class Guards:
    """Makes the guards for one assessed release."""

    def __init__(self, assessment: Assessment) -> None:
        assert assessment.investigation
        self._assessment = assessment
        self._observed = assessment.investigation.observed
        self._renderer = assessment.renderer
        self._pins = self._renderer.pins(RenderConditions())

    def for_text(self, site: Site) -> Guard | None:
        mention = self.owner(site)
        span = mention and spans.command_of(mention)
        if not (mention and span) or self._takes_values(mention, site):
            return None
        chart = mention.source.file.chart
        if site.volatile.stand_in not in _SALTED and (found := self._home_for(site, span)):
            span, home = found
            command = helpers.including(chart, "keep", {**home.arguments, "new": span.operand})
            return Guard(span, command, Patch((READ_IT_BACK,), new_files=(helpers.keep_helper(chart),)))
        arguments = {"key": json.dumps(store_key(mention)), "new": span.operand}
        if site.volatile.stand_in in _SALTED:
            if mention != site.call or span.start != mention.operand.start:
                return None
            arguments["inputs"] = f"(list{span.text.removeprefix(site.function)})"
        command = helpers.including(chart, "keep", arguments)
        # `default` would store a text that is not used, and that would move for those who set their own.
        if lazy := spans.lazy_default(span):
            span, given = lazy
            command = f"or {given} ({command})"
        return Guard(span, command, with_store(chart))

    def once_a_render(self, site: Site) -> list[Patch]:
        """For a text that is read back already, and that a checksum draws a second time on the install."""
        mention = self.owner(site)
        if not (mention and (span := spans.command_of(mention))) or helpers.is_called_in(mention):
            return []
        chart = mention.source.file.chart
        command = helpers.including(chart, "once", {"key": json.dumps(store_key(mention)), "new": span.operand})
        advice = "draw it once a render, so that the install's checksum is that of its Secret"
        patch = Patch((advice,), (span.replaced_by(command),), (helpers.once_helper(chart),))
        if quoting := spans.quoting_of_base64(mention):
            return [patch, patch + Patch(("and write it without quotes, as it is when it is read back",), (quoting,))]
        return [patch]

    def unless_it_is_read_back(self, culprit: Culprit) -> Patch | None:
        """A chart that demands its passwords on an upgrade need do so only where it cannot read its Secret."""
        refusing = culprit.located and culprit.located.entry
        if not (refusing and is_editable(refusing.source.file) and spans.printed_by(refusing)):
            return None
        templates, step, file = self._assessment.templates, refusing.step, refusing.source.file
        stored = [move.difference for move in self._observed.offline.values() if stored_text(move.difference)]
        homes = [home for difference in stored if (home := home_of(difference, templates))]
        home = next((home for home in homes if home.name.file.chart is file.chart), None)
        if not home:
            return None
        namespace = home.arguments.get("namespace", "$.Release.Namespace")
        opening = "{{-" if file.text.startswith("{{-", step.start) else "{{"
        closing = "-}}" if file.text.endswith("-}}", 0, step.end) else "}}"
        test = f'{opening} if not (lookup "v1" "Secret" {namespace} {home.name.expression}) }}}}'
        edit = TemplateEdit(
            file.shown, step.start, step.end, f"{test}{file.text[step.start : step.end]}{{{{ end {closing}"
        )
        return Patch(("refuse the upgrade only where lookup cannot read the Secret back",), (edit,))

    def moves(self, site: Site) -> list[Difference]:
        return [move.difference for move in self._observed.offline.values() if site in move.sites]

    def owner(self, site: Site) -> Mention | None:
        """The place that stands for this one text: the call or, in a helper that serves several, the include."""
        routes = reads.routes(site, self._renderer.instrumented.call_index)
        tests = (test for route in routes for place in route.outwards() for test, _ in place.step.conditions())
        if site.call.in_literal or any(test.keyword == "range" for test in tests):
            return None
        owner = site.call if not site.via or self._serves_one_text(site) else site.via
        return owner if is_editable(owner.source.file) else None

    def _serves_one_text(self, site: Site) -> bool:
        """Such a helper is given only the root context, and is used once or prints a value in the call's place."""
        ways = [other for other in self._renderer.sites if other.call == site.call and other.via]
        routes = [route for way in ways for route in reads.routes(way, self._renderer.instrumented.call_index)]
        frames = [place.frame for route in routes for place in route.outwards() if place.frame]
        given = {word.text for frame in frames for word in frame.argument.operands()}
        if site.call.source.file.chart.is_library or not given <= {".", "$"}:
            return False
        if any(_prints_a_value(place.step, site.call) for place in routes[0].neighbours()):
            return True
        return len([route for route in routes if not any("sum" in place.step.body for place in route.outwards())]) == 1

    def _takes_values(self, mention: Mention, site: Site) -> bool:
        """Keeping an include's result would also keep a value that the user changes later."""
        if mention == site.call:
            return False
        names = self._renderer.instrumented.call_index.ways_in[mention]
        found = filter(None, map(self._assessment.templates.helper, names))
        bodies = [step.body for helper in found for step in helper.steps]
        argument = next(given for name, given in syntax.included(mention.step) if name == mention.operand)
        return any("Values" in body for body in bodies) or any(word.text not in ".$" for word in argument.operands())

    def _home_for(self, site: Site, span: Span) -> tuple[Span, Home] | None:
        """A key that holds the span's result as it is or, failing that, the result of the span's whole action."""
        marks = self._pins[site.index].marks
        for difference in self.moves(site):
            text = stored_text(difference)
            home = home_of(difference, self._assessment.templates) if text else None
            if not (text and home):
                continue
            if any(is_drawn(text, mark) for mark in marks):
                return span, home
            encoded = difference.spot.pointer.startswith("/data/")
            if home.name.file is span.mention.source.file and (
                whole := spans.whole_field(span.mention, encoded=encoded)
            ):
                return whole, home
        return None


def is_read_back(culprit: Culprit, assessment: Assessment) -> bool:
    """All that an upgrade changes of it is a checksum, and only the first does."""
    assert assessment.investigation
    observed, sites = assessment.investigation.observed, set(culprit.sites)
    if any(sites.intersection(move.sites) for move in observed.steady.values()):
        return False
    own = (move.difference for move in observed.first.values() if sites.intersection(move.sites))
    return all(difference.spot.change == "text" or is_checksum(difference) for difference in own)


def _prints_a_value(step: Step, call: Mention) -> bool:
    """Among the call's own arguments, a value only shapes what is drawn."""
    if step.keyword or step.pipeline.variables:
        return False
    own = range(call.operand.start, call.arguments_end or call.operand.end)
    return any(".Values" in word.text and word.start not in own for word in step.pipeline.operands())


def with_store(chart: Chart) -> Patch:
    return Patch((READ_IT_BACK,), (), (helpers.keep_helper(chart), helpers.store(chart)), (), (_CHANGES_ONCE,))


def is_drawn(text: str, mark: str) -> bool:
    """The text is the stand-in's and nothing more. A long one repeats its mark."""
    text = text.strip()
    return bool(text) and (text == mark.strip() or ("\n" not in mark and (mark * len(text)).startswith(text)))


def store_key(mention: Mention) -> str:
    """From its file or helper, its line and its column, so that no two are alike."""
    source = mention.source
    line, column = source.position(mention.operand.start)
    place = mention.step.define or re.sub(r"^templates/|\.\w+$", "", source.file.path or "")
    return "-".join([*name_words(place), str(line), str(column)])
