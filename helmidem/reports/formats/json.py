"""The JSON report. Keys may be added, here and in report.schema.json; none may change or go."""

import json
from typing import Any, NamedTuple

from helmidem.model.coverage import Coverage
from helmidem.model.findings import Finding
from helmidem.model.fix import Fix
from helmidem.model.preview import ReleasePreview
from helmidem.model.release import PassedOver, Release
from helmidem.model.report import ReleaseReport, Report
from helmidem.reports.gap_words import gap_in_words

SCHEMA_VERSION = 1


def render(report: Report) -> str:
    return dump(as_data(report))


def dump(data: object) -> str:
    """The data as JSON, with "##[" spelled another way, since a CI runner would obey it in a log."""
    return json.dumps(data, indent=2).replace("##[", r"#\u0023[").replace("##vso[", r"#\u0023vso[") + "\n"


def as_data(report: Report) -> dict[str, Any]:
    return {
        "schema": SCHEMA_VERSION,
        "helm": report.helm,
        "releases": [_release(release) for release in report.releases],
        "notes": list(report.notes),
        "passed_over": list(map(passed_over_data, report.passed_over)),
        **({"since": report.since} if report.since else {}),
    }


def passed_over_data(entry: PassedOver) -> dict[str, Any]:
    return _attributes(entry, "file line deploys accepted") | {"reason": gap_in_words(entry.gap)}


def identity_of(release: Release) -> dict[str, Any]:
    values_at = {"values_at": list(release.inline_values_at)}
    origin = release.origin and _attributes(release.origin, "file line kind") | values_at
    return _attributes(release, "chart name namespace variant") | {"origin": origin}


def _attributes(source: object, names: str) -> dict[str, Any]:
    """The attributes that go into the JSON as they are. Naming them keeps a new one from getting there unasked."""
    attributes = {name: getattr(source, name) for name in names.split()}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in attributes.items()}


def _release(report: ReleaseReport) -> dict[str, Any]:
    return {
        **identity_of(report.release),
        **_attributes(report, "status error verdicts"),
        "findings": [_finding(finding) for finding in report.findings],
        "fix": _fix_of(report),
        **_attributes(report, "ignore_differences notes chart_version"),
        "coverage": report.coverage and _coverage(report.coverage),
        "features": [_feature(feature) for feature in report.features],
        "error_accepted": report.error_accepted,
        **(_preview(report.preview) if report.preview else {}),
    }


def _preview(preview: ReleasePreview) -> dict[str, Any]:
    changes = [
        _attributes(change, "kind name namespace change pointers restarts group hook")
        | {"diff": [f"{line.mark} {line.text}" for line in change.lines]}
        for change in preview.objects
    ]
    return _attributes(preview, "change deployers old_name old_chart_version consequences") | {"changes": changes}


def _feature(feature: ReleaseReport) -> dict[str, Any]:
    return {
        "reached_with": _as_object(feature.findings[0].reached_with) if feature.findings else None,
        "findings": [finding.id for finding in feature.findings],
        "fix": _fix_of(feature),
        "ignore_differences": list(feature.ignore_differences),
    }


def _as_object(record: "NamedTuple | None") -> dict[str, Any] | None:
    return _attributes(record, " ".join(record._fields)) if record else None


def _coverage(coverage: Coverage) -> dict[str, Any]:
    unreached = [call._asdict() | {"via": _as_object(call.via)} for call in coverage.unreached]
    return _attributes(coverage, "calls reached") | {"unreached": unreached}


def _finding(finding: Finding) -> dict[str, Any]:
    cause = finding.cause
    return {
        **_attributes(finding, "id rule category severity message"),
        "cause": cause and _attributes(cause, "file line column function") | {"via": _as_object(cause.via)},
        "fields": list(map(_as_object, finding.fields)),
        **_attributes(finding, "restarts consequences verdicts advice patch ignored value"),
        "anchor": _as_object(finding.anchor),
        "reached_with": _as_object(finding.reached_with),
    }


def _fix_of(report: ReleaseReport) -> dict[str, Any] | None:
    """The fix has no values where the search found only unproven ones."""
    if not (report.fix or report.unproven):
        return None
    standing = tuple(finding.id for finding in report.findings if not finding.ignored)
    fix = report.fix or Fix(complete=False, values={}, remaining=standing)
    return _fix(fix) | {"unproven": [miss._asdict() for miss in report.unproven]}


def _fix(fix: Fix) -> dict[str, Any]:
    rehearsal = fix.rehearsal
    return {
        **_attributes(fix, "complete values supply needs remaining leaves keep formats cautions"),
        "secrets": list(map(_as_object, fix.secrets)),
        "alternatives": list(map(_fix, fix.alternatives)),
        "rehearsal": rehearsal and {"passed": rehearsal.passed, "steps": list(map(_as_object, rehearsal.steps))},
    }
