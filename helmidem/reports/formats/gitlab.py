"""GitLab's Code Quality report."""

from helmidem.model.report import Report
from helmidem.reports.formats import annotations
from helmidem.reports.formats.json import dump


def render(report: Report) -> str:
    return dump([_issue(annotation) for annotation in annotations.of(report)])


def _issue(annotation: annotations.Annotation) -> dict[str, object]:
    severity = "major" if annotation.severity == "error" else "minor"
    is_unchecked = annotation.rule in (annotations.UNCHECKED, annotations.PASSED_OVER)
    return {
        # GitLab lets some HTML through in a description, and shows it on one line.
        "description": "; ".join(annotation.text.splitlines()).replace("<", "\u2039").replace(">", "\u203a"),
        "check_name": annotation.rule,
        "fingerprint": annotation.fingerprint,
        "severity": "critical" if is_unchecked and annotation.severity == "error" else severity,
        "location": {"path": annotation.place.file, "lines": {"begin": annotation.place.line}},
    }
