"""Writes a report in the format that the user chose."""

from collections.abc import Callable
from importlib import import_module
from typing import cast

from helmidem.model.options import FailOn
from helmidem.model.report import Report
from helmidem.reports.formats import summary, text

FORMATS = ("text", "summary", "json", "sarif", "github", "gitlab", "markdown", "html", "junit")
PREVIEW_FORMATS = ("text", "json", "markdown", "sarif", "github", "gitlab")


def render_report(
    report: Report,
    format_name: str = "text",
    *,
    color: bool = False,
    fail_on: FailOn = "error",
    width: int | None = None,
) -> str:
    """The report as text in one of `FORMATS`. `width` is that of the terminal, if the report goes to one."""
    if report.since and format_name == "text":
        return _writer("preview")(report, color=color, width=width)
    if report.since and format_name == "markdown":
        return _writer("preview_markdown")(report)
    if format_name == "text":
        return text.render(report, color=color, width=width, fail_on=fail_on)
    if format_name == "summary":
        return summary.render(report, color=color, width=width)
    if format_name == "junit":
        return _writer("junit")(report, fail_on=fail_on)
    return _writer(format_name)(report)


def _writer(module: str) -> Callable[..., str]:
    """The `render` of a module in `formats`. Importing them all, with Jinja, takes a tenth of a small check."""
    return cast(Callable[..., str], import_module(f"helmidem.reports.formats.{module}").render)
