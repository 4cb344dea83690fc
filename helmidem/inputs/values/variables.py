"""Expands shell-style variables in a deployer's file."""

import re
from collections.abc import Mapping

VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|([*#$@!?\d-]|\w+))", re.ASCII)


def expand(text: str, variables: Mapping[str, str]) -> str:
    """Replace `$NAME` and `${NAME}` as Go's os.Expand does: with nothing if they are not set."""
    return VARIABLE.sub(lambda found: variables.get(found[1] or found[2], ""), text)
