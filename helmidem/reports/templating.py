"""What the Markdown and HTML templates in pages/ are given."""

from collections import Counter
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from helmidem.deployers import VERDICTS
from helmidem.model import Report
from helmidem.reports import explored, fix_words, phrases, places, tally, text


def environment(**settings: Any) -> Environment:
    made = Environment(
        loader=PackageLoader("helmidem.reports", "pages"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **settings,
    )
    made.globals.update(
        explored=explored, fix_words=fix_words, phrases=phrases, places=places, text=text, state=tally.state
    )
    made.globals.update(STATES=tally.STATES, VERDICTS=VERDICTS)
    return made


def overview(report: Report) -> dict[str, Any]:
    releases = tally.worst_first(report)
    return {
        "report": report,
        "releases": releases,
        "states": Counter(map(tally.state, releases)),
        "deployers": tally.deployers_in(report),
    }
