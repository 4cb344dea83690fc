"""The instrumented chart: a copy in which every volatile call asks a helper of its own for its result.

The copy's text is the same in every experiment; only those helpers change. So a template that is meant for
another program, and that Helm merely prints or hashes, never seems to move.
"""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from helmidem import values
from helmidem.charts import pack
from helmidem.charts.tree import Chart
from helmidem.errors import HelmidemError
from helmidem.model import Release
from helmidem.templates import lookups
from helmidem.templates.dormant import helpers_in_use, without_dormant_helpers, without_dormant_objects
from helmidem.templates.first_template import FIRST_TEMPLATE
from helmidem.templates.sites import CallIndex, Mention, Site
from helmidem.templates.sources import File, Source, edited
from helmidem.templates.stand_ins import Pin
from helmidem.templates.syntax import Step
from helmidem.templates.template_set import TemplateSet

Edit = tuple[int, int, str]
TRIPPED = "helmidem: an unexpected call ran"
_COMMENT_LINE = re.compile(rb"\n *#.*")
_READ_BY_HELM = ("Chart.yaml", "requirements.yaml", "values.yaml")


class InstrumentedChart:
    """A chart whose sites can be pinned. Its lines have the numbers that they have in the original."""

    def __init__(self, templates: TemplateSet, call_index: CallIndex, silent: Collection[File] = ()) -> None:
        """`silent` are the templates that printed no object."""
        self.templates = templates
        self.call_index = call_index
        self._silent = silent
        # Until it is set, an archive lacks what is dormant, and fails with `WOKE` where it needs any of that.
        self.is_whole = not silent

    def archive(self, pins: Sequence[Pin], *, first: str = "") -> bytes:
        """There is a pin for each site. One more, for the whole chart, runs before every template, as does `first`."""
        sites = len(self.call_index.sites)
        whole_chart = "".join(pin.body for pin in pins[sites:])
        definitions = [_defined(str(index), pin.body) for index, pin in enumerate(pins[:sites])]
        definitions += [_defined("whole-chart", whole_chart), *dict.fromkeys(pin.shared for pin in pins)]
        record = "".join(definitions) + lookups.RECORD_TEMPLATE
        files = {lookups.RECORD_FILE: record, FIRST_TEMPLATE: whole_chart + first}
        start = self._start if self.is_whole else self._lean_start
        return pack.finish(start, {name: text.encode(errors="replace") for name, text in files.items()})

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

    @property
    def rewrites_values(self) -> bool:
        """Then the values in force are not quite the release's."""
        return any(file.kind == "values" or file.input_index is not None for file in self._rewritten)

    @cached_property
    def _way_numbers(self) -> dict[Mention, int]:
        return {via: number for number, via in enumerate(self.call_index.ways_in)}

    @cached_property
    def _rewritten(self) -> dict[File, str]:
        edits: dict[Source, list[Edit]] = defaultdict(list)
        for site in self.call_index.sites:
            if site.whole_step:
                edits[site.call.source].append(_before_step(site))
            elif not site.via:
                edits[site.call.source] += _stand_in(site, self.question(site))
        for source in {site.call.source for site in self.call_index.sites if site.whole_step}:
            edits[source].append((len(source.text), len(source.text), "{{ include `helmidem.whole-chart` $ }}"))
        for source, step in {(call.source, call.step) for call in self.call_index.unexpected}:
            edits[source].append(_tripwire(source, step))
        for via, number in self._way_numbers.items():
            edits[via.source].append(_renamed(via.operand.end, number))
        texts = {source: edited(source.text, own) for source, own in edits.items()}
        return {file: file.with_sources(texts) for file in dict.fromkeys(source.file for source in edits)}

    @cached_property
    def _copied_helpers(self) -> str:
        """Helpers share no state that could say who included them, so each way in gets its own copy."""
        calls: dict[tuple[Mention | None, str | None], list[Edit]] = defaultdict(list)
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
                    copies.append(edited(helper.source.text, edits, opening.start, closing.end))
        return "\n".join(copies)

    @cached_property
    def _start(self) -> bytes:
        return pack.start(self.templates.chart, self.files_of)

    @cached_property
    def _lean_start(self) -> bytes:
        texts = {file: self._rewritten.get(file, file.text) for file in self.templates.files}
        for file in self._silent:
            # A branch after a site may well run under other pins.
            first_site = len(os.path.commonprefix([file.text, texts[file]]) if file in self._rewritten else file.text)  # noqa: RUF071
            texts[file] = without_dormant_objects(texts[file], before=first_site)
        in_use = helpers_in_use([*texts.values(), self._copied_helpers])
        leaner: dict[Chart, dict[str, bytes]] = defaultdict(dict)
        for file, text in texts.items():
            if file.kind == "template" and (file.chart, file.path) not in self._shadowed:
                leaner[file.chart][str(file.path)] = _bytes(without_dormant_helpers(text, in_use))
        return pack.start(self.templates.chart, lambda chart: {**self.files_of(chart), **leaner[chart]})

    @cached_property
    def _changed_files(self) -> dict[tuple[Chart, str], bytes]:
        return {(file.chart, file.path): _bytes(text) for file, text in self._rewritten.items() if file.path}

    @cached_property
    def _shadowed(self) -> set[tuple[Chart, str | None]]:
        """The files of a library chart that another copy of it overrides word for word."""
        seen: set[str] = set()
        shadowed = set()
        for file in self.templates.files:
            if file.kind == "template" and file.chart.is_library:
                if file.text in seen:
                    shadowed.add((file.chart, file.path))
                seen.add(file.text)
        return shadowed

    def files_of(self, chart: Chart) -> Mapping[str, bytes]:
        """The schema goes, since stand-ins are long. So do the files of a subchart that is off."""
        is_on = any(mount.chart is chart for mount in self.templates.mounts)
        files = {
            path: content
            for path, content in chart.files.items()
            if path in _READ_BY_HELM or path.startswith("templates/") or (is_on and path != "values.schema.json")
        }
        files |= {path: content for (owner, path), content in self._changed_files.items() if owner is chart}
        files = {path: content for path, content in files.items() if (chart, path) not in self._shadowed}
        if "values.yaml" in files:
            files["values.yaml"] = _without_comments(files["values.yaml"])
        if chart is self.templates.chart:
            files["templates/_helmidem.tpl"] = _bytes(self._copied_helpers)
        return files

    def question(self, site: Site) -> str:
        """What the list of a call's arguments is piped into."""
        return f" | include `helmidem.{site.index}`"


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


@lru_cache(maxsize=32)  # each proof makes the copy again
def _without_comments(values_file: bytes) -> bytes:
    """They are often most of the file. It stays whole if such a line is part of a value."""
    shorter = _COMMENT_LINE.sub(b"", values_file)
    with contextlib.suppress(HelmidemError):
        if values.from_file(shorter, "values.yaml") == values.shared_from_file(values_file, "values.yaml"):
            return shorter
    return values_file


def _renamed(after_quote: int, number: int) -> Edit:
    return after_quote - 1, after_quote - 1, f"@{number}"


def _defined(name: str, body: str) -> str:
    return f"{{{{ define `helmidem.{name}` }}}}{body}{{{{ end }}}}"


def _before(source: Source, step: Step, action: str) -> Edit:
    """One more action, which trims the white space that the step would have."""
    opening = "{{-" if source.text.startswith("{{-", step.start) else "{{"
    return step.start, step.start, f"{opening} {action} }}}}"


def _before_step(site: Site) -> Edit:
    return _before(site.call.source, site.call.step, f"include `helmidem.{site.index}` $")


def _tripwire(source: Source, step: Step) -> Edit:
    while step.previous:  # nothing can stand before an `else`
        step = step.previous
    return _before(source, step, f"fail `{TRIPPED}`")


def _stand_in(site: Site, question: str) -> list[Edit]:
    """Backticks survive inside quoted YAML. Only inside a raw string must they be quotes."""
    word, text = site.call.operand, site.call.source.text
    strings = (operand for operand in site.call.step.pipeline.operands() if operand.kind == "string")
    in_raw_string = any(text[string.start] == "`" and string.start < word.start < string.end for string in strings)
    return [
        (start, end, new.replace("`", '"') if in_raw_string else new) for start, end, new in _asking(site, question)
    ]


def _asking(site: Site, question: str) -> list[Edit]:
    """`F a b` becomes `list a b | include helper`, piped or not."""
    word, end, volatile = site.call.operand, site.call.arguments_end, site.volatile
    ask = f"{question} | {volatile.decode}" if volatile.decode else question
    if end is None:
        if site.function.startswith("."):
            return [(word.start, word.start, "(list "), (word.end - 1, word.end, f"{word.text[-1]}{ask})")]
        return [(word.start, word.start + len(site.function), f"(list{ask})")]
    if word.kind == "string":  # the key in `index .Release "Revision"`
        return [(end, end, f" | list{ask}")]
    if volatile.kind == "capabilities":
        return [(word.start, word.end, f"list {word.text.removesuffix('.Has')}"), (end, end, ask)]
    if volatile.kind == "lookup":  # its helper fills a map, since text would turn integers into floats
        answer = f"$helmidem{site.index}"
        return [(word.start, word.end, f"list $ ({answer} := dict)"), (end, end, f"{ask} | default {answer}")]
    return [(word.start, word.end, "list"), (end, end, ask)]
