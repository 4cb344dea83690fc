"""The diff that `helmidem fix` prints. `git apply` takes it, and it shows no value that is in the user's files.

git wants each removed line of a plain diff, and the line after each change. Where one of those holds a value, the
change is shown with its values hidden, in a form that git skips, and a binary patch follows.
"""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from helmidem.apply.git_delta import delta_patch
from helmidem.apply.private_text import MASK, masked_template, masked_yaml
from helmidem.model.edits import FileEdit, Plan
from helmidem.support import values
from helmidem.support.boundary import repository_root
from helmidem.support.diffs import CONTEXT, LineMatcher, diff_of, header_of, lines_of
from helmidem.support.logins import HIDDEN


class Diff(NamedTuple):
    """The edits as text."""

    text: bytes
    folder: Path | None  # where `git apply` takes it; None if no patch can be made without a secret in it


class _Masked(NamedTuple):
    """An edit, and both of its sides with MASK for what may not be shown."""

    edit: FileEdit
    old: bytes
    new: bytes


def diff_of_plan(plan: Plan, supplied: Collection[str]) -> Diff:
    """`supplied` holds the values of `--supply`. A fix shows those that are names, and the rest are secret."""
    shown = {str(value) for edit in plan.releases if edit.fix for _, value in values.leaves(edit.fix.values)}
    is_chart = any(edit.patches_chart for edit in plan.releases)
    return private_diff(plan.files, set(supplied) - shown, is_chart=is_chart)


def private_diff(edits: Sequence[FileEdit], secrets: Collection[str] = (), *, is_chart: bool = False) -> Diff:
    folder = _folder_for([Path(edit.file).resolve() for edit in edits])
    named = [edit._replace(file=str(Path(edit.file).resolve().relative_to(folder))) for edit in edits]
    sides = [_masked(edit, secrets, is_chart=is_chart) for edit in named]
    patches = [_plain_patch(masked) or _hidden_patch(masked, folder) for masked in sides]
    if None in patches:  # git must not be able to apply a part of the edit
        return Diff(b"".join(line for masked in sides for line in _for_reading(masked)), None)
    return Diff(b"".join(filter(None, patches)), folder)


def _folder_for(paths: Sequence[Path]) -> Path:
    """`git apply` takes no path that leads up, so it runs here or else at the top of the repository."""
    if all(path.is_relative_to(Path.cwd()) for path in paths):
        return Path.cwd()
    common = Path(os.path.commonpath([path.parent for path in paths]))
    return repository_root(common) or common


def _masked(edit: FileEdit, secrets: Collection[str], *, is_chart: bool) -> _Masked:
    old, new = edit.old or b"", edit.new
    if is_chart and Path(edit.file).name not in ("values.yaml", "values.schema.json"):
        return _Masked(edit, masked_template(old, new), masked_template(new, old))
    return _Masked(edit, masked_yaml(old, new, is_new=False), masked_yaml(new, old, is_new=True, secrets=secrets))


def _plain_patch(masked: _Masked) -> bytes | None:
    """None if it would show a line with a value in it."""
    private = {
        line.rstrip(b"\n")
        for real, mask in ((masked.edit.old or b"", masked.old), (masked.edit.new, masked.new))
        for line, masked_line in zip(lines_of(real), lines_of(mask), strict=True)
        if MASK in masked_line
    }
    patch = diff_of([masked.edit], lambda line: line.rstrip(b"\n") in private)
    return patch if private.isdisjoint(line[1:] for line in patch.split(b"\n")) else None


def _hidden_patch(masked: _Masked, folder: Path) -> bytes | None:
    edit = masked.edit
    from_the_top = (folder / edit.file).relative_to(repository_root(folder) or folder)
    delta = delta_patch(str(from_the_top), edit.old, edit.new, masked.new) if edit.old else None
    return delta and b"".join(_for_reading(masked)) + delta


def _for_reading(masked: _Masked) -> Iterator[bytes]:
    """Hunks that git passes over, since their headers are not its own."""
    yield header_of(masked.edit)
    old, new = ([_with_hidden(line) for line in lines_of(side)] for side in (masked.old, masked.new))
    matcher = LineMatcher(lines_of(masked.edit.old or b""), lines_of(masked.edit.new))
    for group in matcher.get_grouped_opcodes(CONTEXT):
        yield b"@@ line %d @@\n" % (group[0][1] + 1)
        for operation, old_start, old_end, new_start, new_end in group:
            yield from ((b" " if operation == "equal" else b"-") + line for line in old[old_start:old_end])
            yield from (b"+" + line for line in new[new_start:new_end] if operation != "equal")


def _with_hidden(line: bytes) -> bytes:
    return re.sub(MASK + b"+", HIDDEN.encode(), line).rstrip(b"\r\n") + b"\n"
