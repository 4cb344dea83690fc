"""Patches that read a generated text back from the cluster, which keeps it under Helm and Flux."""

import json
import re
from dataclasses import replace
from typing import NamedTuple

from helmidem.chart.templates import syntax, value_flow
from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.sites import Site
from helmidem.chart.templates.syntax import Pipeline, Step
from helmidem.chart.tree import Chart
from helmidem.checks.assess import Assessment
from helmidem.checks.render.judging.culprit import Culprit
from helmidem.checks.render.tracing.renderer import RenderConditions
from helmidem.fixes.key_names import name_words
from helmidem.fixes.templates import added_templates, expressions, habits
from helmidem.fixes.templates.chart_patch import (
    ChartPatch,
    TemplateEdit,
    block_at,
    inserting,
    is_editable,
    is_within,
    replacing,
    with_plain_dot,
)
from helmidem.fixes.templates.expressions import Expression, bracketed
from helmidem.fixes.templates.secret_location import SecretLocation, location_of, stored_text
from helmidem.fixes.templates.stamps import only_restarts, stamp_of
from helmidem.manifests.compare import Difference
from helmidem.manifests.describe import is_checksum

READ_IT_BACK = "read it back with lookup, which keeps it under Helm and Flux but not under Argo CD"
_CHANGES_ONCE = "what the chart's Secrets do not hold as it is goes into a new Secret, and changes one last time"
_SALTED = ("bcrypt", "htpasswd", "ciphertext")


class KeptText(NamedTuple):
    """What gives the kept text in place of an expression: the first of some commands whose result is not empty."""

    expression: Expression
    commands: tuple[str, ...]
    needs: ChartPatch

    def after(self, command: str) -> "KeptText":
        """The same, with a command that comes first, such as a value of the user's."""
        return self._replace(commands=(command, *self.commands))

    @property
    def patch(self) -> ChartPatch:
        first, *others = self.commands
        command = " | default ".join([first, *map(bracketed, others)])
        if others and self.needs.uses_the_store:  # `default` would run the helper, and store a text that nobody uses
            command = " ".join(["or", *map(bracketed, self.commands)])
        return self.needs + ChartPatch(edits=(self.expression.replaced_by(command),))


class TextKeeper:
    """Makes the patches that keep a text, for one assessed release."""

    def __init__(self, assessment: Assessment) -> None:
        self._assessment = assessment

    def for_text(self, site: Site) -> list[KeptText]:
        """List the ways to keep the call's result. A value before the call stays before it."""
        ways = []
        for kept in self._in_place_of_the_call(site):
            if lazy := expressions.lazy_default(kept.expression):
                whole, given = lazy
                kept = kept._replace(expression=whole).after(given)
            ways.append(kept)
        return ways

    def _in_place_of_the_call(self, site: Site) -> list[KeptText]:
        """Keep the text in the Secret that holds it or, failing that, in the added one."""
        mention = self.owner(site)
        expression = mention and expressions.command_of(mention)
        if not (mention and expression):
            return []
        if self._takes_values(mention, site):
            return self._through_an_argument(site, mention)
        if site.volatile.stand_in not in _SALTED and (found := self._location_for(site, expression)):
            expression, location = found
            return [self._in_its_secret(site, expression, location, expression)]
        arguments = {"key": json.dumps(store_key(mention)), "new": expression.operand}
        if site.volatile.stand_in in _SALTED:
            if mention != site.call or expression.start != mention.operand.start:
                return []
            arguments["inputs"] = f"(list{expression.text.removeprefix(site.function)})"
        chart = mention.source.file.chart
        return [KeptText(expression, (added_templates.including(chart, "keep", arguments),), with_store(chart))]

    def _in_its_secret(self, site: Site, place: Expression, location: SecretLocation, new: Expression) -> KeptText:
        """A plain `lookup` will do, unless the call runs twice: then a helper gives both runs one text."""
        stored, edits = _reading(location, place)
        needs = ChartPatch((READ_IT_BACK,), edits, reads_back=True)
        ways_in = [other for other in self._assessment.renderer.sites if other.call == site.call]
        is_shared = place.mention == site.call and len(ways_in) > 1
        if is_shared or feeds_a_checksum(site, self._assessment):
            helper = added_templates.once_helper(place.mention.source.file.chart)
            return KeptText(place, (stored, _once(place.mention, new)), replace(needs, added=(helper,)))
        return KeptText(place, (stored, new.command) if new == place else (stored,), needs)

    def _through_an_argument(self, site: Site, include: Mention) -> list[KeptText]:
        """A helper that generates a text only where it is given none gets the kept text in place of an empty value."""
        call = expressions.command_of(site.call)
        if not (call and (found := self._location_for(site, call))):
            return []
        given = [
            Expression(include, word.start, word.end, is_command=False)
            for word in _argument_of(include).operands()
            if word.kind == "word" and ".Values." in word.text
        ]
        return [self._in_its_secret(site, value, found[1], call).after(value.text) for value in given]

    def once_a_render(self, site: Site) -> list[ChartPatch]:
        """Share one result between a Secret that is read back and the checksum that generates it a second time."""
        mention = self.owner(site)
        if not (mention and (expression := expressions.command_of(mention))) or added_templates.is_called_in(mention):
            return []
        chart = mention.source.file.chart
        command = _once(mention, expression)
        advice = "generate it once for each render, so that the install's checksum is that of its Secret"
        patch = ChartPatch((advice,), (expression.replaced_by(command),), (added_templates.once_helper(chart),))
        if quoting := expressions.quoting_of_base64(mention):
            return [
                patch,
                patch + ChartPatch(("and write it without quotes, as it is when it is read back",), (quoting,)),
            ]
        return [patch]

    def unless_it_is_read_back(self, culprit: Culprit) -> ChartPatch | None:
        """A chart that demands its passwords on an upgrade need do so only where it cannot read its Secret."""
        refusing = culprit.located and culprit.located.entry
        if not (refusing and is_editable(refusing.source.file) and expressions.printed_by(refusing)):
            return None
        templates, step, file = self._assessment.templates, refusing.step, refusing.source.file
        stored = filter(stored_text, changed_by(None, self._assessment))
        locations = [location for difference in stored if (location := location_of(difference, templates))]
        location = next((location for location in locations if location.name.file.chart is file.chart), None)
        if not location:
            return None
        opening = "{{-" if file.text.startswith("{{-", step.start) else "{{"
        closing = "-}}" if file.text.endswith("-}}", 0, step.end) else "}}"
        test = with_plain_dot(file, step.start, f"{opening} if not ({location.lookup}) }}}}")
        edit = replacing(file, step.start, step.end, f"{test}{file.text[step.start : step.end]}{{{{ end {closing}")
        return ChartPatch(("refuse the upgrade only where lookup cannot read the Secret back",), (edit,))

    def owner(self, site: Site) -> Mention | None:
        """Find the place that stands for this one text: the call or, in a helper that serves several, the include."""
        routes = value_flow.routes(site, self._assessment.renderer.instrumented.call_index)
        if site.call.in_literal or is_in_a_loop(site.entry.step):
            return None
        builds_in_a_loop = any(is_in_a_loop(place.step) for route in routes for place in route.outwards())
        owner = site.call if not site.via or (not builds_in_a_loop and self._serves_one_text(site)) else site.via
        return owner if is_editable(owner.source.file) else None

    def _serves_one_text(self, site: Site) -> bool:
        """Whether the call's helper takes only the root context, and is used once or prints a value in its place."""
        ways = [other for other in self._assessment.renderer.sites if other.call == site.call and other.via]
        routes = [
            route for way in ways for route in value_flow.routes(way, self._assessment.renderer.instrumented.call_index)
        ]
        frames = [place.frame for route in routes for place in route.outwards() if place.frame]
        given = {word.text for frame in frames for word in frame.argument.operands()}
        if site.call.source.file.chart.is_library or not given <= {".", "$"}:
            return False
        if any(_prints_a_value(place.step, site.call) for place in routes[0].neighbours()):
            return True
        return len([route for route in routes if not any("sum" in place.step.body for place in route.outwards())]) == 1

    def _takes_values(self, mention: Mention, site: Site) -> bool:
        """Whether keeping an include's result would also keep a value that the user changes later."""
        if mention == site.call:
            return False
        names = self._assessment.renderer.instrumented.call_index.ways_in[mention]
        found = filter(None, map(self._assessment.templates.helper, names))
        bodies = [step.body for helper in found for step in helper.steps]
        is_given_a_name = any(map(expressions.names_something, _argument_of(mention).operands()))
        return is_given_a_name or any("Values" in body for body in bodies)

    def _location_for(self, site: Site, expression: Expression) -> tuple[Expression, SecretLocation] | None:
        """Find a Secret's key that holds the expression's result as it is, or else that of its whole action."""
        marks = marks_of(site, self._assessment)
        for difference in changed_by(site, self._assessment):
            text = stored_text(difference)
            location = location_of(difference, self._assessment.templates) if text else None
            if not (text and location):
                continue
            if any(is_drawn(text, mark) for mark in marks):
                return expression, location
            encoded = difference.spot.pointer.startswith("/data/")
            if location.name.file is expression.mention.source.file and (
                whole := expressions.whole_field(expression.mention, encoded=encoded)
            ):
                return whole, location
        return None


def _once(place: Mention, new: Expression) -> str:
    arguments = {"key": json.dumps(store_key(place)), "new": new.operand}
    return added_templates.including(place.source.file.chart, "once", arguments)


def _argument_of(include: Mention) -> Pipeline:
    return next(given for name, given in syntax.included(include.step) if name == include.operand)


def _reading(location: SecretLocation, expression: Expression) -> tuple[str, tuple[TemplateEdit, ...]]:
    """Write the command that gives the stored key. The keys in one Secret's own text share a `lookup` above it."""
    file, key, (start, end) = location.name.file, json.dumps(location.key), location.extent
    is_inside = expression.mention.source.file is file and start <= expression.start < end
    is_in_scope = is_inside and is_within(expression.mention.step, block_at(file, start))
    if not is_in_scope or "$installed" in file.text or re.search(r"\$\w", location.lookup):
        return f'{location.lookup} | dig "data" {key} "" | b64dec', ()
    declaration = with_plain_dot(file, start, f"{{{{- $installed := ({location.lookup}).data | default dict }}}}\n")
    comment = "{{- /* Keep what an earlier install generated. */}}\n"
    return f"get $installed {key} | b64dec", (inserting(file, start, comment + declaration),)


def is_in_a_loop(step: Step) -> bool:
    return any(test.keyword == "range" for test, _ in step.conditions())


def changed_by(site: Site | None, assessment: Assessment) -> list[Difference]:
    """List what this call, or any call, changes between two renders without a cluster."""
    changes = assessment.investigation.observed.offline.values() if assessment.investigation else ()
    return [change.difference for change in changes if site is None or site in change.sites]


def feeds_a_checksum(site: Site, assessment: Assessment) -> bool:
    """Whether a checksum runs the call a second time, or will once a patch has made one of a restart stamp."""
    stamps = (
        only_restarts(stamp, list(culprit.differences.values()))
        for culprit in assessment.culprits.values()
        if culprit.sites and (stamp := stamp_of(culprit.sites[0].call))
    )
    return any(map(is_checksum, changed_by(site, assessment))) or any(stamps)


def marks_of(site: Site, assessment: Assessment) -> tuple[str, ...]:
    """The texts that the call's stand-in gives, by which its result is found in a render."""
    return assessment.renderer.pins(RenderConditions())[site.index].marks


def is_read_back(culprit: Culprit, assessment: Assessment) -> bool:
    """Whether the chart keeps the text already, so that only a checksum changes, on the first upgrade alone."""
    assert assessment.investigation
    observed, sites = assessment.investigation.observed, set(culprit.sites)
    if any(sites.intersection(move.sites) for move in observed.steady.values()):
        return False
    own = (move.difference for move in observed.first.values() if sites.intersection(move.sites))
    return all(difference.spot.change == "text" or is_checksum(difference) for difference in own)


def _prints_a_value(step: Step, call: Mention) -> bool:
    """Whether the action prints a value. One among the call's own arguments only shapes what is generated."""
    if step.keyword or step.pipeline.variables:
        return False
    own = range(call.operand.start, call.arguments_end or call.operand.end)
    return any(".Values" in word.text and word.start not in own for word in step.pipeline.operands())


def with_store(chart: Chart) -> ChartPatch:
    """The files, the advice and the caution that go with keeping a text in the added Secret."""
    added = added_templates.keep_helper(chart), added_templates.store(chart)
    return ChartPatch((READ_IT_BACK,), added=added, cautions=(_CHANGES_ONCE,), reads_back=True)


def is_drawn(text: str, mark: str) -> bool:
    """Whether the text is the stand-in's and nothing more. A long one repeats its mark."""
    text = text.strip()
    return bool(text) and (text == mark.strip() or ("\n" not in mark and (mark * len(text)).startswith(text)))


def store_key(mention: Mention) -> str:
    """Name a kept text after its file or helper, its line and its column, so that no two are alike."""
    source = mention.source
    line, column = source.position(mention.operand.start)
    helper = (mention.step.define or "").removeprefix(habits.helper_name(source.file.chart, ""))
    place = helper or re.sub(r"^templates/|\.\w+$", "", source.file.path or "")
    return "-".join([*name_words(place), str(line), str(column)])
