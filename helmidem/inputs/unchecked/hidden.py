"""Names what may deploy a chart from a hidden folder, where a search does not go."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from helmidem.inputs.files import paths
from helmidem.model.gap import Gap
from helmidem.model.release import PassedOver
from helmidem.support.boundary import Boundary
from helmidem.support.errors import HelmidemError

# Other tools fill these with files that are not the user's.
FOLDERS_OF_TOOLS = re.compile(r"\.(git|hg|svn|terraform|terragrunt-cache|tox|nox|direnv|.*venv|.*cache)|node_modules")
_DEPTH = 4
_SIGN = re.compile(
    rb"(?m)helm\.toolkit\.fluxcd\.io/|^kind: *Application|^helmCharts:|^releases:|^[^#\n]*\bhelm (install|upgrade) "
)


def left_in(folder: Path, boundary: Boundary, depth: int = 1) -> Iterator[PassedOver]:
    if FOLDERS_OF_TOOLS.fullmatch(folder.name) or depth > _DEPTH or not os.access(folder, os.R_OK | os.X_OK):
        return
    if boundary.excludes(folder) or folder.is_symlink() or not boundary.admits(folder):
        return
    if paths.is_chart(folder):
        yield PassedOver(str(folder / "Chart.yaml"), 1, Gap("hidden", "chart"), deploys=False)
        return
    for entry in boundary.entries(folder):
        if entry.is_dir():
            yield from left_in(entry, boundary, depth + 1)
        elif paths.is_yaml(entry) and entry.is_file() and (line := _line_of_a_sign(entry, boundary)):
            yield PassedOver(str(entry), line, Gap("hidden", "file"), deploys=False)


def _line_of_a_sign(file: Path, boundary: Boundary) -> int | None:
    try:
        text = boundary.read(file)
    except HelmidemError:
        return None
    found = _SIGN.search(text)
    return text.count(b"\n", 0, found.start()) + 1 if found else None
