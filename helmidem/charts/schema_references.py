"""Schemas that refer to other documents. Helm reads any file or URL that one names, and quotes it in its errors."""

import json
import re
from typing import Any

from helmidem.charts.tree import Chart

_SCHEMA = "values.schema.json"
_BUILT_INTO_HELM = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?")


def drop_referring_schemas(chart: Chart) -> list[str]:
    """Takes them out of the chart and its subcharts, and gives their names."""
    referring = [part for part in chart.walk() if _refers_elsewhere(part.files.get(_SCHEMA) or b"{}")]
    for part in referring:
        del part.files[_SCHEMA]
        chart.as_on_disk = False
    return [part.shown + _SCHEMA for part in referring]


def _refers_elsewhere(schema: bytes) -> bool:
    entries: list[tuple[str, Any]] = []
    try:
        json.loads(schema, object_pairs_hook=entries.extend)
    except (ValueError, RecursionError):
        return True  # Helm's parser may get further
    return any(_is_foreign(key, value) for key, value in entries if isinstance(value, str))


def _is_foreign(key: str, value: str) -> bool:
    if key == "$schema":
        return not _BUILT_INTO_HELM.fullmatch(value)
    return key in ("$ref", "$dynamicRef", "$recursiveRef") and not value.startswith("#")
