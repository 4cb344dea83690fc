"""What a chart says about a value: the other settings of a mode switch, and its schema."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from helmidem import values
from helmidem.fixes.settings import value_in
from helmidem.fixes.values_comments import comment_on
from helmidem.model import ValuePath
from helmidem.model.remedy import SettingPath
from helmidem.templates import reads, syntax
from helmidem.templates.reads import Place
from helmidem.templates.sources import Source
from helmidem.templates.syntax import Step
from helmidem.templates.template_set import TemplateSet

_COMPARES = re.compile(r"\b(?:eq|ne|has)\b")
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
    written = ".".join(map(str, path[-2:]))
    name = re.escape(written)
    as_list = re.compile(
        rf'\.{name} *\| *(join|first)\b|\b(join +"[^"]*"|first|kindIs +"slice") +[\w$.]*\.{name}(?![\w.])'
    )
    lines = (line for file in templates.files if written in file.text for line in file.text.splitlines())
    return any(as_list.search(line) for line in lines if written in line)


def compared_with(path: SettingPath, templates: TemplateSet) -> Iterator[str]:
    """The texts and numbers that the templates compare the value with."""
    key = str(path[-1])
    as_read = tuple(reads.ANY_KEY if isinstance(part, int) else part for part in path)
    for file in templates.files:
        scopes = [mount.values_at for mount in file.mounts]
        in_reach = "global" in path or any(path[: len(scope)] == scope for scope in scopes)
        for source in file.sources if in_reach and key in file.searchable else ():
            for read, literals in _comparisons(source, key):
                if any(templates.full_path(scope, read) == as_read for scope in scopes):
                    yield from literals


def _comparisons(source: Source, key: str) -> Iterator[tuple[ValuePath, list[str]]]:
    """Each value that is compared in a step which names the key, or a variable that may hold it."""
    names = {key}
    for step in _assigning_or_comparing(source.text):
        if not any(name in step.body for name in names):
            continue
        names.update(step.pipeline.variables)
        place = Place(source, step)
        for pipeline, index in step.pipeline.walk():
            function, *arguments = command = pipeline.commands[index]
            if function.kind == "word" and _COMPARES.fullmatch(function.text):
                operands = pipeline._replace(commands=(command,)).operands()
                literals = [word.text for word in operands if word.kind == "string" or word.text.isdecimal()]
                compared = [read for word in arguments for read in reads.paths(word, place)]
                compared += reads.piped(pipeline._replace(commands=pipeline.commands[:index]), place)
                yield from ((read, literals) for read in compared)


@lru_cache(maxsize=400)  # each value near a call is looked for in the same templates
def _assigning_or_comparing(text: str) -> list[Step]:
    return [step for step in syntax.steps(text) if "=" in step.body or _COMPARES.search(step.body)]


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
