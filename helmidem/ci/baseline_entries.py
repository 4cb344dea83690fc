"""How a baseline knows a gap and a finding, and when a known one has grown into a new one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from helmidem.checks.deployers import DEPLOYERS, worst
from helmidem.model.findings import Field, Finding, Verdict
from helmidem.model.gap import Gap


class KnownGap(NamedTuple):
    """One name of a gap's subject. The last two fields are set only for what was read from version 1."""

    kind: str
    subject: str = ""
    shortened: bool = False  # the subject has lost its folders
    unnamed: int = 0  # in place of a subject: how many more names there were


def known_gaps(gaps: Iterable[Gap]) -> frozenset[KnownGap]:
    return frozenset(KnownGap(gap.kind, name) for gap in gaps for name in gap.names or ("",))


def covers(known: Collection[KnownGap], current: Collection[KnownGap]) -> bool:
    """Whether the baseline has every one of a run's gaps."""
    new = Counter(gap.kind for gap in current if gap not in known and _shortened(gap) not in known)
    return all(count <= sum(gap.unnamed for gap in known if gap.kind == kind) for kind, count in new.items())


def has_outlived(known: Collection[KnownGap], current: Collection[KnownGap]) -> bool:
    """Whether the baseline names a gap that the run does not have."""
    still_there = {*current, *map(_shortened, current)}
    return any(gap not in still_there for gap in known if not gap.unnamed)


def _shortened(gap: KnownGap) -> KnownGap:
    return KnownGap(gap.kind, re.sub(r"\S*/|(?<=\w):\d+", "", gap.subject), shortened=True)


class KnownFinding(NamedTuple):
    """What a finding was like when the baseline was written."""

    rule: str
    severity: str
    helm: int  # the major version, on which some verdicts depend
    verdicts: Mapping[str, Verdict]
    fields: frozenset[str]
    explored: bool = False  # only --explore finds it


def known_finding(finding: Finding, helm_major: int) -> KnownFinding:
    fields = frozenset(map(_field_key, finding.fields))
    explored = finding.reached_with is not None
    return KnownFinding(finding.rule, finding.severity, helm_major, finding.verdicts, fields, explored)


def merged(old: KnownFinding, new: KnownFinding) -> KnownFinding:
    """One entry that covers both."""
    both = (old.verdicts, new.verdicts)
    return new._replace(
        severity="error" if "error" in (old.severity, new.severity) else "warning",
        verdicts={
            name: worst(verdicts.get(name, "stable") for verdicts in both) for name in {*old.verdicts, *new.verdicts}
        },
        fields=old.fields | new.fields,
        explored=old.explored and new.explored,
    )


def growth(old: KnownFinding, new: KnownFinding) -> str | None:
    """How the finding has become worse than the baseline has it, if it has."""
    if added := sorted(new.fields - old.fields):
        return f"not its field {added[0]}"
    if (old.severity, new.severity) == ("warning", "error"):
        return "as a warning"
    for name, deployer in DEPLOYERS.items():
        comparable = deployer.has_lookup(lambda: old.helm) == deployer.has_lookup(lambda: new.helm)
        before, now = old.verdicts.get(name), new.verdicts.get(name)
        if comparable and before and now and worst([before, now]) != before:
            return f"under {name} it has gone from {before} to {now}"
    return None


def _field_key(field: Field) -> str:
    kind = f"{field.kind}.{field.group}" if field.group else field.kind
    return f"{kind} {field.namespace}/{field.name} {field.pointer}".rstrip()
