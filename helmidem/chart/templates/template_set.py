"""All the template text of a release, and which definition of each helper Helm uses."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.chart.templates.sources import File, Source
from helmidem.chart.templates.syntax import Step, included_names
from helmidem.chart.tree import Chart, Mount
from helmidem.model.release import Release, ValueInput, ValuePath
from helmidem.support import files, values
from helmidem.support.logins import without_login
from helmidem.support.text import exact_text_of

_CALLS_TPL = re.compile(r"tpl(?<![\w.]tpl)[\s(]")
_NAMES_FILES = re.compile(r"Files(?<!\wFiles)\b")


class HelmView(NamedTuple):
    """Helm's own answer about a release: the subcharts that are enabled, and the values in force."""

    mounts: list[Mount]
    values: dict[str, Any]


@dataclass(eq=False)
class Helper:
    """One definition of a named template."""

    source: Source
    steps: tuple[Step, ...]  # from its `define` to its `end`

    @property
    def text(self) -> str:
        return self.source.text[self.steps[0].end : self.steps[-1].start]

    @cached_property
    def includes(self) -> list[str]:
        return included_names(self.steps)

    @property
    def is_empty(self) -> bool:
        """Whether the helper holds nothing. Go lets no empty definition take the place of another."""
        return len(self.steps) == 2 and not re.sub(r"(?s)\{\{.*?\}\}", "", self.text).strip()


class TemplateSet:
    """The texts that Helm may evaluate for one release. Without `helm_view`, what is enabled is only a guess."""

    def __init__(self, chart: Chart, release: Release, helm_view: HelmView | None = None) -> None:
        self.chart = chart
        self.release = release
        self._helm_view = helm_view
        self._helpers: dict[str, Helper | None] = {}

    @cached_property
    def given(self) -> dict[str, Any]:
        return values.given(self.release.values)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The values in force, and under them the defaults of the subcharts that are off."""
        return values.merge(self.chart.defaults, self.given, self._helm_view.values if self._helm_view else {})

    @cached_property
    def mounts(self) -> list[Mount]:
        if self._helm_view:
            return self._helm_view.mounts
        entries = (entry for chart in self.chart.walk() for entry in chart.dependencies)
        switchable = any("condition" in entry or "tags" in entry for entry in entries)
        return self.chart.mounts(self.settings if switchable else {})

    def with_fetched(self, inputs: Sequence[ValueInput]) -> list[ValueInput]:
        """The inputs, with the templates in them at hand.

        Each `--set-file` is read. The templated values from files that only Helm can fetch follow the release's files.
        """
        inputs = [self._with_content(given) for given in inputs]
        own = self.release.values
        places = [index for index, given in enumerate(own) if given.flag == "--values"]
        urls = [own[index].argument for index in places if own[index].content is None]
        if not (urls and self._helm_view):
            return list(inputs)
        known = values.merge(self.chart.defaults, self.given)
        templated = [
            values.nest(path, value)
            for path, value in values.leaves(self._helm_view.values)
            if "{{" in str(value) and value != values.dig(known, *path)
        ]
        fetched = ValueInput("--values", without_login(urls[-1]), json.dumps(values.merge(*templated)).encode())
        return [*inputs[: places[-1] + 1], fetched, *inputs[places[-1] + 1 :]]

    @staticmethod
    def _with_content(given: ValueInput) -> ValueInput:
        if given.flag != "--set-file" or given.content is not None or "={" in given.argument:
            return given
        if len(names := values.files_in(given.argument)) != 1 or not Path(names[0]).is_file():
            return given
        return given._replace(content=content) if b"{{" in (content := files.read(names[0])) else given

    @cached_property
    def files(self) -> list[File]:
        """Templates in the order in which their definitions win; then, if anything calls `tpl`, the rest."""
        by_chart = defaultdict(list)
        for mount in self.mounts:
            by_chart[mount.chart].append(mount)
        templates = [
            File("template", chart.shown + path, chart.text(path), mounts, path)
            for chart, mounts in by_chart.items()
            for path in chart.files
            if path.startswith("templates/") and (not chart.is_library or path.rpartition("/")[2].startswith("_"))
        ]
        templates.sort(key=lambda file: (file.name.count("/"), file.name))
        if not any(_CALLS_TPL.search(file.text) for file in templates):
            return templates
        own, inputs = list(_chart_files_for_tpl(by_chart)), list(self._inputs_for_tpl())
        without_files = [*templates, *(file for file in own if file.kind == "values"), *inputs]
        return [*templates, *own, *inputs] if _names_files(without_files) else without_files

    @cached_property
    def calls_tpl(self) -> bool:
        return any(_CALLS_TPL.search(file.text) for file in self.files if file.kind == "template")

    def _inputs_for_tpl(self) -> Iterator[File]:
        top = self.mounts[:1]
        for index, given in enumerate(self.with_fetched(self.release.values)):
            if given.content is None:
                is_json = given.flag == "--set-json" and len(list(values.json_trees(given.argument))) == 1
                yield File("values" if is_json else "text", given.flag, given.argument, top, input_index=index)
            elif b"{{" in given.content:
                text = exact_text_of(given.content)
                if given.flag == "--values":
                    yield File("values", given.argument, text, top, input_index=index)
                else:
                    yield File("text", values.unescaped(given.argument.partition("=")[2]), text, top, input_index=index)

    @cached_property
    def _defining(self) -> list[File]:
        return [file for file in self.files if file.kind == "template" and "define" in file.text]

    def helper(self, name: str) -> Helper | None:
        """The definition of this name that Helm uses."""
        if name not in self._helpers:
            sources = (file.sources[0] for file in self._defining if name in file.text)
            found = (Helper(source, tuple(step for step in source.steps if step.define == name)) for source in sources)
            self._helpers[name] = next((helper for helper in found if helper.steps and not helper.is_empty), None)
        return self._helpers[name]

    def helpers_reached(self, names: Iterable[str]) -> list[Helper]:
        """The helpers of these names and all that they include, directly or not, the nearest first."""
        reached = list(dict.fromkeys(names))
        for helper in filter(None, map(self.helper, reached)):  # `reached` grows on the way
            reached += [name for name in helper.includes if name not in reached]
        return list(filter(None, map(self.helper, reached)))

    def full_path(self, values_at: ValuePath, path: ValuePath) -> ValuePath:
        """Where the user sets what the chart mounted at `values_at` reads as `path`."""
        if path[:1] != ("global",):
            return values_at + path
        only_its_own = not values.dig(self.settings, *path) and values.dig(self.settings, *values_at, *path)
        return values_at + path if only_its_own else path

    def template(self, helm_name: str) -> tuple[File, Mount] | None:
        """The file that Helm calls so, in a "# Source:" comment or an error."""
        return self._by_name.get(helm_name)

    @cached_property
    def _by_name(self) -> dict[str, tuple[File, Mount]]:
        return {f"{mount.source}{file.path}": (file, mount) for file in self.files for mount in file.mounts}


def _chart_files_for_tpl(by_chart: dict[Chart, list[Mount]]) -> Iterator[File]:
    for chart, mounts in by_chart.items():
        for path, content in chart.files.items():
            if b"{{" in content and not path.startswith("templates/") and path != "values.schema.json":
                is_values = path in ("values.yaml", "Chart.yaml")
                yield File("values" if is_values else "text", chart.shown + path, chart.text(path), mounts, path)


def _names_files(files: Iterable[File]) -> bool:
    return any(_NAMES_FILES.search(file.searchable) for file in files)
