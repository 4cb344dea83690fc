"""The `ignore` entries of the configuration."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from helmidem.ci.config import Config, IgnoreEntry
from helmidem.ci.scope import CheckedScope, defining_path, within
from helmidem.ignores.acceptance import Acceptance, accept, is_judged
from helmidem.model.findings import Field, Finding
from helmidem.model.release import Release


def suppress(config: Config, release: Release, finding: Finding) -> Finding:
    """Mark the finding as ignored if the configuration's entries together cover every one of its fields."""
    entries = [entry for entry in config.ignore if _matches(entry, release, finding)]
    acceptances = [
        Acceptance(entry.reason, entry.deployers, tuple(field for field in finding.fields if _covers(entry, field)))
        for entry in entries
    ]
    return accept(release, finding, acceptances)


def stale(config: Config, scope: CheckedScope) -> Iterator[str]:
    for entry in config.ignore:
        reach = entry.paths or config.paths or (config.folder,)
        if not all(within(path, scope.searched) for path in reach):
            continue
        unchecked = [release for release in scope.unchecked if _is_for(entry, release)]
        if any(not within(defining_path(release), config.exclude) for release in unchecked):
            continue
        checked = [report for report in scope.checked if _is_for(entry, report.release)]
        if unchecked and not checked:
            continue
        if checked and not any(is_judged(entry.deployers, report.release) for report in checked):
            continue
        if not any(_matches(entry, report.release, finding) for report in checked for finding in report.findings):
            yield f"{entry.place}: stale ignore: it matches no finding"


def _is_for(entry: IgnoreEntry, release: Release) -> bool:
    if "chart" not in entry.matchers:
        return True
    places = filter(None, [release.path, release.origin and release.origin.file])
    by_reference = bool(release.remote) and fnmatchcase(release.chart, entry.matchers["chart"])
    return by_reference or any(within(place, entry.paths) for place in places)


def _matches(entry: IgnoreEntry, release: Release, finding: Finding) -> bool:
    wanted, cause = entry.matchers, finding.cause
    files = [place.file for place in (cause, cause.via) if place] if cause else []
    names_fields = "object" in wanted or "pointer" in wanted
    return (
        wanted.get("rule", finding.rule) == finding.rule
        and wanted.get("id", finding.id) == finding.id
        and ("file" not in wanted or any(fnmatchcase(file, wanted["file"]) for file in files))
        and (not names_fields or any(_covers(entry, field) for field in finding.fields))
        and _is_for(entry, release)
    )


def _covers(entry: IgnoreEntry, field: Field) -> bool:
    pointer = entry.matchers.get("pointer", "*")
    return fnmatchcase(f"{field.kind}/{field.name}", entry.matchers.get("object", "*")) and (
        fnmatchcase(field.pointer, pointer) or fnmatchcase(field.pointer, f"{pointer}/*")
    )
