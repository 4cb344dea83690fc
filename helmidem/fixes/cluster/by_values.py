"""Values that take a fault out of the render and change nothing else."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from helmidem.chart.templates import value_flow
from helmidem.chart.templates.template_set import TemplateSet
from helmidem.checks.assess import Assessment
from helmidem.checks.cluster.fault import Add, Drop, DropEntry, MakeHook, Mend, MoveField
from helmidem.checks.cluster.origins import FieldOrigin
from helmidem.checks.cluster.settling import Unsettled
from helmidem.checks.deployers import DEPLOYERS
from helmidem.fixes.cluster.mended_render import mends
from helmidem.fixes.judge.upgrades import jobs_made_to_stay
from helmidem.fixes.proof import ReleaseChange, trial_render
from helmidem.fixes.search_loop import first_that_works
from helmidem.manifests import pointers
from helmidem.model.release import ValuePath
from helmidem.model.setting_path import SettingPath
from helmidem.support import values
from helmidem.tools.helm import Helm

_MOST_SWITCHES = 4
_MOST_RENDERS = 24  # for all of a release's faults together


class _MendingValues(NamedTuple):
    """Values to try, and what they must do to the render."""

    values: dict[str, Any]
    mend: Mend


def values_that_mend(found: Unsettled, assessment: Assessment, helm: Helm) -> dict[str, Any] | None:
    """Values with which the render lacks just this fault. They are proven later, together with the rest of the fix."""

    def attempt(candidate: _MendingValues) -> dict[str, Any] | None:
        after = trial_render(assessment, ReleaseChange(candidate.values), helm=helm)
        works = after and mends(assessment, assessment.render, after, found.faults, candidate.mend)
        return candidate.values if after and works and not any(jobs_made_to_stay(assessment, after)) else None

    return first_that_works(_candidates(found, assessment.templates), attempt, _MOST_RENDERS - helm.renders)


def _candidates(found: Unsettled, templates: TemplateSet) -> Iterator[_MendingValues]:
    origin, fault = found.origin, found.faults[0]
    if not origin or fault.mend is None:
        return
    if isinstance(fault.mend, MakeHook):
        hook = MakeHook(for_helm=any(DEPLOYERS[name].upgrades for name in found.finding.verdicts))
        yield from (_MendingValues(flipped, hook) for flipped in _switches(origin, templates, around_it=False))
        for path in () if hook.for_helm else _annotation_values(origin, templates):
            yield _MendingValues(values.nest(path, hook.annotations), hook)
    # A field in the wrong place has no effect, so nothing is lost with it.
    mend = Drop() if isinstance(fault.mend, MakeHook | MoveField) else fault.mend
    for changes in _of_its_value(origin, found, mend):
        if (tree := _as_values(changes, templates)) is not None:
            yield _MendingValues(tree, mend)
    yield from (_MendingValues(flipped, mend) for flipped in _switches(origin, templates, around_it=True))


def _of_its_value(origin: FieldOrigin, found: Unsettled, mend: Mend) -> Iterator[dict[SettingPath, Any]]:
    """Propose changes to the value that put the field there. MISSING takes a value away."""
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
    """Write the changes as a values file. A list goes whole, so None where it is the user's and may hold secrets."""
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
    read = value_flow.values_named(source, source.steps) if source else ()
    named = dict.fromkeys(path for path in read if path and path[-1].lower().endswith("annotations"))
    return [templates.full_path(origin.mount.values_at, path) for path in named][:_MOST_SWITCHES]


def _switches(origin: FieldOrigin, templates: TemplateSet, *, around_it: bool) -> list[dict[str, Any]]:
    """Flip each switch that the conditions around the field test, or that its whole template does."""
    if not origin.written:
        return []
    source = origin.written.source
    if not around_it:
        tests = [step for step in source.steps if step.keyword.endswith("if")]
    elif block := origin.written.block_around():
        tests = [block, *(test for test, _ in block.conditions())]
    else:
        tests = []
    read = value_flow.values_named(source, tests)
    paths = dict.fromkeys(templates.full_path(origin.mount.values_at, path) for path in read)
    settings = ((path, values.dig(templates.settings, *path)) for path in paths)
    return [values.nest(path, not setting) for path, setting in settings if isinstance(setting, bool)][:_MOST_SWITCHES]
