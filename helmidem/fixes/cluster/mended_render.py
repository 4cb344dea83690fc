"""What a render must look like once a fault is mended: nothing differs but the faulty fields."""

import copy
import json
from collections.abc import Sequence
from typing import Any

from helmidem.checks.assess import Assessment
from helmidem.checks.cluster.fault import Add, Drop, DropEntry, Fault, MakeHook, Mend, MoveField
from helmidem.checks.cluster.schema_walk import DEFINITION
from helmidem.checks.render.tracing.blame import Spots
from helmidem.fixes.judge.upgrades import moving_fields
from helmidem.manifests import argo_annotations, pointers
from helmidem.manifests.compare import Difference, compare
from helmidem.manifests.render import Render, Resource
from helmidem.support.errors import HelmidemError


def mends(
    assessment: Assessment, before: Render, after: Render, faults: Sequence[Fault], mend: Mend | None = None
) -> bool:
    """Whether `after` is `before` with each fault's own mend, or with `mend` for all."""
    moving = moving_fields(assessment)
    try:
        if isinstance(hook := mend or faults[0].mend, MakeHook):
            return _makes_hooks(_changes(before, after, moving), faults, hook)
        # A template that prints nothing under a key leaves a null there, which only a Secret's data must not be.
        emptied = [pointers.MISSING, {}, [], None] if faults[0].rule != "empty-tls-keys" else [pointers.MISSING]
        return any(not _changes(_mended(before, faults, mend, left), after, moving) for left in emptied)
    except HelmidemError:  # it is no longer YAML
        return False


def _changes(before: Render, after: Render, moving: Spots) -> list[Difference]:
    """The differences, but for the very fields that change anyway. An object that comes or goes always counts."""
    return [
        found
        for spot, found in compare(before, after).items()
        if spot.change != "text" and not (found.before and found.after and moving.like(spot))
    ]


def _makes_hooks(changes: Sequence[Difference], faults: Sequence[Fault], hook: MakeHook) -> bool:
    jobs = {fault.resource.key for fault in faults}
    return {change.resource.key for change in changes} == jobs and all(
        change.after
        and argo_annotations.role(change.after) == "hook"
        and (not hook.for_helm or change.after.hooks & {"pre-upgrade", "post-upgrade"})
        and pointers.within(change.spot.pointer, "/metadata")
        for change in changes
    )


def _mended(render: Render, faults: Sequence[Fault], mend: Mend | None, emptied: Any) -> Render:
    texts = []
    for document in render.documents:
        if not any(_may_hold(document.text, fault.resource) for fault in faults):
            texts.append(document.text)
            continue
        for resource in document.resources:
            body = copy.deepcopy(resource.body)
            for fault in reversed(faults):  # so that the earlier entries of a list keep their places
                if _is_same(fault.resource, resource):
                    _mend(body, fault, mend or fault.mend, emptied)
            texts.append(f"# Source: {resource.source}\n{json.dumps(body)}\n")
    return Render("---\n".join(texts))


def _may_hold(document: str, resource: Resource) -> bool:
    """Tell from its text alone whether a document may be this object, since parsing CRDs is slow."""
    return f"# Source: {resource.source}" in document and resource.name in document


def _is_same(faulty: Resource, resource: Resource) -> bool:
    """A faulty CRD was read without its descriptions, so it is another Resource."""
    return faulty.key == resource.key and (faulty.kind == DEFINITION or faulty.body == resource.body)


def _mend(body: dict[str, Any], fault: Fault, mend: Mend | None, emptied: Any) -> None:
    holder_at = fault.pointer.rpartition("/")[0]
    holder = pointers.resolve(body, holder_at)
    if isinstance(mend, Add):
        holder.update(mend.values)
    elif isinstance(mend, DropEntry):
        entries_at, _, index = mend.pointer.rpartition("/")
        del pointers.resolve(body, entries_at)[int(index)]
    elif isinstance(mend, Drop | MoveField):
        taken = [holder.pop(pointers.split(pointer)[-1], None) for pointer in fault.pointers]
        if isinstance(mend, MoveField):
            _put(body, mend.to, taken[0])
        if not holder:
            _put(body, holder_at, emptied)


def _put(body: dict[str, Any], pointer: str, value: Any) -> None:
    holder = pointers.resolve(body, pointer.rpartition("/")[0])
    if isinstance(holder, dict) and value is pointers.MISSING:
        holder.pop(pointers.split(pointer)[-1], None)
    elif isinstance(holder, dict):
        holder[pointers.split(pointer)[-1]] = value
