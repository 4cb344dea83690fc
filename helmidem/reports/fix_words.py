"""A fix in the words that the formats share."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from helmidem import values, yamlio
from helmidem.model import Fix, ReleaseReport, ValuePath


def fix_heading(report: ReleaseReport) -> str:
    assert report.fix
    effect = "make it idempotent" if report.fix.complete else "stop part of it"
    where = f" in {report.release.origin.file}" if report.release.origin else ""
    return f"These values{where} {effect} (proven by rendering)"


def values_to_paste(report: ReleaseReport) -> str:
    """The fix's values, as they go into the file that the release was read from."""
    assert report.fix
    return fix_yaml(report.fix, report.release.origin.values_at if report.release.origin else ())


def fix_yaml(fix: Fix, under: ValuePath = ()) -> str:
    """The values, nested `under` a deployer's keys, with each placeholder marked."""
    return "\n".join(_yaml_lines(values.nest(under, fix.values), (), len(under), fix)) + "\n"


def _yaml_lines(tree: Mapping[str, Any], path: ValuePath, skipped: int, fix: Fix) -> Iterator[str]:
    indent = "  " * len(path)
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield indent + yamlio.dump({key: 0}).removesuffix(" 0\n")
            yield from _yaml_lines(value, (*path, key), skipped, fix)
        else:
            first, *rest = yamlio.dump({key: value}).splitlines()
            yield indent + first + ("  # yours" if values.dotted((*path, key)[skipped:]) in fix.supply else "")
            yield from (indent + line for line in rest)


def fix_in_brief(fix: Fix) -> str:
    settings = []
    for path, value in values.leaves(fix.values):
        name = values.dotted(path)
        shown = value if isinstance(value, str) else json.dumps(value)
        settings.append(f"{name}={'…' if name in fix.supply else shown}")
    return ", ".join(settings)


def about_fix(fix: Fix) -> Iterator[str]:
    yield from (f"needs {need}" for need in fix.needs)
    yield from (f"still moves: {left}" for left in fix.leaves)
    if fix.keep:
        yield "on an installed release, keep the current values first:"
        yield from ("  " + command.replace("\n", "\n    ") for command in fix.keep)
    for other in fix.alternatives:
        yield f"also proven: {fix_in_brief(other)}"
