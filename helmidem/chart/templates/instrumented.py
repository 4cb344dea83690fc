"""The instrumented chart: a copy in which every volatile call asks a helper of its own for its result.

The copy's text is the same in every experiment; only those helpers change. So a template that is meant for
another program, and that Helm merely prints or hashes, never seems to move.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from helmidem.chart.schema_references import no_schemas
from helmidem.chart.templates import lookups
from helmidem.chart.templates.branches import decisions
from helmidem.chart.templates.calls import Mention
from helmidem.chart.templates.first_template import FIRST_TEMPLATE
from helmidem.chart.templates.sites import CallIndex, Site
from helmidem.chart.templates.sources import File, Source
from helmidem.chart.templates.stand_ins import Pin
from helmidem.chart.templates.syntax import Step, in_raw_string
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Chart, FileChanges
from helmidem.model.release import Release
from helmidem.support.text import TextEdit, edited

TRIPPED = "helmidem: an unexpected call ran"


class InstrumentedChart:
    """A chart whose sites can be pinned. Its lines have the numbers that they have in the original."""

    def __init__(self, templates: TemplateSet, call_index: CallIndex) -> None:
        self.templates = templates
        self.call_index = call_index

    def pinned(self, pins: Sequence[Pin]) -> Chart:
        """The copy with these answers: a pin for each site, then one that runs before every template."""
        sites = len(self.call_index.sites)
        whole_chart = "".join(pin.body for pin in pins[sites:])
        definitions = [_defined(str(index), pin.body) for index, pin in enumerate(pins[:sites])]
        definitions += [_defined("whole-chart", whole_chart), *dict.fromkeys(pin.shared for pin in pins)]
        record = "".join(definitions) + lookups.RECORD_TEMPLATE
        files = {lookups.RECORD_FILE: record, FIRST_TEMPLATE: whole_chart}
        return self._copy.edited({(self._copy, path): text.encode(errors="replace") for path, text in files.items()})

    def values_of(self, release: Release) -> Release:
        """The release, with the calls in the user's own values rewritten as well."""
        inputs = self.templates.with_fetched(release.values)
        for file, text in self._rewritten.items():
            if file.input_index is not None:
                given = inputs[file.input_index]
                is_flag = given.content is None
                inputs[file.input_index] = (
                    given._replace(argument=text) if is_flag else given._replace(content=_bytes(text))
                )
        return replace(release, values=tuple(inputs))

    @cached_property
    def _way_numbers(self) -> dict[Mention, int]:
        return {via: number for number, via in enumerate(self.call_index.ways_in)}

    @cached_property
    def _rewritten(self) -> dict[File, str]:
        edits: dict[Source, list[TextEdit]] = defaultdict(list)
        for site in self.call_index.sites:
            if site.whole_step:
                edits[site.call.source].append(_before_step(site))
            elif not site.via:
                edits[site.call.source] += _stand_in(site, self.question(site))
        for source in {site.call.source for site in self.call_index.sites if site.whole_step}:
            edits[source].append(TextEdit(len(source.text), len(source.text), "{{ include `helmidem.whole-chart` $ }}"))
        for source, step in {(call.source, call.step) for call in self.call_index.unexpected}:
            edits[source].append(_tripwire(source, step))
        for via, number in self._way_numbers.items():
            edits[via.source].append(_renamed(via.operand.end, number))
        sources = dict.fromkeys([*edits, *(decision.source for decision in self.call_index.decisions)])
        texts = {source: self._edited(source, edits[source], 0, len(source.text)) for source in sources}
        return {file: file.with_sources(texts) for file in dict.fromkeys(source.file for source in sources)}

    def _edited(self, source: Source, edits: list[TextEdit], start: int, end: int) -> str:
        """A part of a text with these edits, and around them those that hand its decisions to their helpers."""
        openings: list[TextEdit] = []
        closings: list[TextEdit] = []
        # Of those that end in one place, an operand is the innermost and the end of a pipeline the outermost.
        numbered = enumerate(self.call_index.decisions)
        for number, decision in sorted(numbered, key=lambda pair: 1 if pair[1].command else 2 * pair[1].is_piped):
            if decision.source is source and start <= decision.start < end:
                opening, closing = decisions.edits(decision, number)
                openings += _quoted_for(source, decision.start, opening)
                closings += _quoted_for(source, decision.start, [closing])
        return edited(source.text, [*openings, *edits, *closings], start, end)

    @cached_property
    def _copied_helpers(self) -> str:
        """A copy of the helpers for each way in, since a helper cannot tell who included it."""
        calls: dict[tuple[Mention | None, str | None], list[TextEdit]] = defaultdict(list)
        for site in self.call_index.sites:
            if site.via:
                calls[site.via, site.call.step.define] += _stand_in(site, self.question(site))
        copies = []
        for via, number in self._way_numbers.items():
            for name in self.call_index.ways_in[via]:
                if helper := self.templates.helper(name):
                    opening, closing = helper.steps[0], helper.steps[-1]
                    names = [next(opening.pipeline.operands())]
                    names += [included.operand for included in self.call_index.onward[name]]
                    edits = calls[via, name] + [_renamed(operand.end, number) for operand in names]
                    copies.append(self._edited(helper.source, edits, opening.start, closing.end))
        return "\n".join(copies)

    @cached_property
    def _copy(self) -> Chart:
        return self.templates.chart.edited(self.file_changes())

    def file_changes(self) -> FileChanges:
        """What the copy has in place of the chart's files. It has no schema, since stand-ins are long."""
        chart = self.templates.chart
        rewritten = {(file.chart, file.path): _bytes(text) for file, text in self._rewritten.items() if file.path}
        return {**no_schemas(chart), **rewritten, (chart, "templates/_helmidem.tpl"): _bytes(self._copied_helpers)}

    def question(self, site: Site) -> str:
        """What the list of a call's arguments is piped into."""
        return f" | include `helmidem.{site.index}`"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _renamed(after_quote: int, number: int) -> TextEdit:
    return TextEdit(after_quote - 1, after_quote - 1, f"@{number}")


def _defined(name: str, body: str) -> str:
    return f"{{{{ define `helmidem.{name}` }}}}{body}{{{{ end }}}}"


def _before(source: Source, step: Step, action: str) -> TextEdit:
    """The edit that puts an action before a step. It trims the white space that the step would have."""
    opening = "{{-" if source.text.startswith("{{-", step.start) else "{{"
    return TextEdit(step.start, step.start, f"{opening} {action} }}}}")


def _before_step(site: Site) -> TextEdit:
    return _before(site.call.source, site.call.step, f"include `helmidem.{site.index}` $")


def _tripwire(source: Source, step: Step) -> TextEdit:
    while step.previous:  # nothing can stand before an `else`
        step = step.previous
    return _before(source, step, f"fail `{TRIPPED}`")


def _stand_in(site: Site, question: str) -> list[TextEdit]:
    """The edits that make a call ask its helper."""
    return _quoted_for(site.call.source, site.call.operand.start, _asking(site, question))


def _quoted_for(source: Source, offset: int, edits: list[TextEdit]) -> list[TextEdit]:
    """The edits for this place. Backticks survive in quoted YAML; a raw string needs quotes."""
    if in_raw_string(source.text, offset):
        return [edit._replace(text=edit.text.replace("`", '"')) for edit in edits]
    return edits


def _asking(site: Site, question: str) -> list[TextEdit]:
    """`F a b` becomes `list a b | include helper`, piped or not."""
    word, end, volatile = site.call.operand, site.call.arguments_end, site.volatile
    ask = f"{question} | {volatile.decode}" if volatile.decode else question
    if end is None:
        if site.function.startswith("."):
            return [
                TextEdit(word.start, word.start, "(list "),
                TextEdit(word.end - 1, word.end, f"{word.text[-1]}{ask})"),
            ]
        return [TextEdit(word.start, word.start + len(site.function), f"(list{ask})")]
    if word.kind == "string":  # the key in `index .Release "Revision"`
        return [TextEdit(end, end, f" | list{ask}")]
    if volatile.kind == "capabilities":
        return [TextEdit(word.start, word.end, f"list {word.text.removesuffix('.Has')}"), TextEdit(end, end, ask)]
    if volatile.kind == "lookup":  # its helper fills a map, since text would turn integers into floats
        answer = f"$helmidem{site.index}"
        return [
            TextEdit(word.start, word.end, f"list $ ({answer} := dict)"),
            TextEdit(end, end, f"{ask} | default {answer}"),
        ]
    return [TextEdit(word.start, word.end, "list"), TextEdit(end, end, ask)]
