"""What a chart says about a value: the other settings of a mode switch, and its schema."""

import re
from collections.abc import Iterator
from typing import Any

from helmidem import values
from helmidem.fixes.settings import value_in
from helmidem.fixes.values_comments import comment_on
from helmidem.model.remedy import SettingPath
from helmidem.templates import reads
from helmidem.templates.reads import Place
from helmidem.templates.syntax import function_of
from helmidem.templates.template_set import TemplateSet

_WORD = r"[A-Za-z][\w-]*"


def other_settings(path: SettingPath, templates: TemplateSet) -> list[str]:
    current = value_in(templates.settings, path)
    if not re.fullmatch(_WORD, current):
        return []
    compared = list(compared_with(path, templates))
    listed = [setting for setting in schema_of(path, templates).get("enum", ()) if isinstance(setting, str)]
    described = _in_comment(path, str(current), templates) if compared else []
    settings = listed or [*compared, *described]
    return [setting for setting in dict.fromkeys(settings) if setting and setting != current]


def is_list(path: SettingPath, templates: TemplateSet) -> bool:
    """By its default, its schema, or what the templates do with it."""
    if value_in(templates.settings, path) == [] or "array" in schema_of(path, templates).get("type", ()):
        return True
    name = re.escape(".".join(map(str, path[-2:])))
    as_list = re.compile(
        rf'\.{name} *\| *(join|first)\b|\b(join +"[^"]*"|first|kindIs +"slice") +[\w$.]*\.{name}(?![\w.])'
    )
    return any(as_list.search(file.text) for file in templates.files if str(path[-1]) in file.text)


def compared_with(path: SettingPath, templates: TemplateSet) -> Iterator[str]:
    """The texts and numbers that the templates compare the value with."""
    key = str(path[-1])
    as_read = tuple(reads.ANY_KEY if isinstance(part, int) else part for part in path)
    for file in templates.files:
        for source in file.sources if key in file.searchable else ():
            words = {key}  # and the variables that may hold it
            for step in source.steps:
                if not any(word in step.body for word in words):
                    continue
                words.update(step.pipeline.variables)
                place = Place(source, step)
                for pipeline, index in step.pipeline.walk():
                    command = pipeline.commands[index]
                    if function_of(command) not in ("eq", "ne", "has"):
                        continue
                    named = [read for word in command[1:] for read in reads.paths(word, place)]
                    named += reads.piped(pipeline._replace(commands=pipeline.commands[:index]), place)
                    if any(
                        templates.full_path(mount.values_at, read) == as_read for read in named for mount in file.mounts
                    ):
                        operands = pipeline._replace(commands=(command,)).operands()
                        yield from (word.text for word in operands if word.kind == "string" or word.text.isdecimal())


def _in_comment(path: SettingPath, current: str, templates: TemplateSet) -> list[str]:
    """The words that the comment above the value lists alongside its present setting."""
    comment = comment_on(path, templates)
    runs = re.findall(rf"{_WORD}(?:(?:, or |, | or | ?[|/] ?){_WORD})+", re.sub(r"[\"'`]", "", comment))
    listings = [
        re.findall(rf"[\"'`]({_WORD})[\"'`]", comment),
        re.findall(rf"(?m)^[-*]\s+({_WORD})", comment),
        *([word for word in re.findall(_WORD, run) if word != "or"] for run in runs),
    ]
    return next((listed for listed in listings if current in listed), [])


def schema_of(path: SettingPath, templates: TemplateSet) -> dict[str, Any]:
    """The part of a values.schema.json that describes the value; empty where none does."""
    for mount in templates.mounts:
        if path[: len(mount.values_at)] == mount.values_at and "values.schema.json" in mount.chart.files:
            schema = node = mount.chart.schema
            for key in path[len(mount.values_at) :]:
                node = values.dig(
                    _followed(node, schema), *(("items",) if isinstance(key, int) else ("properties", key))
                )
            if isinstance(node := _followed(node, schema), dict):
                return node
    return {}


def _followed(node: Any, schema: Any) -> Any:
    reference = values.dig(node, "$ref")
    return values.dig(schema, *reference.split("/")[1:]) if isinstance(reference, str) else node
