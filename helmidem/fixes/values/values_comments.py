"""What a chart's values.yaml says about its values, in comments."""

import re
from functools import lru_cache

from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.tree import Chart
from helmidem.model.release import ValuePath
from helmidem.model.setting_path import SettingPath

_KEY = re.compile(r"(?P<indent> *)(?P<disabled># ?(?P<more> *))?(?P<key>\w[\w-]*):(?P<rest>\s.*|$)")


def comment_on(path: SettingPath, templates: TemplateSet) -> str:
    """The comment above the value and beside it, in the nearest chart that has one."""
    for mount in sorted(templates.mounts, key=lambda mount: -len(mount.values_at)):
        depth = len(mount.values_at)
        if path[:depth] == mount.values_at and (comment := documented_values(mount.chart).get(_keys(path[depth:]))):
            return comment
    return ""


def _keys(path: SettingPath) -> ValuePath:
    return tuple(key for key in path if isinstance(key, str))


@lru_cache(maxsize=8)
def documented_values(chart: Chart) -> dict[ValuePath, str]:
    """Each key of values.yaml, commented out or not, with its comment."""
    found: dict[ValuePath, str] = {}
    trail: list[tuple[int, str]] = []  # the keys that are open, each with its indent
    above: list[str] = []
    for line in chart.text("values.yaml").splitlines():
        entry = _KEY.fullmatch(line)
        if entry:
            indent = len(entry["indent"] + (entry["more"] or ""))
            trail = [*((depth, key) for depth, key in trail if depth < indent), (indent, entry["key"])]
            path = tuple(key for _, key in trail)
            _, _, beside = entry["rest"].partition(" #")
            found[path] = found.get(path) or "\n".join([*above, beside]).strip()
        above = [*above, line.strip().lstrip("#").strip()] if line.lstrip().startswith("#") else []
    return found
