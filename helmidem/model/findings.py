"""Findings: a cause, the fields that it moves, and a verdict for each deployer."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Verdict = Literal["stable", "once", "every-upgrade", "out-of-sync", "loops", "fails"]
Severity = Literal["error", "warning"]
Change = Literal["value", "order", "shape", "identity"]


class Location(NamedTuple):
    """A line of a file."""

    file: str
    line: int


class Cause(NamedTuple):
    """The place in a template, or in a value, that a finding comes from."""

    file: str  # relative to the chart; a user's values file as it was given
    line: int
    column: int
    function: str
    via: Location | None = None
    excerpt: str = ""  # the source line, with whatever might be secret blanked out

    @property
    def excerpt_start(self) -> int:
        """How many characters of a long line come before `excerpt`."""
        return max(0, self.column - 100)


class Field(NamedTuple):
    """A field of a rendered object, as a report names it."""

    kind: str
    name: str
    namespace: str
    pointer: str
    change: Change
    detail: str = ""
    group: str = ""
    hook: bool = False


class ReachedWith(NamedTuple):
    """What to add to the user's own input for a finding to show."""

    values: Mapping[str, Any]
    api_versions: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One cause, reached one way, with all of its fields."""

    id: str
    rule: str
    category: Literal["render", "cluster", "change"] = "render"
    severity: Severity = "error"
    message: str
    cause: Cause | None = None
    fields: tuple[Field, ...] = ()
    restarts: tuple[str, ...] = ()  # workloads, as Kind/name
    consequences: tuple[str, ...] = ()
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    advice: tuple[str, ...] = ()
    patch: str | None = None  # a unified diff for the chart's author, proven on a copy
    anchor: Location | None = None  # where annotations and inline ignores go; a path from the working directory
    ignored: str | None = None  # why it fails nothing
    reached_with: ReachedWith | None = None  # None: the user's own values show it
    value: str | None = None  # the dotted path of the value that put the field there, where one did


def finding_id(*parts: object) -> str:
    """An id from what a finding is about. Pass nothing that moves: no line number, no rendered value."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:12]
