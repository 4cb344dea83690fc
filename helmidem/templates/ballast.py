"""The large files that Helm loads for each render and that templates hardly ever read. Copies go without them."""

import re
from functools import lru_cache

from helmidem.charts.tree import Chart

NAMES_FILES = re.compile(r"Files(?<!\wFiles)\b")
_BALLAST = ("README.md", "CHANGELOG.md", "crds/")
_TAKES_ANY_FILE = re.compile(r'Files(?<!\wFiles)\b(?!\.(?:Get|Lines|Glob +"\w))')


@lru_cache(maxsize=8)
def ballast_of(chart: Chart) -> tuple[str, ...]:
    """How their paths begin, in this chart and its subcharts."""
    texts = (part.text(path) for part in chart.walk() for path in part.files if path.startswith("templates/"))
    readers = "\n".join(filter(NAMES_FILES.search, texts))
    return () if _TAKES_ANY_FILE.search(readers) else tuple(name for name in _BALLAST if name not in readers)
