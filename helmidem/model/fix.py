"""A fix as a report holds it: in words and commands."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class NeededSecret(NamedTuple):
    """A Secret that the user must create before a fix is deployed."""

    name: str
    keys: tuple[str, ...]


class Unproven(NamedTuple):
    """Values that stop a change and were not proven harmless, with the difference that they make."""

    values: Mapping[str, Any]
    reason: str


class RehearsalStep(NamedTuple):
    """One thing that was done, or looked at, on the throwaway API server."""

    name: str
    passed: bool
    detail: str = ""


class Rehearsal(NamedTuple):
    """How a fix fared on a throwaway API server."""

    passed: bool
    steps: tuple[RehearsalStep, ...]


@dataclass(frozen=True, kw_only=True)
class Fix:
    """Values that were proven to stop findings, and what the user must do to use them."""

    complete: bool
    values: Mapping[str, Any]
    supply: tuple[str, ...] = ()  # dotted paths of the placeholders
    needs: tuple[str, ...] = ()
    remaining: tuple[str, ...] = ()  # ids of findings
    leaves: tuple[str, ...] = ()  # the same, in words
    secrets: tuple[NeededSecret, ...] = ()
    keep: tuple[str, ...] = ()  # shell commands that carry an installed release's current values over
    alternatives: tuple[Fix, ...] = ()
    formats: Mapping[str, str] = field(default_factory=dict)  # for a path in `supply`: what must take its place
    cautions: tuple[str, ...] = ()  # what to know before `keep` is run, or the values are deployed
    rehearsal: Rehearsal | None = None
