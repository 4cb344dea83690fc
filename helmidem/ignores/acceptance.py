"""Ignores that a user wrote, which may be limited to some deployers and to some fields."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from helmidem.checks.deployers import deployers_of
from helmidem.model.findings import Field, Finding
from helmidem.model.release import Release
from helmidem.support.wording import joined


class Acceptance(NamedTuple):
    """What one comment or entry accepts of a finding."""

    reason: str
    deployers: tuple[str, ...]  # empty: all
    fields: tuple[Field, ...]


def accept(release: Release, finding: Finding, acceptances: Sequence[Acceptance]) -> Finding:
    """Mark the finding as ignored if all of its fields are accepted under each deployer that suffers from it."""
    if not acceptances:
        return finding
    judged = [deployer.name for deployer in deployers_of(release)]
    suffering = [name for name in judged if finding.verdicts.get(name, "stable") != "stable"] or judged
    left = [name for name in suffering if not _is_accepted_under(name, finding, acceptances)]
    if not left:
        return replace(finding, ignored="; ".join(dict.fromkeys(acceptance.reason for acceptance in acceptances)))
    limits = dict.fromkeys(name for acceptance in acceptances for name in acceptance.deployers)
    if outside := [name for name in left if limits and name not in limits]:
        said = f"its ignore is only for {joined(list(limits))}, and it is not stable under {joined(outside)}"
        return replace(finding, advice=(said, *finding.advice))
    return finding


def is_judged(deployers: Sequence[str], release: Release) -> bool:
    """Whether an ignore for these deployers could have matched a finding of the release."""
    return not deployers or any(deployer.name in deployers for deployer in deployers_of(release))


def _is_accepted_under(deployer: str, finding: Finding, acceptances: Sequence[Acceptance]) -> bool:
    in_force = [
        acceptance for acceptance in acceptances if deployer in acceptance.deployers or not acceptance.deployers
    ]
    accepted = {field for acceptance in in_force for field in acceptance.fields}
    return bool(in_force) and accepted >= set(finding.fields)
