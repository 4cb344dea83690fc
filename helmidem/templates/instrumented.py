"""The copy of a chart in which every volatile call asks a helper of its own for its result.

The copy's text is the same in every experiment; only those helpers change. So a template that is meant for
another program, and that Helm merely prints or hashes, never seems to move.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from helmidem.charts import pack
from helmidem.charts.tree import Chart
from helmidem.model import Release
from helmidem.templates import lookups
from helmidem.templates.sites import CallIndex, Mention, Site
from helmidem.templates.sources import File, Source, edited
from helmidem.templates.stand_ins import Pin
from helmidem.templates.template_set import TemplateSet

Edit = tuple[int, int, str]
_READ_BY_HELM = ("Chart.yaml", "requirements.yaml", "values.yaml")


class InstrumentedChart:
    def __init__(self, templates: TemplateSet, call_index: CallIndex) -> None:
        self.templates = templates
        self.call_index = call_index

    def archive(self, pins: Sequence[Pin]) -> bytes:
        helpers = [f"{{{{ define `helmidem.{index}` }}}}{pin.body}{{{{ end }}}}" for index, pin in enumerate(pins)]
        text = "".join([*helpers, *dict.fromkeys(pin.shared for pin in pins), lookups.RECORD_TEMPLATE])
        return pack.finish(self._start, {lookups.RECORD_FILE: text.encode(errors="replace")})

    def values_of(self, release: Release) -> Release:
        """The release, with the calls in the user's own values rewritten as well."""
        inputs = list(release.values)
        for file, text in self._rewritten.items():
            if (index := file.input_index) is not None:
                as_file = inputs[index].content is not None
                inputs[index] = (
                    inputs[index]._replace(content=_bytes(text)) if as_file else inputs[index]._replace(argument=text)
                )
        return replace(release, values=tuple(inputs))

    @cached_property
    def _way_numbers(self) -> dict[Mention, int]:
        return {via: number for number, via in enumerate(self.call_index.ways_in)}

    @cached_property
    def _rewritten(self) -> dict[File, str]:
        edits: dict[Source, list[Edit]] = defaultdict(list)
        for site in self.call_index.sites:
            if not site.via:
                edits[site.call.source] += _stand_in(site)
        for via, number in self._way_numbers.items():
            edits[via.source].append(_renamed(via.operand.end, number))
        texts = {source: edited(source.text, own) for source, own in edits.items()}
        return {file: file.with_sources(texts) for file in dict.fromkeys(source.file for source in edits)}

    def _copied_helpers(self) -> str:
        """Helpers share no state that could say who included them, so each way in gets its own copy."""
        calls: dict[tuple[Mention | None, str | None], list[Edit]] = defaultdict(list)
        for site in self.call_index.sites:
            calls[site.via, site.call.step.define] += _stand_in(site)
        copies = []
        for via, number in self._way_numbers.items():
            for name in self.call_index.ways_in[via]:
                if helper := self.templates.helper(name):
                    opening, closing = helper.steps[0], helper.steps[-1]
                    names = [
                        next(opening.pipeline.operands()),
                        *(each.operand for each in self.call_index.onward[name]),
                    ]
                    edits = calls[via, name] + [_renamed(operand.end, number) for operand in names]
                    copies.append(edited(helper.source.text, edits, opening.start, closing.end))
        return "\n".join(copies)

    @cached_property
    def _start(self) -> bytes:
        changed = {(file.chart, file.path): _bytes(text) for file, text in self._rewritten.items() if file.path}
        in_use = {mount.chart for mount in self.templates.mounts}
        reads_files = any(".Files" in file.searchable for file in self.templates.files)

        def contents(chart: Chart) -> Mapping[str, bytes]:
            # The schema goes, since stand-ins are long. So does whatever else would only cost time.
            files = {
                path: changed.get((chart, path), content)
                for path, content in chart.files.items()
                if path in _READ_BY_HELM
                or path.startswith("templates/")
                or (reads_files and chart in in_use and path != "values.schema.json")
            }
            if chart is self.templates.chart:
                files["templates/_helmidem.tpl"] = _bytes(self._copied_helpers())
            return files

        return pack.start(self.templates.chart, contents)


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _renamed(after_quote: int, number: int) -> Edit:
    return after_quote - 1, after_quote - 1, f"@{number}"


def _stand_in(site: Site) -> list[Edit]:
    """Backticks survive inside quoted YAML. Only inside a raw string must they be quotes."""
    word, text = site.call.operand, site.call.source.text
    strings = (each for each in site.call.step.pipeline.operands() if each.kind == "string")
    in_raw_string = any(text[each.start] == "`" and each.start < word.start < each.end for each in strings)
    return [(start, end, new.replace("`", '"') if in_raw_string else new) for start, end, new in _asking(site)]


def _asking(site: Site) -> list[Edit]:
    """`F a b` becomes `list a b | include helper`, piped or not."""
    word, end, volatile = site.call.operand, site.call.arguments_end, site.volatile
    ask = f" | include `helmidem.{site.index}`" + (f" | {volatile.decode}" if volatile.decode else "")
    if end is None:
        if site.function.startswith("."):
            return [(word.start, word.start, "(list "), (word.end - 1, word.end, f"{word.text[-1]}{ask})")]
        return [(word.start, word.start + len(site.function), f"(list{ask})")]
    if word.kind == "string":  # the key in `index .Release "Revision"`
        return [(end, end, f" | list{ask}")]
    if volatile.kind == "lookup":  # its helper fills a map, since text would turn integers into floats
        answer = f"$helmidem{site.index}"
        return [(word.start, word.end, f"list $ ({answer} := dict)"), (end, end, f"{ask} | default {answer}")]
    return [(word.start, word.end, "list"), (end, end, ask)]
