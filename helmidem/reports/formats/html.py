"""One page for a fleet, which needs no server and loads nothing."""

import base64
import hashlib
import re
from importlib.resources import files

from helmidem.model.report import Report
from helmidem.reports import phrases
from helmidem.reports.formats.templating import environment, overview


def render(report: Report) -> str:
    pages = files("helmidem.reports.formats") / "pages"
    style, script = ((pages / name).read_text("utf-8") for name in ("report.css", "report.js"))
    policy = f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    template = environment(autoescape=True).get_template("report.html.j2")
    page = template.render(overview(report), style=style, script=script, policy=policy)
    # The page may be printed to a CI log. A character reference shows the same, and is no runner command.
    return re.sub(r"(?m)^\s*:(?=:)|#(?=#(?:vso)?\[)", _last_as_reference, phrases.printable(page))


def _last_as_reference(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}&#{ord(found[0][-1])};"


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
