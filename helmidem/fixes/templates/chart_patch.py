"""A patch as data, and the chart that it makes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from helmidem.chart.templates.sources import File
from helmidem.chart.templates.syntax import Step
from helmidem.chart.tree import Chart
from helmidem.fixes.templates.declarations import NewValue, with_new_value
from helmidem.model.edits import FileEdit
from helmidem.support.text import TextEdit, edited_file, exact_text_of

STORE_FILE = "templates/0-generated.yaml"  # a Secret for the texts that no other Secret holds
_ROOT = re.compile(r"""(?P<string>"(?:\\.|[^"\\])*"|`[^`]*`)|\$(?:\.|(?!\w))""")


class TemplateEdit(NamedTuple):
    """A text edit, with the file of the chart that it is for."""

    file: str  # from the top chart's folder
    edit: TextEdit

    def clashes_with(self, other: "TemplateEdit") -> bool:
        """Whether only one of the two can be made."""
        return self != other and self.file == other.file and self.edit.overlaps(other.edit)


class AddedTemplate(NamedTuple):
    """A helper or an object that an edit needs, for the end of a file that may be new."""

    file: str
    text: str


@dataclass(frozen=True)
class ChartPatch:
    """The changes to a chart for one finding. With no edits, it is only advice."""

    advice: tuple[str, ...] = ()
    edits: tuple[TemplateEdit, ...] = ()
    added: tuple[AddedTemplate, ...] = ()
    new_values: tuple[NewValue, ...] = ()
    cautions: tuple[str, ...] = ()
    reads_back: bool = False  # it keeps a generated text through an upgrade

    def __add__(self, other: "ChartPatch") -> "ChartPatch":
        return ChartPatch(
            (*self.advice, *other.advice),
            (*self.edits, *other.edits),
            (*self.added, *other.added),
            (*self.new_values, *other.new_values),
            (*self.cautions, *other.cautions),
            self.reads_back or other.reads_back,
        )

    @property
    def files(self) -> set[str]:
        """The files that it changes or adds."""
        named = {*(edit.file for edit in self.edits), *(new.file for new in self.added)}
        return named | {f"{value.folder}values.yaml" for value in self.new_values}

    @property
    def uses_the_store(self) -> bool:
        return any(new.file.endswith(STORE_FILE) for new in self.added)

    def clashes_with(self, other: "ChartPatch") -> bool:
        """Whether the two write different text in one place."""
        return any(edit.clashes_with(theirs) for edit in self.edits for theirs in other.edits)


def replacing(file: File, start: int, end: int, text: str) -> TemplateEdit:
    """The edit that puts `text` in place of a stretch of the file."""
    return TemplateEdit(file.shown, TextEdit(start, end, text))


def inserting(file: File, at: int, text: str) -> TemplateEdit:
    """The edit that adds `text` at a place in the file."""
    return replacing(file, at, at, text)


def with_plain_dot(file: File, at: int, actions: str) -> str:
    """Write `.` for `$` in actions for this place, as authors do, unless a `with` or a `range` has moved the dot."""
    block = block_at(file, at)
    while block and not block.keyword.endswith(("with", "range")):
        block = block.parent
    return actions if block else plain_dot(actions)


def plain_dot(actions: str) -> str:
    """Write `.` for `$` in actions whose dot is the root context."""
    return _ROOT.sub(lambda found: found["string"] or ".", actions)


def block_at(file: File, at: int) -> Step | None:
    """The innermost `if`, `with`, `range` or `define` that is open at a place in the file."""
    last = next((step for step in reversed(file.sources[0].steps) if step.end <= at), None)
    return last and (last.parent if last.keyword in ("", "end") else last)


def is_within(step: Step, block: Step | None) -> bool:
    """Whether the step stands in the block, at any depth. None stands for the whole file."""
    return step.parent is block or (step.parent is not None and is_within(step.parent, block))


def is_editable(file: File) -> bool:
    """Whether the file is a template or a text of the chart's own, and not inside an archive."""
    return file.kind != "values" and file.path is not None and ".tgz/" not in file.shown


def patched(chart: Chart, patches: Iterable[ChartPatch]) -> Chart:
    """Copy the chart with the patches made. What several of them share is made once."""
    whole = sum(patches, ChartPatch())
    files = chart.all_files()
    for name in {edit.file for edit in whole.edits}:
        files[name] = edited_file(files[name], [edit for file, edit in dict.fromkeys(whole.edits) if file == name])
    for name, text in whole.added:
        content = files.get(name, b"")
        if text not in (held := exact_text_of(content)).replace("\r\n", "\n"):
            gap = "" if not held else "\n" if held.endswith("\n") else "\n\n"
            files[name] = edited_file(content, [TextEdit(len(held), len(held), gap + text)])
    for new_value in dict.fromkeys(whole.new_values):
        files |= with_new_value(files, new_value)
    return chart.with_files(files)


def changed_files(before: Chart, after: Chart) -> list[FileEdit]:
    """List the files that differ or are new, in order of name."""
    old = before.all_files()
    return [
        FileEdit(name, old.get(name), new) for name, new in sorted(after.all_files().items()) if new != old.get(name)
    ]
