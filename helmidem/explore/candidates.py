"""The values worth trying for one setting."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from helmidem.explore.symbolic.chart_index import ChartIndex
from helmidem.explore.symbolic.terms import PLACEHOLDER, Path
from helmidem.fixes.values import modes
from helmidem.support import values

# Placeholders by a schema's type. A map has two entries, since one alone has no order.
_OF_TYPE: dict[str, Any] = {
    "boolean": True,
    "integer": 1,
    "number": 1,
    "string": PLACEHOLDER,
    "array": [PLACEHOLDER],
    "object": {PLACEHOLDER: PLACEHOLDER, f"{PLACEHOLDER}2": f"{PLACEHOLDER}2"},
}
_TYPE_OF = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
# For a value with no default and no schema, the name is all there is to go by.
_TYPE_BY_NAME = {
    "boolean": re.compile(r"^(enable|create|use|auto|force|generate)([A-Z]|$)|([eE]nabled?|Signed|Generated?)$|^tls$"),
    "integer": re.compile(r"(?i)(seconds\w*|replicas|count|ports?|days|length|percentage)$"),
    "object": re.compile(r"(?i)(annotations|labels|selector)$"),
}
_VERSION_BOUND = re.compile(r"[<>=^~]+ *v?(?P<major>\d+)(\.(?P<minor>\d+))?")
_OFTEN_MATCHED = ("192.0.2.1", "https://example.com")  # by the regular expressions in charts
_LONGEST_LIST = 9


def placeholder(path: Path, chart_index: ChartIndex) -> Any:
    """A value that is not empty, in the shape that the chart seems to want."""
    present, schema = chart_index.start.read(path), _schema(path, chart_index)
    if listed := [option for option in schema.get("enum", ()) if option]:
        return listed[0]
    keys = list(dict.fromkeys(chart_index.algebra.keys_read.get(path, ())))
    if 0 in keys or isinstance(present, list):
        return [placeholder((*path, 0), chart_index)]
    if keys and not isinstance(present, str | bool):
        key = "name" if "name" in keys else keys[0]
        entry = placeholder((*path, key), chart_index)
        return dict.fromkeys(_OF_TYPE["object"], entry) if key == PLACEHOLDER else {key: entry}
    declared = schema.get("type", ())
    by_name = (kind for kind, pattern in _TYPE_BY_NAME.items() if pattern.search(str(path[-1])))
    by_default = None if present == "" else _TYPE_OF.get(type(present))  # charts write "" for any unset value
    kinds = [by_default, *([declared] if isinstance(declared, str) else declared), *by_name]
    kind = next((kind for kind in kinds if kind in _OF_TYPE), "string")
    if kind == "string" and isinstance(length := schema.get("minLength"), int):
        return PLACEHOLDER.ljust(min(length, 1000), "x")
    return _OF_TYPE[kind]


def candidates(path: Path, compared_with: Sequence[Any], chart_index: ChartIndex) -> Iterator[Any]:
    """The values to try at a path, the likeliest first. `compared_with` are the constants beside it in the test."""
    present = chart_index.start.read(path)
    texts = [constant for constant in compared_with if isinstance(constant, str) and constant]
    numbers = [constant for constant in compared_with if type(constant) in (int, float)]
    if isinstance(present, bool):
        yield not present
    elif isinstance(present, list | dict):
        yield from _collections(path, texts, numbers, chart_index)
    else:
        yield from (number + step for number in numbers for step in (0, 1, -1))
        yield from (constant for constant in compared_with if isinstance(constant, bool))
        yield from _texts(path, texts, chart_index)
    yield placeholder(path, chart_index)
    if present is not None and not isinstance(present, dict):
        yield type(present)()
    yield True  # where a text is the value itself, true may ask for a generated one
    yield from texts
    yield from ([text] for text in texts)
    yield _OF_TYPE["object"]
    # Helm merges maps, so only null empties one. A chart that reads a map's keys seldom survives that.
    if not (present and chart_index.algebra.keys_read.get(path)):
        yield None


def guessed_values(path: Path, compared_with: Sequence[Any], chart_index: ChartIndex) -> list[Any]:
    """A few values to try at a path, for a test whose outcome takes a render to learn."""
    made_up = placeholder(path, chart_index)
    likeliest = [*islice(candidates(path, compared_with, chart_index), 3), made_up]
    distinct = [value for index, value in enumerate(likeliest) if value not in likeliest[:index]]
    return [*distinct, *_OFTEN_MATCHED] if made_up == PLACEHOLDER else distinct


def _collections(path: Path, texts: Sequence[str], numbers: Sequence[float], chart_index: ChartIndex) -> Iterator[Any]:
    if isinstance(chart_index.start.read(path), dict):
        yield from ({text: PLACEHOLDER} for text in texts)
        return
    yield from ([text] for text in texts)
    for count in (int(number) + step for number in numbers for step in (0, 1) if 0 < number < _LONGEST_LIST):
        yield [placeholder((*path, 0), chart_index) for _ in range(count)]


def _texts(path: Path, texts: Sequence[str], chart_index: ChartIndex) -> Iterator[str]:
    for bound in filter(None, map(_VERSION_BOUND.match, texts)):  # as `semverCompare` takes it
        major, minor = int(bound["major"]), int(bound["minor"] or 0)
        yield from (f"{major}.{minor}.0", f"{major + 1}.0.0", "0.0.1")
    yield from texts
    for layout in (text for text in texts if text.count("%") == 1):  # as in `eq (printf "app.%s" .mode) "app.tls"`
        before, _, after = layout.partition("%")
        yield from (text.removeprefix(before).removesuffix(after[1:]) for text in texts if text != layout)
    keys = tuple(key for key in path if isinstance(key, str))
    if texts and keys == path and isinstance(values.dig(chart_index.templates.settings, *keys), str):
        yield from modes.other_settings(keys, chart_index.templates)


def _schema(path: Path, chart_index: ChartIndex) -> dict[str, Any]:
    keys = tuple(key for key in path if isinstance(key, str))
    return modes.schema_of(keys, chart_index.templates) if keys == path else {}
