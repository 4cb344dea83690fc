"""What a chart says about a value: the other settings of a mode switch, and its schema."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from helmidem.chart.templates import syntax, value_flow
from helmidem.chart.templates.sources import Source
from helmidem.chart.templates.syntax import Step
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.value_flow import TemplatePlace
from helmidem.fixes.settings import value_in
from helmidem.fixes.values.values_comments import comment_on
from helmidem.model.release import ValuePath
from helmidem.model.setting_path import SettingPath
from helmidem.support import values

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
    """Whether the value is a list, going by its default, its schema, or what the templates do with it."""
    if value_in(templates.settings, path) == [] or "array" in schema_of(path, templates).get("type", ()):
        return True
    return _is_written(
        path, templates, r'\.{0} *\| *(join|first)\b|\b(join +"[^"]*"|first|kindIs +"slice") +[\w$.]*\.{0}(?![\w.])'
    )


def may_be_text(path: SettingPath, templates: TemplateSet) -> bool:
    """Whether a value that is true may also be a text, since a template asks for its type or prints it."""
    asks = "kindIs|kindOf|typeIs|typeOf|toJson|toString|print|quote|b64enc"
    uses = rf"\b({asks})[^|(}}}}]*\.{{0}}(?![\w.])|\.{{0}} *\| *({asks})"
    return "string" in schema_of(path, templates).get("type", ()) or _is_written(path, templates, uses)


def _is_written(path: SettingPath, templates: TemplateSet, pattern: str) -> bool:
    """Whether a line of a template matches the pattern, in which {0} stands for the value's last keys."""
    written = ".".join(map(str, path[-2:]))
    use = re.compile(pattern.format(re.escape(written)))
    lines = (line for file in templates.files if written in file.text for line in file.text.splitlines())
    return any(use.search(line) for line in lines if written in line)


def compared_with(path: SettingPath, templates: TemplateSet) -> Iterator[str]:
    """The texts and numbers that the templates compare the value with."""
    key = str(path[-1])
    as_read = tuple(value_flow.ANY_KEY if isinstance(part, int) else part for part in path)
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
        place = TemplatePlace(source, step)
        for pipeline, index in step.pipeline.walk():
            function, *arguments = command = pipeline.commands[index]
            if function.kind == "word" and _COMPARES.fullmatch(function.text):
                operands = pipeline._replace(commands=(command,)).operands()
                literals = [word.text for word in operands if word.kind == "string" or word.text.isdecimal()]
                compared = [read for word in arguments for read in value_flow.paths(word, place)]
                compared += value_flow.paths_of_result(pipeline._replace(commands=pipeline.commands[:index]), place)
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
