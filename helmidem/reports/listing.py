"""What `helmidem list` prints: the releases that a check would take, and what it would pass over."""

from collections.abc import Sequence
from typing import Any

from helmidem.deployers import deployers_of
from helmidem.model.release import PassedOver, ToCheck, Unreadable, release_in
from helmidem.reports.json import SCHEMA_VERSION, dump
from helmidem.reports.phrases import for_log
from helmidem.wording import counted

_HEADINGS = ("NAME", "NAMESPACE", "DEPLOYER", "CHART", "FROM")


def as_json(releases: Sequence[ToCheck], passed_over: Sequence[PassedOver], notes: Sequence[str]) -> str:
    return dump(
        {
            "schema": SCHEMA_VERSION,
            "releases": list(map(_data, releases)),
            "passed_over": [entry._asdict() for entry in passed_over],
            "notes": list(notes),
        }
    )


def _data(found: ToCheck) -> dict[str, Any]:
    release = release_in(found)
    origin = release.origin
    return {
        "chart": release.chart,
        "name": release.name,
        "namespace": release.namespace,
        "deployers": [deployer.name for deployer in deployers_of(release)],
        "variant": release.variant,
        "origin": origin
        and {"file": origin.file, "line": origin.line, "kind": origin.kind, "values_at": list(origin.values_at)},
        "error": found.reason if isinstance(found, Unreadable) else None,
        "unresolved": list(release.unresolved),
    }


def as_text(releases: Sequence[ToCheck], passed_over: Sequence[PassedOver], notes: Sequence[str]) -> str:
    rows = [_HEADINGS, *map(_row, releases)]
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    heading, *table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines = [heading] if releases else []
    for found, row in zip(releases, table, strict=True):
        lines.append(row)
        if isinstance(found, Unreadable):
            lines.append(f"  cannot be checked: {found.reason}")
        lines += [f"  not resolved: {gap}" for gap in release_in(found).unresolved]
    if passed_over:
        lines += ["", "Passed over:", *(f"  {entry.file}:{entry.line}: {entry.reason}" for entry in passed_over)]
    lines += ["", *(f"note: {note}" for note in notes)]
    lines.append(f"{counted(len(releases), 'release')} to check, {len(passed_over)} passed over")
    return for_log("\n".join(lines).lstrip("\n")) + "\n"


def _row(found: ToCheck) -> tuple[str, ...]:
    release = release_in(found)
    place = f"{release.origin.file}:{release.origin.line}" if release.origin else ""
    through = f"({release.variant})" if release.variant else ""
    if isinstance(found, Unreadable) and not (release.origin or release.path):
        return "?", "?", "?", "?", release.chart
    cells = (release.name, release.namespace, ",".join(release.deployers) or "any", release.chart, f"{place} {through}")
    return tuple(" ".join(cell.split()) for cell in cells)
