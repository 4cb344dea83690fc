"""SARIF 2.1.0. Ignored findings are left out: GitHub would show them as open alerts, suppressed or not."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from helmidem.checks.rules.catalog import RULES
from helmidem.checks.rules.rule import Rule
from helmidem.model.report import Report
from helmidem.reports import phrases
from helmidem.reports.formats import annotations
from helmidem.reports.formats.json import dump

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_UNCHECKED = Rule(
    annotations.UNCHECKED,
    "render",
    "the release could not be checked",
    "The chart does not render with these values, or one of its inputs cannot be read.",
    "Pass the values that the chart needs, or list it under `exclude` in .helmidem.yaml.",
)
_PASSED_OVER = Rule(
    annotations.PASSED_OVER,
    "render",
    "something that deploys a chart, or may, was not checked",
    "helmidem cannot tell from this file which chart it installs, or with which values.",
    "Do what the message says, or list the file under `exclude` or `accept-partial` in .helmidem.yaml.",
)


def render(report: Report) -> str:
    rules = {**RULES, _UNCHECKED.name: _UNCHECKED, _PASSED_OVER.name: _PASSED_OVER}
    invocation = {
        "executionSuccessful": report.exit_status("never") == 0,
        "toolExecutionNotifications": [{"level": "note", "message": _message(note)} for note in report.notes],
    }
    run = {
        "tool": {
            "driver": {"name": "helmidem", "version": version("helmidem"), "rules": [*map(_rule, rules.values())]}
        },
        "invocations": [invocation],
        "results": [_result(remark, list(rules).index(remark.rule)) for remark in annotations.of(report)],
    }
    return dump({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": rule.why},
        "help": {"text": rule.remedy, "markdown": f"{rule.why}\n\n{rule.remedy}"},
        "properties": {"tags": ["helm", rule.category]},
    }


def _result(annotation: annotations.Annotation, rule_index: int) -> dict[str, Any]:
    location = {
        "artifactLocation": {"uri": quote(annotation.place.file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": annotation.place.line},
    }
    return {
        "ruleId": annotation.rule,
        "ruleIndex": rule_index,
        "level": annotation.severity,
        "message": _message(annotation.text),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"helmidem/v1": annotation.fingerprint},
    }


def _message(text: str) -> dict[str, str]:
    """The text as a SARIF message, in which `[text](target)` would be a link and `{0}` a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", phrases.printable(text)).replace("](", "] (")}
