"""The values worth trying for one setting."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from helmidem import values
from helmidem.explore.symbolic.library import Library
from helmidem.explore.symbolic.loops import PLACEHOLDER
from helmidem.explore.symbolic.terms import Path
from helmidem.fixes import modes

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


def placeholder(path: Path, library: Library) -> Any:
    """A value that is not empty, in the shape that the chart seems to want."""
    present, schema = library.start.read(path), _schema(path, library)
    if listed := [option for option in schema.get("enum", ()) if option]:
        return listed[0]
    keys = list(dict.fromkeys(library.algebra.keys_read.get(path, ())))
    if 0 in keys or isinstance(present, list):
        return [placeholder((*path, 0), library)]
    if keys and not isinstance(present, str | bool):
        key = "name" if "name" in keys else keys[0]
        entry = placeholder((*path, key), library)
        return dict.fromkeys(_OF_TYPE["object"], entry) if key == PLACEHOLDER else {key: entry}
    declared = schema.get("type", ())
    by_name = (kind for kind, pattern in _TYPE_BY_NAME.items() if pattern.search(str(path[-1])))
    by_default = None if present == "" else _TYPE_OF.get(type(present))  # charts write "" for any unset value
    kinds = [by_default, *([declared] if isinstance(declared, str) else declared), *by_name]
    kind = next((kind for kind in kinds if kind in _OF_TYPE), "string")
    if kind == "string" and isinstance(length := schema.get("minLength"), int):
        return PLACEHOLDER.ljust(min(length, 1000), "x")
    return _OF_TYPE[kind]


def candidates(path: Path, compared_with: Sequence[Any], library: Library) -> Iterator[Any]:
    """The likeliest first. `compared_with` are the constants beside it in the condition."""
    present = library.start.read(path)
    texts = [constant for constant in compared_with if isinstance(constant, str) and constant]
    numbers = [constant for constant in compared_with if type(constant) in (int, float)]
    if isinstance(present, bool):
        yield not present
    elif isinstance(present, list | dict):
        yield from _collections(path, texts, numbers, library)
    else:
        yield from (number + step for number in numbers for step in (0, 1, -1))
        yield from (constant for constant in compared_with if isinstance(constant, bool))
        yield from _texts(path, texts, library)
    yield placeholder(path, library)
    if present is not None and not isinstance(present, dict):
        yield type(present)()
    yield from texts
    yield from ([text] for text in texts)
    yield _OF_TYPE["object"]
    # Helm merges maps, so only null empties one. A chart that reads a map's keys seldom survives that.
    if not (present and library.algebra.keys_read.get(path)):
        yield None


def guessed_values(path: Path, compared_with: Sequence[Any], library: Library) -> list[Any]:
    """A few, for a test whose outcome takes a render to learn."""
    made_up = placeholder(path, library)
    likeliest = [*islice(candidates(path, compared_with, library), 3), made_up]
    distinct = [value for index, value in enumerate(likeliest) if value not in likeliest[:index]]
    return [*distinct, *_OFTEN_MATCHED] if made_up == PLACEHOLDER else distinct


def _collections(path: Path, texts: Sequence[str], numbers: Sequence[float], library: Library) -> Iterator[Any]:
    if isinstance(library.start.read(path), dict):
        yield from ({text: PLACEHOLDER} for text in texts)
        return
    yield from ([text] for text in texts)
    for count in (int(number) + step for number in numbers for step in (0, 1) if 0 < number < _LONGEST_LIST):
        yield [placeholder((*path, 0), library) for _ in range(count)]


def _texts(path: Path, texts: Sequence[str], library: Library) -> Iterator[str]:
    for bound in filter(None, map(_VERSION_BOUND.match, texts)):  # as `semverCompare` takes it
        major, minor = int(bound["major"]), int(bound["minor"] or 0)
        yield from (f"{major}.{minor}.0", f"{major + 1}.0.0", "0.0.1")
    yield from texts
    for layout in (text for text in texts if text.count("%") == 1):  # as in `eq (printf "app.%s" .mode) "app.tls"`
        before, _, after = layout.partition("%")
        yield from (text.removeprefix(before).removesuffix(after[1:]) for text in texts if text != layout)
    keys = tuple(key for key in path if isinstance(key, str))
    if texts and keys == path and isinstance(values.dig(library.templates.settings, *keys), str):
        yield from modes.other_settings(keys, library.templates)


def _schema(path: Path, library: Library) -> dict[str, Any]:
    keys = tuple(key for key in path if isinstance(key, str))
    return modes.schema_of(keys, library.templates) if keys == path else {}
