"""Tells when an operand is sure to be `.Release`, or a map that is kept in it.

Charts cache a draw there, since every template shares that map. What is stored in it can be read only by way of
`.Release`, which spares suspecting every other map. Whatever is not sure here counts as any map.
"""

import re
from collections.abc import Sequence

from helmidem.chart.templates.branches.flow import ADDED, SET_BY_HELM, Path
from helmidem.chart.templates.syntax import Command, Operand, function_of
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.value_flow import TemplatePlace

# A way to the map from outside the template's own context, or another map that may take its name.
_OTHER_NAMES = re.compile(r"""\bSubcharts\b|["`]Release\\?["`](?!\s+[$\w.]*\.Release[\s)}])""")


def has_one_name(templates: TemplateSet) -> bool:
    """Whether `.Release` always means Helm's map, and is the only way to it."""
    return not any(_OTHER_NAMES.search(file.searchable) for file in templates.files)


def path_in_release(operand: Operand, place: TemplatePlace) -> Path | None:
    """The keys from `.Release` to a map: none for `.Release` itself, and one for an entry of it."""
    if operand.kind != "string" and operand.text.endswith(".Release"):
        return ()
    (first, *rest), place = _commands_behind(operand, place)
    if any([word.text for word in command] != ["default", "dict"] for command in rest):
        return None
    if len(first) == 1:
        return path_in_release(first[0], place)
    is_an_entry = len(first) == 3 and function_of(first) in ("get", "index") and path_in_release(first[1], place) == ()
    return (ADDED,) if is_an_entry else None


def is_a_new_key(key: Operand, place: TemplatePlace) -> bool:
    """Whether a computed key starts with a text that none of Helm's own starts with."""
    (first, *rest), _ = _commands_behind(key, place)
    if rest or len(first) < 2 or function_of(first) not in ("print", "printf") or first[1].kind != "string":
        return False
    start = re.split(r"[%\\]", first[1].text)[0]
    return not any(name.startswith(start) for name in SET_BY_HELM)


def _commands_behind(operand: Operand, place: TemplatePlace) -> tuple[Sequence[Command], TemplatePlace]:
    """The commands in a bracket, or those of a variable's only assignment. Otherwise one empty command."""
    if operand.group and not operand.text:
        return operand.group.commands or [()], place
    if operand.kind == "word" and re.fullmatch(r"\$\w+", operand.text):
        found = [other for other in place.neighbours() if operand.text in other.step.pipeline.variables]
        if len(found) == 1 and found[0].step.keyword != "range" and found[0].step.start < place.step.start:
            return found[0].step.pipeline.commands or [()], found[0]
    return [()], place
