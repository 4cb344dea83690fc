"""Values that take a fault out of the render and change nothing else."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from helmidem import values
from helmidem.analysis.applied.fault import Add, Drop, DropEntry, MakeHook, Mend, Move
from helmidem.analysis.applied.origins import FieldOrigin
from helmidem.analysis.applied.settling import Unsettled
from helmidem.deployers import DEPLOYERS
from helmidem.manifests import pointers
from helmidem.model import ValuePath
from helmidem.model.remedy import SettingPath
from helmidem.templates import reads
from helmidem.templates.reads import Place
from helmidem.templates.template_set import TemplateSet

_MOST_SWITCHES = 4


class Attempt(NamedTuple):
    """Values to try, and what they must do to the render."""

    values: dict[str, Any]
    mend: Mend


def attempts(found: Unsettled, templates: TemplateSet) -> Iterator[Attempt]:
    origin, fault = found.origin, found.faults[0]
    if not origin or fault.mend is None:
        return
    if isinstance(fault.mend, MakeHook):
        hook = MakeHook(for_helm=any(DEPLOYERS[name].upgrades for name in found.finding.verdicts))
        yield from (Attempt(flipped, hook) for flipped in _switches(origin, templates, around_it=False))
        for path in () if hook.for_helm else _annotation_values(origin, templates):
            yield Attempt(values.nest(path, hook.annotations), hook)
    # A field in the wrong place has no effect, so nothing is lost with it.
    mend = Drop() if isinstance(fault.mend, MakeHook | Move) else fault.mend
    for changes in _of_its_value(origin, found, mend):
        if (tree := _as_values(changes, templates)) is not None:
            yield Attempt(tree, mend)
    yield from (Attempt(flipped, mend) for flipped in _switches(origin, templates, around_it=True))


def _of_its_value(origin: FieldOrigin, found: Unsettled, mend: Mend) -> Iterator[dict[SettingPath, Any]]:
    """Each is a set of changes to the values. MISSING takes one away."""
    if not origin.value:
        return
    holder = origin.value[:-1]
    if origin.written:
        if isinstance(mend, Drop):
            yield {origin.value: pointers.MISSING}
        yield {origin.value: ""}
    elif isinstance(mend, Add):
        yield {(*holder, key): value for key, value in mend.values.items()}
    elif isinstance(mend, DropEntry):
        yield {holder: pointers.MISSING}
    else:
        yield {(*holder, pointers.split(pointer)[-1]): pointers.MISSING for pointer in found.faults[0].pointers}


def _as_values(changes: dict[SettingPath, Any], templates: TemplateSet) -> dict[str, Any] | None:
    """A list can only be given whole. None where that is the user's own, which may hold secrets."""
    tree: dict[str, Any] = {}
    for path, value in changes.items():
        depth = next((index for index, key in enumerate(path) if isinstance(key, int)), len(path))
        outer = tuple(map(str, path[:depth]))
        if depth == len(path):
            tree = values.merge(tree, values.nest(outer, None if value is pointers.MISSING else value))
            continue
        if values.dig(templates.given, *outer) is not None:
            return None
        entries = copy.deepcopy(values.dig(tree, *outer) or values.dig(templates.settings, *outer))
        holder = entries
        for key in path[depth:-1]:
            holder = holder[key]
        if value is pointers.MISSING:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
        tree = values.merge(tree, values.nest(outer, entries))
    return tree


def _annotation_values(origin: FieldOrigin, templates: TemplateSet) -> list[ValuePath]:
    """The values that its template reads and that are named like annotations."""
    source = origin.written.source if origin.written else None
    read = (path for step in source.steps for path, _, _ in reads.mentioned(Place(source, step))) if source else ()
    named = dict.fromkeys(path for path in read if path and path[-1].lower().endswith("annotations"))
    return [templates.full_path(origin.mount.values_at, path) for path in named][:_MOST_SWITCHES]


def _switches(origin: FieldOrigin, templates: TemplateSet, *, around_it: bool) -> list[dict[str, Any]]:
    """Each switch that the conditions around the field test, or that its whole template does, the other way."""
    if not origin.written:
        return []
    source = origin.written.source
    if not around_it:
        tests = [step for step in source.steps if step.keyword.endswith("if")]
    elif block := origin.written.block_around():
        tests = [block, *(test for test, _ in block.conditions())]
    else:
        tests = []
    read = (path for test in tests for path, _, _ in reads.mentioned(Place(source, test)))
    paths = dict.fromkeys(templates.full_path(origin.mount.values_at, path) for path in read)
    settings = ((path, values.dig(templates.settings, *path)) for path in paths)
    return [values.nest(path, not setting) for path, setting in settings if isinstance(setting, bool)][:_MOST_SWITCHES]
