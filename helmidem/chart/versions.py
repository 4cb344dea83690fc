"""Picks a version from a range. Helm is asked, since it has the library that Argo CD and Flux use for this too."""

import json
import re
from collections.abc import Iterable

from helmidem.chart.pack import pack
from helmidem.chart.tree import Chart
from helmidem.model.release import RenderSpec
from helmidem.support import yamlio
from helmidem.support.errors import HelmidemError, ProgramError
from helmidem.tools.helm import Helm

_VERSION = re.compile(r"v?\d+(\.\d+){0,2}(-[\dA-Za-z-]+(\.[\dA-Za-z-]+)*)?(\+[\dA-Za-z-]+(\.[\dA-Za-z-]+)*)?")
_NEWEST = b"""
{{- $newest := "" }}
{{- range .Values.versions }}
  {{- if semverCompare $.Values.range . }}
    {{- if eq ((semver .).Compare (semver ($newest | default .))) 0 1 }}{{ $newest = . }}{{ end }}
  {{- end }}
{{- end }}
newest: {{ quote $newest }}
"""


def newest_in_range(helm: Helm, names: Iterable[str], version_range: str) -> str:
    """The newest of the names that is a version in the range, or "" if none is."""
    given = {"versions": sorted(filter(_VERSION.fullmatch, names)), "range": version_range}
    files = {
        "Chart.yaml": b"{apiVersion: v2, name: versions, version: 1.0.0}",
        "values.yaml": json.dumps(given).encode(),
        "templates/newest.yaml": _NEWEST,
    }
    try:
        return str(yamlio.load(helm.template(RenderSpec(chart="versions"), pack(Chart(files))))["newest"])
    except ProgramError:
        raise HelmidemError(f"{version_range} is no range of versions") from None
