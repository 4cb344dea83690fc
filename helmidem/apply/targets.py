"""Where a release's edits go, and the files that changes at those places make."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from helmidem.apply.yaml_edit import NotEditableError, with_changes
from helmidem.checks.deployers import reader_of
from helmidem.model.edits import FileEdit
from helmidem.model.release import Release, ValuesTarget
from helmidem.support import files, yamlio
from helmidem.support.writing import why_not_editable


class Change(NamedTuple):
    """A tree to merge in at a place."""

    target: ValuesTarget
    tree: Mapping[str, Any]


def file_edits(changes: Iterable[Change]) -> list[FileEdit]:
    """Of the files that the changes alter, in order of name. Raises NotEditableError."""
    by_file: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_file[real_file(change.target)].append(change)
    edits = []
    for file, own in sorted(by_file.items()):
        if reason := why_not_editable(file):
            raise NotEditableError(reason)
        content = files.read(file)
        edits.append(FileEdit(file, content, with_changes(content, own)))
    return [edit for edit in edits if edit.new != edit.old]


def contents_after(changes: Iterable[Change]) -> dict[str, bytes]:
    return {edit.file: edit.new for edit in file_edits(changes)}


_HEAD_COMMENT = re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:---|[ \t]*#.*|\s*)\n)*")
_GENERATED = re.compile(
    rb"(?im)do not (edit|modify)( (this file|it|manually|by hand|directly))?\W*$|@generated|^# Source: \S+/templates/"
    rb"|\b(file|code) (is |was |has been )?(auto-?|automatically )?generated"
)


def values_target(release: Release) -> ValuesTarget | None:
    """Find where the release's values are edited. For a chart that no deployer's file names, it is the last `-f`."""
    if release.origin:
        unknown = f"helmidem cannot edit the values of a {release.origin.kind}; put them into it by hand"
        return _checked(release.values_target or ValuesTarget(release.origin.file, refusal=unknown))
    given = [value.argument for value in release.values if value.flag == "--values"]
    return _checked(ValuesTarget(given[-1])) if given else None


def rules_target(release: Release) -> ValuesTarget | None:
    """Find where `ignoreDifferences` rules are added: in the `spec` of the release's Application."""
    origin = release.origin
    if not origin or not reader_of("ignoreDifferences", release):
        return None
    target = ValuesTarget(origin.file, origin.line, ("spec",))
    if origin.kind != "Application" or (release.values_target and release.values_target.refusal):
        return target._replace(refusal="no Application of its own is on disk; `helmidem check` prints the rules for it")
    return _checked(target)


def real_file(target: ValuesTarget) -> str:
    """Give the file's path from the working directory, which is the same whichever links lead to it."""
    return os.path.relpath(Path(target.file).resolve())


def _checked(target: ValuesTarget) -> ValuesTarget:
    return target if target.refusal else target._replace(refusal=_refusal(target.file))


def _refusal(file: str) -> str | None:
    if file == "-" or not Path(file).is_file():
        return "its last values are not in a file on disk; pass a file of your own with -f, after the others"
    content = files.read(file)
    head = _HEAD_COMMENT.match(content)
    if head and _GENERATED.search(head[0]):
        return f"{file} says that it is generated; put the values into what it is made from"
    documents = yamlio.load_all(content, file) if b"sops" in content.replace(b"\0", b"") else ()
    if any(isinstance(document, dict) and "sops" in document for document in documents):
        return f"{file} is encrypted; put the values in with `sops edit`, or into a plain file after it"
    return None
