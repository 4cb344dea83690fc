"""All the template text of a release, and which definition of each helper Helm uses."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from helmidem import values
from helmidem.charts.tree import Chart, Mount
from helmidem.model import Release, ValuePath
from helmidem.templates.sources import File, Source
from helmidem.templates.syntax import Step

_SELDOM_EVALUATED = ("README.md", "CHANGELOG.md", "values.schema.json")


class Helper(NamedTuple):
    source: Source
    steps: tuple[Step, ...]  # from its `define` to its `end`


class TemplateSet:
    def __init__(self, chart: Chart, release: Release) -> None:
        self.chart = chart
        self.release = release
        self._helpers: dict[str, Helper | None] = {}

    @cached_property
    def given(self) -> dict[str, Any]:
        return values.given(self.release.values)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The values in force."""
        return values.merge(self.chart.defaults, self.given)

    @cached_property
    def mounts(self) -> list[Mount]:
        optional = (entry for chart in self.chart.walk() for entry in chart.dependencies)
        switchable = any("condition" in entry or "tags" in entry for entry in optional)
        return self.chart.mounts(self.settings if switchable else {})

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
        if not any("tpl " in file.text or "tpl(" in file.text for file in templates):
            return templates
        return [*templates, *self._reached_by_tpl(by_chart, "\n".join(file.text for file in templates))]

    def _reached_by_tpl(self, by_chart: dict[Chart, list[Mount]], template_text: str) -> Iterator[File]:
        reads_files = ".Files" in template_text
        for chart, mounts in by_chart.items():
            for path, content in chart.files.items():
                if path.startswith("templates/") or b"{{" not in content:
                    continue
                if path in ("values.yaml", "Chart.yaml"):
                    yield File("values", chart.shown + path, chart.text(path), mounts, path)
                elif reads_files and (path not in _SELDOM_EVALUATED or path in template_text):
                    yield File("text", chart.shown + path, chart.text(path), mounts, path)
        for index, given in enumerate(self.release.values):
            if given.content is None:
                is_json = given.flag == "--set-json" and len(list(values.json_trees(given.argument))) == 1
                yield File(
                    "values" if is_json else "text", given.flag, given.argument, self.mounts[:1], input_index=index
                )
            elif b"{{" in given.content:
                text = given.content.decode("utf-8-sig", errors="surrogateescape")
                yield File("values", given.argument, text, self.mounts[:1], input_index=index)

    @cached_property
    def _defining(self) -> list[File]:
        return [file for file in self.files if file.kind == "template" and "define" in file.text]

    def helper(self, name: str) -> Helper | None:
        if name not in self._helpers:
            sources = (file.sources[0] for file in self._defining if name in file.text)
            found = (Helper(source, tuple(step for step in source.steps if step.define == name)) for source in sources)
            self._helpers[name] = next((helper for helper in found if helper.steps), None)
        return self._helpers[name]

    def full_path(self, values_at: ValuePath, path: ValuePath) -> ValuePath:
        """Where the user sets what the chart mounted at `values_at` reads as `path`."""
        is_global = path[:1] == ("global",)
        only_its_own = (
            is_global and not values.dig(self.settings, *path) and values.dig(self.settings, *values_at, *path)
        )
        return path if is_global and not only_its_own else values_at + path

    def template(self, helm_name: str) -> tuple[File, Mount] | None:
        """The file that Helm calls so, in a "# Source:" comment or an error."""
        return self._by_name.get(helm_name)

    @cached_property
    def _by_name(self) -> dict[str, tuple[File, Mount]]:
        return {f"{mount.source}{file.path}": (file, mount) for file in self.files for mount in file.mounts}
