"""What `helmidem list` prints: the releases that a check would take, and what it would not check."""

from collections.abc import Sequence
from typing import Any

from helmidem.checks.deployers import deployers_of
from helmidem.model.release import PassedOver, ToCheck, Unreadable, release_in
from helmidem.reports.formats.json import SCHEMA_VERSION, dump, identity_of, passed_over_data
from helmidem.reports.gap_words import gap_in_words
from helmidem.reports.phrases import for_log, table
from helmidem.support.wording import counted

_HEADINGS = ("NAME", "NAMESPACE", "DEPLOYER", "CHART", "FROM")


def as_json(releases: Sequence[ToCheck], passed_over: Sequence[PassedOver], notes: Sequence[str]) -> str:
    data = {"releases": list(map(_data, releases)), "passed_over": list(map(passed_over_data, passed_over))}
    return dump({"schema": SCHEMA_VERSION, **data, "notes": notes})


def _data(found: ToCheck) -> dict[str, Any]:
    release = release_in(found)
    return {
        **identity_of(release),
        "deployers": [deployer.name for deployer in deployers_of(release)],
        "error": found.reason if isinstance(found, Unreadable) else None,
        "unresolved": list(map(gap_in_words, release.unresolved)),
    }


def as_text(releases: Sequence[ToCheck], passed_over: Sequence[PassedOver], notes: Sequence[str]) -> str:
    heading, *rows = table([_HEADINGS, *map(_row, releases)])
    lines = [heading] if releases else []
    for found, row in zip(releases, rows, strict=True):
        lines.append(row)
        if isinstance(found, Unreadable):
            lines.append(f"  cannot be checked: {found.reason}")
        lines += [f"  not resolved: {gap_in_words(gap)}" for gap in release_in(found).unresolved]
    if passed_over:
        lines += ["", "Not checked:", *map(_passed_over_line, passed_over)]
    lines += ["", *(f"note: {note}" for note in notes)]
    lines.append(f"{counted(len(releases), 'release')} to check, {counted(len(passed_over), 'place')} not checked")
    return for_log("\n".join(lines).lstrip("\n")) + "\n"


def _passed_over_line(entry: PassedOver) -> str:
    effect = " (accepted)" if entry.accepted else " (fails a check)" if entry.deploys else ""
    return f"  {entry.file}:{entry.line}: {gap_in_words(entry.gap)}{effect}"


def _row(found: ToCheck) -> tuple[str, ...]:
    release = release_in(found)
    place = f"{release.origin.file}:{release.origin.line}" if release.origin else ""
    through = f"({release.variant})" if release.variant else ""
    if isinstance(found, Unreadable) and not (release.origin or release.path):
        return "?", "?", "?", "?", release.chart
    cells = (release.name, release.namespace, ",".join(release.deployers) or "any", release.chart, f"{place} {through}")
    return tuple(" ".join(cell.split()) for cell in cells)
