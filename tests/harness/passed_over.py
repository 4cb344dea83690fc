"""What the readers say that they do not check."""

from helmidem.chart.session import open_session
from helmidem.inputs.discover import find_releases
from helmidem.model.options import Options


def passed_over(*paths, **options):
    with open_session(Options(**options)) as session:
        return find_releases(paths, session).passed_over
