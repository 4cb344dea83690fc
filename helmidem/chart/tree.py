"""A chart with its subcharts, and where each one's values and templates sit in a release."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from helmidem.model.findings import Location
from helmidem.model.release import ValuePath
from helmidem.support import values, yamlio
from helmidem.support.errors import HelmidemError
from helmidem.support.text import exact_text_of

# New contents for files of a chart and its subcharts, by the chart that holds each and its path there. None deletes.
FileChanges = Mapping[tuple["Chart", str], bytes | None]


@dataclass(eq=False)
class Chart:
    """A chart's files, with its subcharts."""

    files: dict[str, bytes]  # its own, by path; subcharts' are not among them
    shown: str = ""  # what a report puts before those paths, such as "charts/db-1.0.0.tgz/db/"
    subcharts: list["Chart"] = field(default_factory=list)
    as_on_disk: bool = True  # else Helm must be given an archive of it

    @cached_property
    def metadata(self) -> dict[str, Any]:
        metadata = yamlio.load(self.files["Chart.yaml"], f"{self.shown}Chart.yaml")
        if not isinstance(metadata, dict):
            raise HelmidemError(f"{self.shown}Chart.yaml: it must be a map with apiVersion, name and version")
        return metadata

    @property
    def name(self) -> str:
        return str(self.metadata.get("name"))

    @cached_property
    def version(self) -> str | None:
        """The chart's version as it is written. To YAML, 1.10 would be a number."""
        for document in yamlio.compose_all(self.files["Chart.yaml"])[:1]:
            for key, value in document.value:
                if key.value == "version":
                    return str(value.value)
        return None

    @property
    def is_library(self) -> bool:
        return self.metadata.get("type") == "library"

    @property
    def dependencies_file(self) -> str:
        return "requirements.yaml" if "requirements.yaml" in self.files else "Chart.yaml"

    @cached_property
    def dependencies(self) -> list[dict[str, Any]]:
        return self.entries_in(self.dependencies_file)

    def entries_in(self, name: str) -> list[dict[str, Any]]:
        """The `dependencies` of Chart.yaml, Chart.lock or their older forms."""
        listed = values.dig(yamlio.load(self.files.get(name, b""), self.shown + name), "dependencies")
        return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []

    @cached_property
    def own_defaults(self) -> dict[str, Any]:
        return values.shared_from_file(self.files.get("values.yaml", b""), f"{self.shown}values.yaml")

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """Its values.yaml over those of its subcharts."""
        return values.merge({key: chart.defaults for key, chart, _ in self.uses_of_subcharts()}, self.own_defaults)

    @cached_property
    def schema(self) -> Any:
        try:
            return json.loads(self.files.get("values.schema.json", b"{}"))
        except ValueError:
            return {}  # Helm has its say about that

    def text(self, path: str) -> str:
        return exact_text_of(self.files.get(path, b""))

    def edited(self, changes: FileChanges) -> "Chart":
        """A copy of the chart and its subcharts with these files changed, added or deleted."""
        files = {**self.files, **{path: content for (chart, path), content in changes.items() if chart is self}}
        kept = {path: content for path, content in files.items() if content is not None}
        return Chart(kept, self.shown, [subchart.edited(changes) for subchart in self.subcharts], as_on_disk=False)

    def all_files(self) -> dict[str, bytes]:
        """The files of the chart and its subcharts, by the names that a report shows."""
        return {part.shown + path: content for part in self.walk() for path, content in part.files.items()}

    def with_files(self, files: Mapping[str, bytes]) -> "Chart":
        """A copy with these files changed or added, by the names that a report shows."""
        inside = (
            (part, name.removeprefix(part.shown), content)
            for part in self.walk()
            for name, content in files.items()
            if name.startswith(part.shown)
        )
        return self.edited(
            {(part, path): content for part, path, content in inside if not path.startswith(("charts/", "../"))}
        )

    def walk(self) -> Iterator["Chart"]:
        yield self
        for subchart in self.subcharts:
            yield from subchart.walk()

    def uses_of_subcharts(self) -> Iterator[tuple[str, "Chart", dict[str, Any]]]:
        """Each use of a subchart: its key in the values, the subchart, and its entry among the dependencies."""
        for chart in self.subcharts:
            entries = [entry for entry in self.dependencies if entry.get("name") == chart.name]
            if sum(other.name == chart.name for other in self.subcharts) > 1:
                entries = [entry for entry in entries if entry.get("version") == chart.metadata.get("version")]
            for entry in entries or [{}]:
                yield str(entry.get("alias") or chart.name), chart, entry

    def subchart_called(self, key: str, version: str) -> "Chart | None":
        """The subchart that Helm knows by this name or alias."""
        names = [entry.get("name") for entry in self.dependencies if entry.get("alias") == key] + [key]
        named = [subchart for name in names for subchart in self.subcharts if subchart.name == name]
        return next((subchart for subchart in named if subchart.version == version), named[0] if named else None)

    def as_top(self) -> "Mount":
        return Mount(self, (), f"{self.name}/", None)

    def mount(self, parent: "Mount", key: str, subchart: "Chart") -> "Mount":
        """A subchart's place in a release of this chart."""
        entry = parent.entry or self._entry_of(key)
        return Mount(subchart, (*parent.values_at, key), f"{parent.source}charts/{key}/", entry)

    def mounts(self, settings: Mapping[str, Any], *, everything: bool = False) -> list["Mount"]:
        """This chart, then each use of a subchart that `settings` seem to leave enabled.

        It is a guess, to guide a search. A verdict rests on Helm's own answer, which `TemplateSet.mounts` has.
        """
        found = [self.as_top()]
        for parent in found:
            for key, subchart, entry in parent.chart.uses_of_subcharts():
                if everything or _enabled(entry, settings, parent.values_at):
                    found.append(self.mount(parent, key, subchart))
        return found

    def _entry_of(self, key: str) -> Location | None:
        text = self.text(self.dependencies_file)
        for word in ("alias", "name"):
            if found := re.search(rf"""(?m)^[ \t-]+(\{{.*)?{word}: *["']?{re.escape(key)}(?![\w.-])""", text):
                return Location(self.dependencies_file, text.count("\n", 0, found.start()) + 1)
        return None


class Mount(NamedTuple):
    """One use of a chart in a release. A subchart with two aliases has two."""

    chart: Chart
    values_at: ValuePath
    source: str  # how Helm's "# Source:" comments and errors begin; it holds aliases, not folders
    entry: Location | None  # the top chart's line that brings it in


def _enabled(entry: Mapping[str, Any], settings: Mapping[str, Any], parent: ValuePath) -> bool:
    for condition in str(entry.get("condition") or "").split(","):
        path = tuple(condition.strip().split("."))
        for place in [path, parent + path] if path[0] == "global" else [parent + path]:
            if isinstance(setting := values.dig(settings, *place), bool):
                return setting
    tags = [values.dig(settings, "tags", str(tag)) for tag in entry.get("tags") or ()]
    return True in tags or False not in tags
