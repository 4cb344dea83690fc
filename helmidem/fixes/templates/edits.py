"""Edits to a chart as data, and the chart that they make."""

import codecs
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from helmidem.charts.tree import Chart
from helmidem.fixes.templates.declarations import NewValue, with_new_value
from helmidem.model.edits import FileEdit
from helmidem.templates.sources import File, edited


class TemplateEdit(NamedTuple):
    """Other text for a stretch of a chart's file."""

    file: str  # from the top chart's folder
    start: int
    end: int
    text: str

    def overlaps(self, other: "TemplateEdit") -> bool:
        return self != other and self.file == other.file and self.start < other.end and other.start < self.end


class NewFile(NamedTuple):
    """A template that an edit needs."""

    file: str
    text: str


@dataclass(frozen=True)
class Patch:
    """All that one finding takes."""

    advice: tuple[str, ...] = ()
    edits: tuple[TemplateEdit, ...] = ()
    new_files: tuple[NewFile, ...] = ()
    new_values: tuple[NewValue, ...] = ()
    cautions: tuple[str, ...] = ()

    def __add__(self, other: "Patch") -> "Patch":
        return Patch(
            (*self.advice, *other.advice),
            (*self.edits, *other.edits),
            (*self.new_files, *other.new_files),
            (*self.new_values, *other.new_values),
            (*self.cautions, *other.cautions),
        )

    @property
    def files(self) -> set[str]:
        named = {*(edit.file for edit in self.edits), *(new.file for new in self.new_files)}
        return named | {f"{value.folder}values.yaml" for value in self.new_values}

    def clashes_with(self, other: "Patch") -> bool:
        return any(edit.overlaps(theirs) for edit in self.edits for theirs in other.edits)


def is_editable(file: File) -> bool:
    return file.kind != "values" and file.path is not None and ".tgz/" not in file.shown


def patched(chart: Chart, patches: Iterable[Patch]) -> Chart:
    """A copy with the patches made. What several of them share is made once."""
    whole = sum(patches, Patch())
    files = dict(_files_of(chart))
    by_file = defaultdict(list)
    for edit in dict.fromkeys(whole.edits):
        by_file[edit.file].append((edit.start, edit.end, edit.text))
    for name, edits in by_file.items():
        files[name] = _with_edits(files[name], edits)
    for new_file in whole.new_files:
        files.setdefault(new_file.file, new_file.text.encode())
    for new_value in dict.fromkeys(whole.new_values):
        files |= with_new_value(files, new_value)
    return _with_files(chart, files)


def changed_files(before: Chart, after: Chart) -> list[FileEdit]:
    old = dict(_files_of(before))
    return [FileEdit(name, old.get(name), new) for name, new in sorted(_files_of(after)) if new != old.get(name)]


def _files_of(chart: Chart) -> Iterator[tuple[str, bytes]]:
    return ((part.shown + path, content) for part in chart.walk() for path, content in part.files.items())


def _with_edits(content: bytes, edits: list[tuple[int, int, str]]) -> bytes:
    """The byte order mark and the line ends stay as they are."""
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    text = content.decode("utf-8-sig", errors="surrogateescape")
    if "\r\n" in text:
        edits = [(start, end, new.replace("\r\n", "\n").replace("\n", "\r\n")) for start, end, new in edits]
    return mark + edited(text, edits).encode(errors="surrogateescape")


def _with_files(chart: Chart, files: Mapping[str, bytes]) -> Chart:
    inside = {
        name.removeprefix(chart.shown): content for name, content in files.items() if name.startswith(chart.shown)
    }
    is_own = ("templates/", "values.")
    own = {path: content for path, content in inside.items() if path in chart.files or path.startswith(is_own)}
    return Chart(own, chart.shown, [_with_files(subchart, files) for subchart in chart.subcharts], as_on_disk=False)
