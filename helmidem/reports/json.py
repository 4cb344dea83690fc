"""The JSON report. Keys may be added, here and in report.schema.json; none may change or go."""

import json
from typing import Any

from helmidem.model import Cause, Finding, Fix, ReleaseReport, Report
from helmidem.model.coverage import Coverage

SCHEMA_VERSION = 1


def render(report: Report) -> str:
    return dump(as_data(report))


def dump(data: object) -> str:
    """With "##[" spelled another way, since a CI runner would obey it in a log."""
    return json.dumps(data, indent=2).replace("##[", r"#\u0023[").replace("##vso[", r"#\u0023vso[") + "\n"


def as_data(report: Report) -> dict[str, Any]:
    return {
        "schema": SCHEMA_VERSION,
        "helm": report.helm,
        "releases": [_release(release) for release in report.releases],
        "notes": list(report.notes),
        "passed_over": [entry._asdict() for entry in report.passed_over],
    }


def _release(report: ReleaseReport) -> dict[str, Any]:
    release, origin = report.release, report.release.origin
    return {
        "chart": release.chart,
        "name": release.name,
        "namespace": release.namespace,
        "variant": release.variant,
        "origin": origin
        and {"file": origin.file, "line": origin.line, "kind": origin.kind, "values_at": list(origin.values_at)},
        "status": report.status,
        "error": report.error,
        "verdicts": dict(report.verdicts),
        "findings": [_finding(finding) for finding in report.findings],
        "fix": report.fix and _fix(report.fix),
        "ignore_differences": list(report.ignore_differences),
        "notes": list(report.notes),
        "chart_version": report.chart_version,
        "coverage": report.coverage and _coverage(report.coverage),
        "features": [_feature(feature) for feature in report.features],
        "error_accepted": report.error_accepted,
    }


def _feature(feature: ReleaseReport) -> dict[str, Any]:
    return {
        "reached_with": _reached_with(feature.findings[0]) if feature.findings else None,
        "findings": [finding.id for finding in feature.findings],
        "fix": feature.fix and _fix(feature.fix),
        "ignore_differences": list(feature.ignore_differences),
    }


def _reached_with(finding: Finding) -> dict[str, Any] | None:
    reached = finding.reached_with
    return {"values": reached.values, "api_versions": list(reached.api_versions)} if reached else None


def _coverage(coverage: Coverage) -> dict[str, Any]:
    unreached = [call._asdict() | {"via": call.via and call.via._asdict()} for call in coverage.unreached]
    return {"calls": coverage.calls, "reached": coverage.reached, "unreached": unreached}


def _finding(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "rule": finding.rule,
        "category": finding.category,
        "severity": finding.severity,
        "message": finding.message,
        "cause": finding.cause and _cause(finding.cause),
        "fields": [field._asdict() for field in finding.fields],
        "restarts": list(finding.restarts),
        "consequences": list(finding.consequences),
        "verdicts": dict(finding.verdicts),
        "advice": list(finding.advice),
        "patch": finding.patch,
        "anchor": finding.anchor and finding.anchor._asdict(),
        "ignored": finding.ignored,
        "value": finding.value,
        "reached_with": _reached_with(finding),
    }


def _cause(cause: Cause) -> dict[str, Any]:
    return {
        "file": cause.file,
        "line": cause.line,
        "column": cause.column,
        "function": cause.function,
        "via": cause.via and cause.via._asdict(),
    }


def _fix(fix: Fix) -> dict[str, Any]:
    return {
        "complete": fix.complete,
        "values": fix.values,
        "supply": list(fix.supply),
        "needs": list(fix.needs),
        "remaining": list(fix.remaining),
        "leaves": list(fix.leaves),
        "secrets": [{"name": secret.name, "keys": list(secret.keys)} for secret in fix.secrets],
        "keep": list(fix.keep),
        "alternatives": [_fix(alternative) for alternative in fix.alternatives],
        "formats": dict(fix.formats),
        "cautions": list(fix.cautions),
        "rehearsal": fix.rehearsal
        and {"passed": fix.rehearsal.passed, "steps": [step._asdict() for step in fix.rehearsal.steps]},
    }
