"""A report as text for a person or a program: one module a format, each with `render(report) -> str`."""

from importlib import import_module

from helmidem.model import FailOn, Report

FORMATS = ("text", "summary", "json", "sarif", "github", "gitlab", "junit", "markdown", "html")


def render(
    report: Report,
    format_name: str = "text",
    *,
    color: bool = False,
    fail_on: FailOn = "error",
    width: int | None = None,
) -> str:
    """`width` is that of the terminal, if the report goes to one."""
    for_terminal: dict[str, object] = {"color": color, "width": width}
    settings: dict[str, dict[str, object]] = {
        "text": for_terminal,
        "summary": for_terminal,
        "junit": {"fail_on": fail_on},
    }
    return str(import_module(f"{__name__}.{format_name}").render(report, **settings.get(format_name, {})))
