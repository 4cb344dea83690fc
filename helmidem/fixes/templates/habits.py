"""How a chart's author writes, so that a patch reads like the rest of the chart."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from helmidem.chart.tree import Chart
from helmidem.fixes.key_names import name_words
from helmidem.model.release import ValuePath
from helmidem.support import values

_Item = TypeVar("_Item")

_DEFINES = re.compile(r'\{\{-?\s*define\s+"([^".]+)\.')
_LABELS = re.compile(
    r"(?m)^metadata:\n(?:  .*\n)*?(  labels:(?: *\S.*\n|\n(?=    |\{\{))(?:(?:    |\{\{.*indent).*\n)*)"
)
_NEEDS_ITS_SURROUNDINGS = re.compile(r"\$\w|\{\{-?\s*(if|with|range|else|end)\b|component")
_EXISTING_SECRET = re.compile(r"(?i)existing_?secret(_?name)?")
# The comments that helm-docs and readme-generator-for-helm read, and the plain ones.
_COMMENT_STYLES = {"# -- ": "# -- {text}", "## @param ": "## @param {name} {text}", "## ": "## {text}"}


def helper_name(chart: Chart, name: str) -> str:
    """The name with the prefix that the chart's helpers have."""
    prefixes = (prefix for text in _templates(chart).values() for prefix in _DEFINES.findall(text))
    return f"{_commonest(prefixes) or chart.name}.{name}"


def helpers_file(chart: Chart) -> str:
    """The file that holds most of the chart's helpers."""
    holders = (path for path, text in _templates(chart).items() if "/_" in path for _ in _DEFINES.findall(text))
    return _commonest(holders) or "templates/_helpers.tpl"


def fullname_helper(chart: Chart) -> str | None:
    """The helper that the chart names its objects with."""
    naming = re.compile(r'(?m)^  name: *"?\{\{-?\s*(?:include|template) "([\w.-]+fullname)" [.$] *-?\}\}')
    return _commonest(name for text in _templates(chart).values() for name in naming.findall(text))


def labels(chart: Chart) -> str:
    """The `labels` entry that most of the chart's objects have; empty if none can be copied."""
    entries = (entry for text in _templates(chart).values() for entry in _LABELS.findall(text))
    return _commonest(entry for entry in entries if not _NEEDS_ITS_SURROUNDINGS.search(entry)) or ""


def value_key(chart: Chart, words: list[str]) -> str:
    """Join the words as the chart's keys do: in camel case, or with underscores."""
    keys = [key for key in _keys(chart) if len(name_words(key)) > 1]
    if 2 * sum("_" in key for key in keys) > len(keys):
        return "_".join(words)
    return words[0] + "".join(word.title() for word in words[1:])


def existing_secret_words(chart: Chart) -> list[str]:
    """The words with which the chart names a Secret of the user's."""
    return name_words(_commonest(filter(_EXISTING_SECRET.fullmatch, _keys(chart))) or "existingSecret")


def comment_line(chart: Chart, name: str, text: str) -> str:
    """The comment for the value of this dotted name, in the style of values.yaml."""
    lines = [line.strip() for line in chart.text("values.yaml").splitlines()]
    styles = (style for start, style in _COMMENT_STYLES.items() if any(line.startswith(start) for line in lines))
    return next(styles, "# {text}").format(name=name, text=text)


def section_of(chart: Chart, related: Iterable[ValuePath]) -> ValuePath:
    """The map in values.yaml that holds all the related values, or else its top.

    A map that a template prints whole, or that is a subchart's, cannot take one more key.
    """
    subcharts = {(key,) for key, _, _ in chart.uses_of_subcharts()}
    section: ValuePath = ()
    for keys in zip(*(path[:-1] for path in related if path[:1] != ("global",)), strict=False):
        inner = (*section, keys[0])
        entries = values.dig(chart.own_defaults, *inner)
        is_own_map = entries and isinstance(entries, dict) and inner not in subcharts
        if len(set(keys)) > 1 or not is_own_map or _is_printed(chart, inner):
            break
        section = inner
    return section


def _is_printed(chart: Chart, path: ValuePath) -> bool:
    whole = re.compile(rf"\.Values\.{re.escape('.'.join(path))}(?![\w.])")
    lines = (line for text in _templates(chart).values() for line in text.splitlines() if whole.search(line))
    return any(re.search(r"\b(toYaml|toJson|range|with)\b", line) for line in lines)


def _templates(chart: Chart) -> dict[str, str]:
    return {path: chart.text(path).replace("\r\n", "\n") for path in chart.files if path.startswith("templates/")}


def _keys(chart: Chart) -> list[str]:
    return [path[-1] for path, _ in values.leaves(chart.own_defaults) if path]


def _commonest(items: Iterable[_Item]) -> _Item | None:
    return next((item for item, _ in Counter(items).most_common(1)), None)
