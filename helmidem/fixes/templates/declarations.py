"""A new value's entries in values.yaml and in values.schema.json."""

import json
import re
from collections.abc import Mapping
from typing import NamedTuple

from helmidem import yamlio


class NewValue(NamedTuple):
    """A text value at the top of a chart's values, empty by default."""

    folder: str  # of its chart, from the top chart's: "" or "charts/db/"
    name: str
    comment: str


def with_new_value(files: Mapping[str, bytes], value: NewValue) -> dict[str, bytes]:
    """The files that change. All that they held stays as it was written."""
    values_file, schema_file = f"{value.folder}values.yaml", f"{value.folder}values.schema.json"
    changed = {values_file: _in_values(files.get(values_file, b""), value)}
    if schema_file in files:
        changed[schema_file] = _in_schema(files[schema_file], value)
    return changed


def _in_values(content: bytes, value: NewValue) -> bytes:
    line_end = b"\r\n" if b"\r\n" in content else b"\n"
    if not yamlio.load(content):
        content = re.sub(rb"(?m)^\{\s*\}[ \t]*\r?\n?", b"", content)  # no key can follow an empty map
    if content.strip():
        content += line_end if content.endswith(b"\n") else line_end * 2
    return content + line_end.join([f"# {value.comment}".encode(), f'{value.name}: ""'.encode(), b""])


def _in_schema(content: bytes, value: NewValue) -> bytes:
    text = content.decode(errors="surrogateescape")
    entry = f"{json.dumps(value.name)}: {json.dumps({'type': 'string', 'description': value.comment})}"
    start = _after_opening_of_properties(text)
    if start is None:
        start, entry = text.index("{") + 1, f'"properties": {{{entry}}}'
    space = re.compile(r"\s*").match(text, start)
    assert space
    comma = "" if text[space.end()] == "}" else ","
    return f"{text[:start]}{space[0]}{entry}{comma}{text[start:]}".encode(errors="surrogateescape")


def _after_opening_of_properties(schema: str) -> int | None:
    """Of the outermost object, and not of one inside it."""
    depth = 0
    for token in re.finditer(r'"properties"\s*:\s*\{|"(?:\\.|[^"\\])*"|[{}]', schema):
        if depth == 1 and token[0].startswith('"properties"') and token[0].endswith("{"):
            return token.end()
        depth += token[0].endswith("{") - (token[0] == "}")
    return None
