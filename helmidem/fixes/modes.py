"""What a chart says about a value: the other settings of a mode switch, and its schema."""

import re
from collections.abc import Iterator
from typing import Any

from helmidem import values
from helmidem.model import ValuePath
from helmidem.templates import reads
from helmidem.templates.reads import Place
from helmidem.templates.syntax import function_of
from helmidem.templates.template_set import TemplateSet

_WORD = r"[A-Za-z][\w-]*"


def other_settings(path: ValuePath, templates: TemplateSet) -> list[str]:
    current = values.dig(templates.settings, *path)
    if not re.fullmatch(_WORD, current):
        return []
    compared = list(_compared_with(path, templates))
    listed = [setting for setting in schema_of(path, templates).get("enum", ()) if isinstance(setting, str)]
    described = _in_comment(path, str(current), templates) if compared else []
    settings = listed or [*compared, *described]
    return [setting for setting in dict.fromkeys(settings) if setting and setting != current]


def _compared_with(path: ValuePath, templates: TemplateSet) -> Iterator[str]:
    for file in templates.files:
        for source in file.sources if path[-1] in file.searchable else ():
            words = {path[-1]}  # and the variables that may hold it
            for step in source.steps:
                if not any(word in step.body for word in words):
                    continue
                words.update(step.pipeline.variables)
                place = Place(source, step)
                for pipeline, index in step.pipeline.walk():
                    command = pipeline.commands[index]
                    if function_of(command) not in ("eq", "ne", "has"):
                        continue
                    named = [each for word in command[1:] for each in reads.paths(word, place)]
                    named += reads.piped(pipeline._replace(commands=pipeline.commands[:index]), place)
                    if any(
                        templates.full_path(mount.values_at, each) == path for each in named for mount in file.mounts
                    ):
                        operands = pipeline._replace(commands=(command,)).operands()
                        yield from (word.text for word in operands if word.kind == "string")


def _in_comment(path: ValuePath, current: str, templates: TemplateSet) -> list[str]:
    """The words that the comment above the value lists alongside its present setting."""
    mount = max(
        (each for each in templates.mounts if path[: len(each.values_at)] == each.values_at),
        key=lambda each: len(each.values_at),
    )
    above = rf"(?m)((?:^[ \t]*#.*\n)+)[ \t]*{re.escape(path[-1])}: *[\"']?{re.escape(current)}\b"
    for comment in re.findall(above, mount.chart.text("values.yaml")):
        runs = re.findall(rf"{_WORD}(?:(?:, or |, | or | ?[|/] ?){_WORD})+", re.sub(r"[\"'`]", "", comment))
        for listed in (
            re.findall(rf"[\"'`]({_WORD})[\"'`]", comment),
            re.findall(rf"#\s+[-*]\s+({_WORD})", comment),
            *([word for word in re.findall(_WORD, run) if word != "or"] for run in runs),
        ):
            if current in listed:
                return listed
    return []


def schema_of(path: ValuePath, templates: TemplateSet) -> dict[str, Any]:
    """The part of a values.schema.json that describes the value; empty where none does."""
    for mount in templates.mounts:
        if path[: len(mount.values_at)] == mount.values_at and "values.schema.json" in mount.chart.files:
            schema = node = mount.chart.schema
            for key in path[len(mount.values_at) :]:
                node = values.dig(_followed(node, schema), "properties", key)
            if isinstance(node := _followed(node, schema), dict):
                return node
    return {}


def _followed(node: Any, schema: Any) -> Any:
    reference = values.dig(node, "$ref")
    return values.dig(schema, *reference.split("/")[1:]) if isinstance(reference, str) else node
