"""What deploying a change does to one release, as a report tells it. Nothing in it is secret."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class DiffLine(NamedTuple):
    """One line of an object's diff."""

    mark: Literal["+", "-", "~"]
    text: str


class ObjectChange(NamedTuple):
    """An object that is added, removed or changed."""

    kind: str
    name: str
    namespace: str  # empty for a kind that has none
    change: Literal["added", "removed", "changed"]
    pointers: tuple[str, ...] = ()
    restarts: bool = False  # its pods are replaced
    group: str = ""
    hook: bool = False
    lines: tuple[DiffLine, ...] = ()  # without the labels that only follow the chart's version
    follows_version: bool = False  # it has such labels


@dataclass(frozen=True, kw_only=True)
class ReleasePreview:
    """The change to one release under the deployers to which it is all the same."""

    change: Literal["added", "removed", "renamed", "changed"] = "changed"
    deployers: tuple[str, ...] = ()
    old_name: str | None = None  # as NAMESPACE/NAME, if it is renamed
    old_chart_version: str | None = None
    objects: tuple[ObjectChange, ...] = ()
    consequences: tuple[str, ...] = ()  # those that are no finding, such as a restart
