"""Workflow commands, which GitHub Actions shows as annotations on a pull request's lines."""

from helmidem.model.report import Report
from helmidem.reports import phrases
from helmidem.reports.formats import annotations

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    lines = [
        command(remark.severity, remark.text, **remark.place._asdict(), title=f"helmidem {remark.rule}")
        for remark in annotations.of(report)
    ]
    return "".join([*lines, *(command("notice", note, title="helmidem") for note in report.notes)])


def command(level: str, message: str, **properties: object) -> str:
    listed = ",".join(f"{name}={_escaped(str(value), _IN_PROPERTY)}" for name, value in properties.items())
    return f"::{level}{' ' if listed else ''}{listed}::{_escaped(message, _IN_MESSAGE)}\n"


def _escaped(text: str, table: dict[int, str]) -> str:
    return phrases.for_log(text).translate(table)
