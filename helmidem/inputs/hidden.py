"""What may deploy a chart from a hidden folder. A search does not go there, but says what it has left."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from helmidem.boundary import Boundary
from helmidem.errors import HelmidemError
from helmidem.inputs import paths
from helmidem.model.release import PassedOver

# Other tools fill these with files that are not the user's.
_OF_TOOLS = re.compile(r"\.(git|hg|svn|terraform|terragrunt-cache|tox|nox|direnv|.*venv|.*cache)|node_modules")
_DEPTH = 4
_SIGN = re.compile(
    rb"(?m)helm\.toolkit\.fluxcd\.io/|^kind: *Application|^helmCharts:|^releases:|^[^#\n]*\bhelm (install|upgrade) "
)
_ADVICE = "in a hidden folder, which is not searched; name it, or exclude it"


def left_in(folder: Path, boundary: Boundary, depth: int = 1) -> Iterator[PassedOver]:
    if _OF_TOOLS.fullmatch(folder.name) or depth > _DEPTH or not os.access(folder, os.R_OK | os.X_OK):
        return
    if boundary.excludes(folder) or folder.is_symlink() or not boundary.admits(folder):
        return
    if paths.is_chart(folder):
        yield PassedOver(str(folder / "Chart.yaml"), 1, f"a chart {_ADVICE}")
        return
    for entry in boundary.entries(folder):
        if entry.is_dir():
            yield from left_in(entry, boundary, depth + 1)
        elif paths.is_yaml(entry) and entry.is_file() and (line := _line_of_a_sign(entry, boundary)):
            yield PassedOver(str(entry), line, f"it may deploy a chart, {_ADVICE}")


def _line_of_a_sign(file: Path, boundary: Boundary) -> int | None:
    try:
        text = boundary.read(file)
    except HelmidemError:
        return None
    found = _SIGN.search(text)
    return text.count(b"\n", 0, found.start()) + 1 if found else None
