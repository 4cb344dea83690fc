"""All the template text of a release, and which definition of each helper Helm uses."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from helmidem import values
from helmidem.charts.tree import Chart, Mount
from helmidem.logins import without_login
from helmidem.model import Release, ValueInput, ValuePath
from helmidem.templates.sources import File, Source
from helmidem.templates.syntax import Step

_CALLS_TPL = re.compile(r"tpl(?<![\w.]tpl)[\s(]")
_NAMES_FILES = re.compile(r"Files(?<!\wFiles)\b")


class HelmView(NamedTuple):
    """Helm's own answer about a release: the subcharts that are enabled, and the values in force."""

    mounts: list[Mount]
    values: dict[str, Any]


class Helper(NamedTuple):
    """One definition of a named template."""

    source: Source
    steps: tuple[Step, ...]  # from its `define` to its `end`

    @property
    def is_empty(self) -> bool:
        """Go lets no empty definition take the place of another."""
        inside = self.source.text[self.steps[0].end : self.steps[-1].start]
        return len(self.steps) == 2 and not re.sub(r"(?s)\{\{.*?\}\}", "", inside).strip()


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
        """The inputs, and after the release's own files one more: the templates in values that only Helm can read."""
        own = self.release.values
        files = [index for index, given in enumerate(own) if given.flag == "--values"]
        urls = [own[index].argument for index in files if own[index].content is None]
        if not (urls and self._helm_view):
            return list(inputs)
        known = values.merge(self.chart.defaults, self.given)
        templated = [
            values.nest(path, value)
            for path, value in values.leaves(self._helm_view.values)
            if "{{" in str(value) and value != values.dig(known, *path)
        ]
        fetched = ValueInput("--values", without_login(urls[-1]), json.dumps(values.merge(*templated)).encode())
        return [*inputs[: files[-1] + 1], fetched, *inputs[files[-1] + 1 :]]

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
                text = given.content.decode("utf-8-sig", errors="surrogateescape")
                yield File(
                    "values" if given.flag == "--values" else "text", given.argument, text, top, input_index=index
                )

    @cached_property
    def _defining(self) -> list[File]:
        return [file for file in self.files if file.kind == "template" and "define" in file.text]

    def helper(self, name: str) -> Helper | None:
        """The definition that wins."""
        if name not in self._helpers:
            sources = (file.sources[0] for file in self._defining if name in file.text)
            found = (Helper(source, tuple(step for step in source.steps if step.define == name)) for source in sources)
            self._helpers[name] = next((helper for helper in found if helper.steps and not helper.is_empty), None)
        return self._helpers[name]

    def full_path(self, values_at: ValuePath, path: ValuePath) -> ValuePath:
        """Where the user sets what the chart mounted at `values_at` reads as `path`."""
        if path[:1] != ("global",):
            return values_at + path
        only_its_own = not values.dig(self.settings, *path) and values.dig(self.settings, *values_at, *path)
        return values_at + path if only_its_own else path

    def template(self, helm_name: str) -> tuple[File, Mount] | None:
        """The file that Helm calls so, in a "# Source:" comment or an error."""
        return self._by_name.get(helm_name)

    def silent(self, sources: Collection[str]) -> list[File]:
        """The templates of objects that none of a render's `sources` names."""
        templates = (file for file in self.files if file.kind == "template" and "/_" not in file.name)
        return [file for file in templates if not any(f"{at.source}{file.path}" in sources for at in file.mounts)]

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
