"""Changes at places in the user's files, and the files that they make."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from helmidem import files
from helmidem.editing.targets import real_file
from helmidem.editing.yaml_edit import edited
from helmidem.model.edits import FileEdit
from helmidem.model.release import ValuesTarget


class Change(NamedTuple):
    """A tree to merge in at a place."""

    target: ValuesTarget
    tree: Mapping[str, Any]


def file_edits(changes: Iterable[Change]) -> list[FileEdit]:
    """Of the files that the changes alter, in order of name. Raises NotEditableError."""
    edits: dict[str, FileEdit] = {}
    # From the end of a file, so that each target's line is still right when its turn comes.
    for change in sorted(changes, key=lambda change: -change.target.line):
        file = real_file(change.target)
        if file not in edits:
            content = files.read(file)
            edits[file] = FileEdit(file, content, content)
        edits[file] = edits[file]._replace(new=edited(edits[file].new, change.target, change.tree))
    return sorted(edit for edit in edits.values() if edit.new != edit.old)


def contents_after(changes: Iterable[Change]) -> dict[str, bytes]:
    return {edit.file: edit.new for edit in file_edits(changes)}
