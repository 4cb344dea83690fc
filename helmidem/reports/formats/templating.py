"""What the Markdown and HTML templates in pages/ are given."""

from collections import Counter
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from helmidem.checks.deployers import VERDICTS
from helmidem.model.report import Report
from helmidem.reports import explored, fix_words, passed_over, phrases
from helmidem.reports.formats import tally


def environment(**settings: Any) -> Environment:
    made = Environment(
        loader=PackageLoader("helmidem.reports.formats", "pages"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **settings,
    )
    made.globals.update(explored=explored, fix_words=fix_words, phrases=phrases, tally=tally, state=tally.state)
    made.globals.update(STATES=tally.STATES, VERDICTS=VERDICTS, passed_over=passed_over)
    return made


def overview(report: Report) -> dict[str, Any]:
    releases = tally.worst_first(report)
    return {
        "report": report,
        "releases": releases,
        "title": phrases.telling_apart(report, lambda checked: phrases.title(checked.release)),
        "states": Counter(map(tally.state, releases)),
        "deployers": tally.deployers_in(report),
    }
