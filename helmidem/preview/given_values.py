"""`helmidem render --values-only`: the values that a deployer hands to Helm, merged by Helm itself."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from helmidem.chart.pack import pack
from helmidem.chart.tree import Chart
from helmidem.model.release import Release
from helmidem.preview.secrecy import masked_lines, name_in_force
from helmidem.preview.snapshot import REDACTED
from helmidem.support import values, yamlio
from helmidem.support.logins import HIDDEN
from helmidem.tools.helm import Helm

_FILES = {
    "Chart.yaml": b"{apiVersion: v2, name: values, version: 1.0.0}",
    "templates/values.yaml": b"values: {{ toJson .Values | b64enc }}",
}


def values_of(helm: Helm, release: Release, *, show_secrets: bool) -> str:
    """The values as YAML with sorted keys. Raises ProgramError."""
    chart = Chart({**_FILES, "values.yaml": release.chart_values or b""})
    merged = json.loads(base64.b64decode(yamlio.load(helm.template(release, pack(chart)))["values"]))
    # A null deletes a default of the real chart's, and Helm may drop it before a template sees it.
    nulls = [
        values.nest(path, None) for path, setting in values.leaves(values.given(release.values)) if setting is None
    ]
    merged = values.merge(*nulls, merged or {})
    return yamlio.dump(merged if show_secrets else _without_secrets(merged, "", release.secrets), sort_keys=True)


def _without_secrets(node: Any, name: str, known: tuple[str, ...]) -> Any:
    if isinstance(node, Mapping):
        return {key: _without_secrets(child, name_in_force(node, key, name), known) for key, child in node.items()}
    if isinstance(node, list):
        flags = [
            name,
            *(item if isinstance(item, str) and item.startswith("-") and "=" not in item else name for item in node),
        ]
        return [_without_secrets(item, flag, known) for item, flag in zip(node, flags, strict=False)]
    if node is None or isinstance(node, bool):
        return node
    masked = REDACTED if str(node) in known else "\n".join(masked_lines(str(node), name)).replace(HIDDEN, REDACTED)
    return node if masked == str(node) else masked
