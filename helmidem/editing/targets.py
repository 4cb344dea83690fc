"""Where a release's edits go."""

import os
import re
from pathlib import Path

from helmidem import files, yamlio
from helmidem.deployers import reader_of
from helmidem.model import Release
from helmidem.model.release import ValuesTarget

_HEAD_COMMENT = re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:---|[ \t]*#.*|\s*)\n)*")
_GENERATED = re.compile(
    rb"(?im)do not (edit|modify)( (this file|it|manually|by hand|directly))?\W*$|@generated|^# Source: \S+/templates/"
    rb"|\b(file|code) (is |was |has been )?(auto-?|automatically )?generated"
)


def values_target(release: Release) -> ValuesTarget | None:
    """A deployer's reader knows the place. For a chart that no deployer's file names, it is the last values file."""
    if release.origin:
        unknown = f"helmidem cannot edit the values of a {release.origin.kind}; put them into it by hand"
        return _checked(release.values_target or ValuesTarget(release.origin.file, refusal=unknown))
    given = [value.argument for value in release.values if value.flag == "--values"]
    return _checked(ValuesTarget(given[-1])) if given else None


def rules_target(release: Release) -> ValuesTarget | None:
    """The `spec` of the release's Application."""
    origin = release.origin
    if not origin or not reader_of("ignoreDifferences", release):
        return None
    target = ValuesTarget(origin.file, origin.line, ("spec",))
    if origin.kind != "Application" or (release.values_target and release.values_target.refusal):
        return target._replace(refusal="no Application of its own is on disk; `helmidem check` prints the rules for it")
    return _checked(target)


def real_file(target: ValuesTarget) -> str:
    """One name for a file, whichever links lead to it: its path from the working directory."""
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
    if any(isinstance(document, dict) and "sops" in document for document in yamlio.load_all(content, file)):
        return f"{file} is encrypted; put the values in with `sops edit`, or into a plain file after it"
    return None
