"""A new value's entries in values.yaml and in values.schema.json."""

import json
import re
from collections.abc import Mapping
from textwrap import indent
from typing import Any, NamedTuple

import yaml

from helmidem.model.release import ValuePath
from helmidem.model.values_fix import Role
from helmidem.support import values, yamlio
from helmidem.support.text import TextEdit, edited_file, exact_text_of

_JSON_TOKEN = re.compile(r'(?P<key>"(?:\\.|[^"\\])*")\s*:|"(?:\\.|[^"\\])*"|[][{}]')


class NewValue(NamedTuple):
    """A text value that is empty by default."""

    folder: str  # of its chart, from the top chart's: "" or "charts/db/"
    path: ValuePath  # within its chart's values
    role: Role  # a Secret's name, or a placeholder for the text itself
    description: str
    comment: str  # the description as a line of values.yaml

    @property
    def name(self) -> str:
        return ".".join(self.path)


def with_new_value(files: Mapping[str, bytes], value: NewValue) -> dict[str, bytes]:
    """Declare the value, and give the files that change. All that they held stays as it was written."""
    values_file, schema_file = f"{value.folder}values.yaml", f"{value.folder}values.schema.json"
    content = files.get(values_file, b"")
    if not yamlio.load(content):
        content = re.sub(rb"(?m)^\{\s*\}[ \t]*\r?\n?", b"", content)  # no key can follow an empty map
    changed = {values_file: edited_file(content, [_in_values(exact_text_of(content), value)])}
    if schema := files.get(schema_file):
        changed[schema_file] = edited_file(schema, [_in_schema(exact_text_of(schema), value)])
    return changed


def _in_values(text: str, value: NewValue) -> TextEdit:
    """Add the value as the last entry of its map."""
    entry = f'{value.comment}\n{value.path[-1]}: ""\n'
    if len(value.path) == 1:
        gap = "" if not text.strip() else "\n" if text.endswith("\n") else "\n\n"
        return TextEdit(len(text), len(text), gap + entry)
    section: Any = yamlio.compose_all(text.encode(errors="replace"))[0]
    for name in value.path[:-1]:
        section = next((child for key, child in section.value if key.value == name), section)
    first: yaml.Node = section.value[0][0]
    if section.flow_style:
        return TextEdit(first.start_mark.index, first.start_mark.index, f'{value.path[-1]}: "", ')
    margin = " " * first.start_mark.column
    # The map ends with the last line that is indented as far, before any key that is not.
    lines = re.compile(rf"(?:(?:[ \t]*(?:#.*)?\r?\n)*{margin}.*\S.*(?:\n|\Z))*")
    block = lines.match(text, first.start_mark.index - len(margin))
    assert block
    return TextEdit(block.end(), block.end(), ("" if block[0].endswith("\n") else "\n") + indent(entry, margin))


def _in_schema(text: str, value: NewValue) -> TextEdit:
    """Add the value as the last entry of the deepest object that the schema already has on the way to it."""
    schema = json.loads(text)
    at: ValuePath = ()
    missing = [step for key in value.path for step in ("properties", key)]
    while missing[1:] and isinstance(node := values.dig(schema, *at, missing[0]), dict):
        at, reference = (*at, missing.pop(0)), node.get("$ref")
        if isinstance(reference, str) and reference.startswith("#/"):
            at = tuple(reference.split("/")[1:])
    entry = values.nest(tuple(missing), {"type": "string", "description": value.description})
    end = len(text[: _closing_brace(text, at)].rstrip())
    comma = "" if text[end - 1] == "{" else ","
    if not (unit := re.search(r"\n([ \t]+)", text)):
        return TextEdit(end, end, comma + json.dumps(entry)[1:-1])
    lines = json.dumps(entry, indent=unit[1])[1:-2]
    return TextEdit(end, end, comma + lines.replace("\n", "\n" + unit[1] * len(at)))


def _closing_brace(text: str, path: ValuePath) -> int:
    """Find where the JSON object at the path ends."""
    trail: list[str] = []
    key = ""
    for token in _JSON_TOKEN.finditer(text):
        if token["key"]:
            key = json.loads(token["key"])
        elif token[0] in "[{":
            trail.append(key)
            key = ""
        elif token[0] in "]}":
            if tuple(trail[1:]) == path:
                return token.start()
            trail.pop()
    return text.rindex("}")
