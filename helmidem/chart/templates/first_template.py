"""The template that Helm renders before all others. It can move `.Release` for the whole chart, and report on it."""

import base64
import json
import re
from typing import Any

from helmidem.chart.templates.template_set import HelmView
from helmidem.chart.tree import Chart, Mount

# Helm renders the deepest path first, and `.Release` is one map that every template and subchart shares.
FIRST_TEMPLATE = "templates/" + "z/" * 64 + "helmidem-first.yaml"

PROBE = """{{ define `helmidem.subcharts` }}{{ $found := dict }}{{ range $key, $chart := .Subcharts }}
{{- $inner := include `helmidem.subcharts` $chart | fromJson }}
{{- $_ := set $found $key (dict `version` $chart.Chart.Version `subcharts` $inner) }}{{ end }}{{ toJson $found }}
{{- end }}{{ if hasKey . `Subcharts` }}helmidem-probe: {{ printf `[%s, %s]` (include `helmidem.subcharts` .)
(toJson .Values | default `{}`) | b64enc }}{{ end }}"""
_PROBED = re.compile(r"---\n# Source: [^\n]*/helmidem-first\.yaml\nhelmidem-probe: (\S+)\n")


def moving_release(*, revision: int | None = None, upgrade: bool | None = None) -> str:
    """Template text that sets the revision, the mode or both, for all that is rendered after it."""
    fields: dict[str, int] = {}
    if revision is not None:
        fields["Revision"] = revision
    if upgrade is not None:
        fields |= {"IsInstall": not upgrade, "IsUpgrade": upgrade}
    settings = "".join(f"{{{{ $_ := set . `{name}` {json.dumps(value)} }}}}" for name, value in fields.items())
    return f"{{{{ with .Release }}}}{settings}{{{{ end }}}}"


def take_probe(output: str, chart: Chart) -> tuple[str, HelmView | None]:
    """Helm's output without the probe's answer, and that answer. Helm before 3.7 gives none."""
    found = _PROBED.search(output)
    if not found:
        return output, None
    subcharts, values = json.loads(base64.b64decode(found[1]))
    mounts = [chart.as_top()]
    enabled: list[dict[str, Any]] = [subcharts]
    for parent, children in zip(mounts, enabled, strict=True):  # both grow, a level at a time
        for key, child in _in_order_of(parent, children):
            if subchart := parent.chart.subchart_called(key, child["version"]):
                mounts.append(chart.mount(parent, key, subchart))
                enabled.append(child["subcharts"])
    return output[: found.start()] + output[found.end() :], HelmView(mounts, values)


def _in_order_of(parent: Mount, children: dict[str, Any]) -> list[tuple[str, Any]]:
    """The subcharts in the order in which the chart lists them. Helm gives them by name."""
    order = {key: index for index, (key, _, _) in enumerate(parent.chart.uses_of_subcharts())}
    return sorted(children.items(), key=lambda child: order.get(child[0], len(order)))
