"""A release's templates, with all subcharts whether enabled or not, arranged for the reader."""

import re
from collections import defaultdict
from functools import cached_property

from helmidem.chart.templates.sites import CallIndex, Site
from helmidem.chart.templates.sources import File, Source
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Mount
from helmidem.explore.symbolic import blocks
from helmidem.explore.symbolic.algebra import Algebra
from helmidem.explore.symbolic.blocks import Node
from helmidem.explore.symbolic.scenario import Scenario
from helmidem.explore.symbolic.scope import Word
from helmidem.explore.symbolic.terms import Path

_INCLUDE = re.compile(r"""\b(?:include|template)\s+["`]([^"`]+)""")


class AllTemplates(TemplateSet):
    """The templates of a chart and of every subchart that some values could enable."""

    @cached_property
    def mounts(self) -> list[Mount]:
        return self.chart.mounts({}, everything=True)


class ChartIndex:
    """What the readers of one release share."""

    def __init__(self, templates: TemplateSet, calls: CallIndex, start: Scenario) -> None:
        self.templates, self.calls, self.start = templates, calls, start
        self.algebra = Algebra()
        self.sites_in_step: dict[Word, list[Site]] = defaultdict(list)
        for site in calls.sites:
            self.sites_in_step[Word(site.call.source, site.call.step.start)].append(site)
        # Templates, values and files that hold a call or an include that leads to one.
        self.volatile_sources = dict.fromkeys(site.entry.source for site in calls.sites if not site.entry.step.define)
        self._volatile_helpers = {site.call.step.define for site in calls.sites}
        self._volatile_helpers.update(name for names in calls.ways_in.values() for name in names)
        self._trees: dict[Source | str, list[Node]] = {}
        self._holds: dict[tuple[str, re.Pattern[str]], bool] = {}

    @cached_property
    def volatile_values(self) -> dict[Path, Source]:
        """The values whose text, given to `tpl`, makes a volatile call."""
        sources = (source for source in self.volatile_sources if source.file.kind == "values")
        return {(*mount.values_at, *source.value_path): source for source in sources for mount in source.file.mounts}

    @cached_property
    def object_templates(self) -> list[File]:
        files = (file for file in self.templates.files if file.kind == "template")
        return [file for file in files if not file.name.rpartition("/")[2].startswith("_")]

    def tree_of(self, source: Source) -> list[Node]:
        if source not in self._trees:
            self._trees[source] = blocks.tree_of(source.text, source.steps, 0, len(source.text))
        return self._trees[source]

    def included(self, name: str) -> tuple[Source, list[Node]] | None:
        """The helper or the whole template that `include` finds under this name."""
        if found := self.templates.template(name):
            file, _ = found
            return file.sources[0], self.tree_of(file.sources[0])
        helper = self.templates.helper(name)
        if helper is None or len(helper.steps) < 2:
            return None
        if name not in self._trees:
            opening, *steps, closing = helper.steps
            self._trees[name] = blocks.tree_of(helper.source.text, steps, opening.end, closing.start)
        return helper.source, self._trees[name]

    def leads_somewhere(self, name: str, sought: re.Pattern[str]) -> bool:
        """Whether what is included under this name may reach a volatile call, or text that is sought."""
        if name in self._volatile_helpers:
            return True
        if found := self.templates.template(name):
            file, _ = found
            return file.sources[0] in self.volatile_sources
        return self._helper_holds(name, sought)

    def holds(self, text: str, sought: re.Pattern[str]) -> bool:
        """Whether the text, or a helper that it leads to, matches."""
        return bool(sought.search(text)) or any(self._helper_holds(name, sought) for name in _INCLUDE.findall(text))

    def _helper_holds(self, name: str, sought: re.Pattern[str]) -> bool:
        if (name, sought) not in self._holds:
            helpers = self.templates.helpers_reached([name])
            self._holds[name, sought] = any(sought.search(helper.text) for helper in helpers)
        return self._holds[name, sought]
