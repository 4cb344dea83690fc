"""For a chart that refuses to render without some value: the flag that gives it."""

import shlex

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Chart
from helmidem.fixes.settings import value_in
from helmidem.fixes.values.influences import is_refusal, named_by
from helmidem.model.release import Release
from helmidem.model.setting_path import setting_name

_NAMED_AT_MOST = 3


def with_flag_to_pass(reason: str, chart: Chart, release: Release) -> str:
    """Add to Helm's reason for not rendering a chart the flag that gives the value which the chart asks for."""
    if not is_refusal(reason):
        return reason
    templates = TemplateSet(chart, release)
    named = named_by(reason, templates)
    empty = {path: far for path, far in named.items() if value_in(templates.settings, path) in (None, "", [], {})}
    nearest = [path for path, distance in empty.items() if distance == min(empty.values())]
    if not nearest or (len(nearest) > _NAMED_AT_MOST and empty[nearest[0]]):
        return f"{reason}\npass the values that it asks for with -f FILE or --set"
    flags = " or ".join(f"--set {shlex.quote(setting_name(path))}=VALUE" for path in nearest[:_NAMED_AT_MOST])
    return f"{reason}\npass {flags}, or a values file with -f"
