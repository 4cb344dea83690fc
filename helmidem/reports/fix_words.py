"""A fix in the words that the formats share."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from textwrap import indent
from typing import Any

from helmidem.model.detail import Detail
from helmidem.model.fix import Fix, Unproven
from helmidem.model.release import ValuePath
from helmidem.model.report import ReleaseReport
from helmidem.model.setting_path import PLACEHOLDER, SettingPath, setting_name
from helmidem.reports import explored
from helmidem.reports.phrases import printable, to_show
from helmidem.support import values, yamlio
from helmidem.support.wording import some_of

_NEEDS = 3  # in the default report
_SHORT_NEED = 40  # characters; such a need fits in the heading


def parts_with_a_fix(report: ReleaseReport) -> list[ReleaseReport]:
    """The release or, if it was explored, those of its features that have a fix."""
    return [part for part in report.features or [report] if part.fix]


def fix_heading(report: ReleaseReport, quoted: Callable[[str], str] = str) -> str:
    """What the values do. Text that comes from the user's files goes through `quoted`."""
    assert report.fix
    effect = "fix part of it"
    if report.fix.complete:
        effect = "fix all that is not ignored" if any(finding.ignored for finding in report.findings) else "fix it"
    origin, subject = report.release.origin, "These values"
    if reached_with := next((finding.reached_with for finding in report.findings), None):
        subject = f"With {quoted(explored.settings_in_brief(reached_with))}, these values"
        effect += " and keep the feature on"
    if origin:
        subject += f" for {quoted(report.release.name)} alone" if origin.own_place else f" in {quoted(origin.file)}"
    need = f"; needs {quoted(report.fix.needs[0])}" if _has_one_short_need(report.fix) else ""
    return f"{subject} {effect} (proven by rendering{need})"


def _has_one_short_need(fix: Fix) -> bool:
    return len(fix.needs) == 1 and len(fix.needs[0]) <= _SHORT_NEED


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
    if origin and origin.own_place:
        place = printable(f"Other releases are made from {origin.file} too. These values belong {origin.own_place}.")
        return f"# {' '.join(place.split())}\n{fix_yaml(report.fix)}"
    as_text = bool(report.release.inline_values_at and target and target.form == "text")
    return fix_yaml(report.fix, report.release.inline_values_at, as_text=as_text)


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
        first += f"  # {_what_to_put(value, name, fix)}" + (f": {form}" if form else "")
    return [first, *rest]


def _what_to_put(placeholder: object, name: str, fix: Fix) -> str:
    if any(secret.name == placeholder for secret in fix.secrets):
        return "replace with your Secret's name"
    is_issuer = "issuer" in name.lower() and "REPLACE" not in str(placeholder)
    return "replace with your issuer's name" if is_issuer else "replace with your own"


def fix_in_brief(fix: Fix) -> str:
    settings = []
    for path, value in values.leaves(fix.values):
        name = values.dotted(path)
        if isinstance(value, list) and (inside := [entry for entry in fix.supply if entry.startswith(f"{name}[")]):
            settings += [f"{entry}=…" for entry in inside]
        else:
            shown = value if isinstance(value, str) else json.dumps(value)
            settings.append(f"{name}={'…' if name in fix.supply or PLACEHOLDER in shown else shown}")
    return ", ".join(settings)


def about_misses(report: ReleaseReport, *, details: bool = True) -> Iterator[str]:
    """That the search found no fix, or none for the rest, with what came nearest."""
    if report.unproven:
        yield f"No safe values were found{' for the rest' if report.fix else ''}. Nearest, and not proven:"
        yield from (f"  {miss_in_brief(miss)}" for miss in report.unproven[: None if details else 1])


def miss_in_brief(miss: Unproven) -> str:
    return f"{fix_in_brief(Fix(complete=False, values=miss.values))} stops it, but {miss.reason}"


def about_fix(fix: Fix, *, details: bool = True, commands_are: str = "in --details") -> Iterator[str]:
    """What to know before the values are deployed. The lines that are indented are commands."""
    if not _has_one_short_need(fix):
        shown = fix.needs if details or len(fix.needs) <= _NEEDS + 1 else fix.needs[:_NEEDS]
        yield from (f"needs {need}" for need in shown)
        if more := len(fix.needs) - len(shown):
            yield f"needs {more} more, which --details lists"
    if details:
        yield from (f"still changes: {left}" for left in fix.leaves)
    elif fix.leaves:
        yield f"still changes: {some_of(fix.leaves, 2)}"
    yield from (f"caution: {caution}" for caution in to_show(fix.cautions, details=False))
    if details:
        yield from details_of(fix)
    elif fix.keep:
        yield f"on an installed release, copy the installed passwords and keys first; the commands are {commands_are}"


def details_of(fix: Fix) -> Iterator[str]:
    """What the default report leaves out of a fix."""
    if fix.keep:
        yield "on an installed release, copy the installed passwords and keys first:"
        yield from ("  " + command.replace("\n", "\n    ") for command in fix.keep)
    yield from (f"caution: {caution}" for caution in fix.cautions if isinstance(caution, Detail))
    yield from (f"also proven: {fix_in_brief(other)}" for other in fix.alternatives)
