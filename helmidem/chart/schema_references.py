"""Schemas that refer to other documents. Helm reads any file or URL that one names, and quotes it in its errors."""

import json
import re
from typing import Any

from helmidem.chart.tree import Chart, FileChanges
from helmidem.support.boundary import Boundary

_SCHEMA = "values.schema.json"
_BUILT_INTO_HELM = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?")


def no_schemas(chart: Chart) -> FileChanges:
    """The changes that delete every values.schema.json, for a copy whose values need no validating."""
    return {(part, _SCHEMA): None for part in chart.walk()}


def drop_referring_schemas(chart: Chart, boundary: Boundary) -> list[str]:
    """Take those that lead past the boundary out of the chart and its subcharts, and give their names."""
    if boundary.trust:
        return []
    referring = [part for part in chart.walk() if _leads_out(part.files.get(_SCHEMA) or b"{}", boundary)]
    for part in referring:
        del part.files[_SCHEMA]
        chart.as_on_disk = False
    return [part.shown + _SCHEMA for part in referring]


def _leads_out(schema: bytes, boundary: Boundary) -> bool:
    """Whether it refers to a file or, for an untrusted run, to anything."""
    entries: list[tuple[str, Any]] = []
    try:
        json.loads(schema.decode("utf-8-sig", errors="replace"), object_pairs_hook=entries.extend)
    except RecursionError:
        return True  # Helm's parser may get further
    except ValueError:  # by default, Helm says what is wrong with it
        if boundary.untrusted:
            return True
    references = [value for key, value in entries if isinstance(value, str) and _is_foreign(key, value)]
    return any(boundary.untrusted or not reference.startswith(("http://", "https://")) for reference in references)


def _is_foreign(key: str, value: str) -> bool:
    if key == "$schema":
        return not _BUILT_INTO_HELM.fullmatch(value)
    return key in ("$ref", "$dynamicRef", "$recursiveRef") and not value.startswith("#")
