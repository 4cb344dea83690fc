"""Tells when an operand is sure to be `.Release`, or a map that is kept in it.

Charts cache a draw there, since every template shares that map. What is stored in it can be read only by way of
`.Release`, which spares suspecting every other map. Whatever is not sure here counts as any map.
"""

import re

from helmidem.chart.templates.branches.flow import ANY, Path
from helmidem.chart.templates.syntax import Operand, Pipeline, function_of
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.chart.templates.value_flow import TemplatePlace

# A way to the map from outside the template's own context, or another map that may take its name.
_OTHER_NAMES = re.compile(r"""\bSubcharts\b|["`]Release\\?["`](?!\s+[$\w.]*\.Release[\s)}])""")


def has_one_name(templates: TemplateSet) -> bool:
    """Whether `.Release` always means Helm's map, and is the only way to it."""
    return not any(_OTHER_NAMES.search(file.searchable) for file in templates.files)


def path_in_release(operand: Operand, place: TemplatePlace) -> Path | None:
    """The keys from `.Release` to the operand: none for the map itself, and one for an entry of it."""
    if operand.kind == "string":
        return None
    if operand.text.endswith(".Release"):
        return ()
    if operand.group and not operand.text:
        return _path_of_result(operand.group, place)
    if not re.fullmatch(r"\$\w+", operand.text):
        return None
    assignments = [other for other in place.neighbours() if operand.text in other.step.pipeline.variables]
    if len(assignments) != 1 or assignments[0].step.keyword == "range" or assignments[0].step is place.step:
        return None
    return _path_of_result(assignments[0].step.pipeline, assignments[0])


def _path_of_result(pipeline: Pipeline, place: TemplatePlace) -> Path | None:
    first, *rest = pipeline.commands or [()]
    if any([word.text for word in command] != ["default", "dict"] for command in rest):
        return None
    if len(first) == 1:
        return path_in_release(first[0], place)
    is_an_entry = len(first) == 3 and function_of(first) in ("get", "index") and path_in_release(first[1], place) == ()
    return (ANY,) if is_an_entry else None
