"""How much of a chart's volatile calls an exploration reached."""

import json
import re
from typing import Any, NamedTuple

from helmidem.model.findings import Location
from helmidem.model.release import ValueInput, ValuePath
from helmidem.model.setting_path import setting_name


class UnreachedCall(NamedTuple):
    """A volatile call for which no values were found, and what stopped the search."""

    file: str
    line: int
    function: str
    reason: str
    via: Location | None = None  # the include that would lead to it, if it is in a helper


class Coverage(NamedTuple):
    """The count of a chart's volatile calls, and those among them that did not run."""

    calls: int
    reached: int
    unreached: tuple[UnreachedCall, ...] = ()


def values_flag(path: ValuePath, value: Any) -> ValueInput:
    """The plainest of Helm's flags that sets exactly this value."""
    name = setting_name(path)
    if isinstance(value, str) and re.fullmatch(r"(?!(?i:true|false|null)$)([A-Za-z][\w./-]*)?", value):
        return ValueInput("--set", f"{name}={value}")
    is_plain = value is None or isinstance(value, bool)  # `--set` would make a number an integer, unlike a file
    return ValueInput("--set" if is_plain else "--set-json", f"{name}={json.dumps(value, default=str)}")
