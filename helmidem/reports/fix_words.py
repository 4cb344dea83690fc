"""A fix in the words that the formats share."""

import json
import re
from collections.abc import Iterator, Mapping
from textwrap import indent
from typing import Any

from helmidem import values, yamlio
from helmidem.model import Fix, ReleaseReport, ValuePath
from helmidem.model.remedy import SettingPath, setting_name


def fix_heading(report: ReleaseReport) -> str:
    assert report.fix
    effect = "stop part of it"
    if report.fix.complete:
        has_ignored = any(finding.ignored for finding in report.findings)
        effect = "stop all that is not ignored" if has_ignored else "make it idempotent"
    where = f" in {report.release.origin.file}" if report.release.origin else ""
    return f"These values{where} {effect} (proven by rendering)"


def rules_heading(report: ReleaseReport) -> str:
    """What the `ignoreDifferences` rules are for."""
    standing = (finding for finding in report.findings if not finding.ignored)
    objects = {(field.kind, field.name) for finding in standing for field in finding.fields}
    if report.fix and not report.fix.complete:
        return "Under Argo CD, this in the Application hides the rest"
    has_ignored = any(finding.ignored for finding in report.findings)
    if has_ignored and objects.isdisjoint((rule.get("kind"), rule.get("name")) for rule in report.ignore_differences):
        return "Under Argo CD, what is ignored here stays out of sync; this in the Application hides it"
    if report.fix:
        return "Or, under Argo CD, this in the Application hides it"
    return "Under Argo CD, this in the Application hides it"


def values_to_paste(report: ReleaseReport) -> str:
    """The fix's values, as they go into the file that the release was read from."""
    assert report.fix
    origin, target = report.release.origin, report.release.values_target
    as_text = bool(origin and origin.values_at and target and target.form == "text")
    return fix_yaml(report.fix, origin.values_at if origin else (), as_text=as_text)


def fix_yaml(fix: Fix, under: ValuePath = (), *, as_text: bool = False) -> str:
    """The values with each placeholder marked, nested `under` a deployer's keys, as a map or as text."""
    text = "\n".join(_map_lines(fix.values, (), fix)) + "\n"
    for key in reversed(under):
        text = f"{_key(key)}{' |' if as_text else ''}\n{indent(text, '  ')}"
        as_text = False
    return text


def _key(key: str) -> str:
    return yamlio.dump({key: 0}).removesuffix(" 0\n")


def _map_lines(tree: Mapping[str, Any], path: SettingPath, fix: Fix) -> Iterator[str]:
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            yield _key(key)
            yield from (f"  {line}" for line in _map_lines(value, (*path, key), fix))
        elif isinstance(value, list) and value:
            yield _key(key)
            yield from (f"  {line}" for line in _list_lines(value, (*path, key), fix))
        else:
            yield from _marked({key: value}, value, (*path, key), fix)


def _list_lines(items: list[Any], path: SettingPath, fix: Fix) -> Iterator[str]:
    for index, item in enumerate(items):
        if isinstance(item, Mapping) and item:
            first, *rest = _map_lines(item, (*path, index), fix)
            yield f"- {first}"
            yield from (f"  {line}" for line in rest)
        else:
            yield from _marked([item], item, (*path, index), fix)


def _marked(entry: object, value: object, path: SettingPath, fix: Fix) -> list[str]:
    first, *rest = yamlio.dump(entry).splitlines()
    name = setting_name(path)
    if name in fix.supply:
        form = fix.formats.get(name, "")
        if isinstance(value, str):  # Helm would read bare digits as a number, and print a long one as 4.8291357e+08
            form = re.sub(r"^(\d+ digits|a whole number)", r"\1, in quotes", form)
        first += f"  # yours: {form}" if form else "  # yours"
    return [first, *rest]


def fix_in_brief(fix: Fix) -> str:
    settings = []
    for path, value in values.leaves(fix.values):
        name = values.dotted(path)
        if isinstance(value, list) and (inside := [entry for entry in fix.supply if entry.startswith(f"{name}[")]):
            settings += [f"{entry}=…" for entry in inside]
        else:
            shown = value if isinstance(value, str) else json.dumps(value)
            settings.append(f"{name}={'…' if name in fix.supply else shown}")
    return ", ".join(settings)


def about_fix(fix: Fix) -> Iterator[str]:
    yield from (f"needs {need}" for need in fix.needs)
    yield from (f"still moves: {left}" for left in fix.leaves)
    if fix.keep:
        yield "on an installed release, keep the current values first:"
        yield from ("  " + command.replace("\n", "\n    ") for command in fix.keep)
    yield from (f"caution: {caution}" for caution in fix.cautions)
    for other in fix.alternatives:
        yield f"also proven: {fix_in_brief(other)}"
