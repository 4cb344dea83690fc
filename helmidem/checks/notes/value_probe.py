"""Whether a value that the user passed does anything, found by rendering without it and with another in its place."""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from helmidem.chart.templates.instrumented import InstrumentedChart
from helmidem.chart.templates.sites import index_calls
from helmidem.checks.render.tracing.renderer import RenderConditions, Renderer
from helmidem.checks.subject import Subject
from helmidem.model.release import ValueInput, ValuePath
from helmidem.support import values
from helmidem.support.threads import parallel_map


def without_effect(subject: Subject, paths: Sequence[ValuePath]) -> list[ValuePath]:
    """Those of `paths` that leave the render as it is. Volatile calls are pinned, so that any difference counts."""
    instrumented = InstrumentedChart(subject.templates, index_calls(subject.templates))
    given = values.given(instrumented.values_of(subject.release).values)

    def render(tree: Mapping[str, Any]) -> list[str] | None:
        renderer = Renderer(subject.helm, instrumented, subject.release)
        as_file = ValueInput("--values", "values", json.dumps(tree, ensure_ascii=False).encode(errors="replace"))
        renderer.release = replace(renderer.release, values=(as_file,))
        trial = renderer.run(renderer.pins(RenderConditions()))
        return None if trial.failure else [document.text for document in trial.render.documents]

    def do_nothing(tried: Sequence[ValuePath]) -> bool:
        return all(render(_edited(given, tried, remove=remove)) == as_given for remove in (True, False))

    as_given = render(given)
    if as_given is None:
        return []
    if len(paths) > 1 and do_nothing(paths):
        return list(paths)
    verdicts = parallel_map(do_nothing, [[path] for path in paths])
    return [path for path, does_nothing in zip(paths, verdicts, strict=True) if does_nothing]


def _edited(given: dict[str, Any], paths: Sequence[ValuePath], *, remove: bool) -> dict[str, Any]:
    tree = copy.deepcopy(given)
    for *parents, key in paths:
        holder = values.dig(tree, *parents)
        setting = holder.pop(key)
        if not remove:
            holder[key] = _another(setting)
    return tree


def _another(setting: Any) -> Any:
    """A value of the same type that differs in every part."""
    match setting:
        case bool():
            return not setting
        case int() | float():
            return setting + 1
        case dict():
            return {key: _another(child) for key, child in setting.items()} or {"x": "x"}
        case list():
            return [_another(child) for child in setting] or ["x"]
    return f"{setting or ''}x"
