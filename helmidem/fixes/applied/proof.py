"""The proof of a way out: Helm renders the release with it, and nothing differs but the faulty fields."""

import copy
import json
from collections.abc import Sequence
from typing import Any

from helmidem.analysis.applied.fault import Add, Drop, DropEntry, Fault, MakeHook, Mend, Move
from helmidem.analysis.applied.walk import DEFINITION
from helmidem.analysis.assess import Assessment
from helmidem.analysis.tracing.blame import Spots
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.errors import HelmidemError
from helmidem.manifests import argo_annotations, pointers
from helmidem.manifests.compare import Difference, compare
from helmidem.manifests.render import Render, Resource
from helmidem.model import Release

_RENDERS = 24  # for all of a release's faults together


class Prover:
    """Renders one release with other values or other templates."""

    def __init__(self, assessment: Assessment) -> None:
        self._subject = assessment.subject
        self._moving = Spots(spot for culprit in assessment.culprits.values() for spot in culprit.differences)
        self._renders_left = _RENDERS

    def render(self, release: Release, chart: Chart) -> Render | None:
        """None where Helm refuses, or the budget is spent."""
        if not self._renders_left:
            return None
        self._renders_left -= 1
        archive = None if chart.as_on_disk else pack(chart)
        try:
            return Render(release.post_rendered(self._subject.helm.template(release, archive)))
        except HelmidemError:
            return None

    def mends(self, before: Render, after: Render, faults: Sequence[Fault], mend: Mend | None = None) -> bool:
        """Whether `after` is `before` with each fault's own mend, or with `mend` for all."""
        try:
            if isinstance(hook := mend or faults[0].mend, MakeHook):
                return self._makes_hooks(before, after, faults, hook)
            # A template that prints nothing under a key leaves a null there, which only a Secret's data must not be.
            emptied = [pointers.MISSING, {}, [], None] if faults[0].rule != "empty-tls-keys" else [pointers.MISSING]
            return any(not self._changes(_mended(before, faults, mend, left), after) for left in emptied)
        except HelmidemError:  # it is no longer YAML
            return False

    def _changes(self, before: Render, after: Render) -> list[Difference]:
        """But for the very fields that move anyway. An object that comes or goes always counts."""
        return [
            found
            for spot, found in compare(before, after).items()
            if spot.change != "text" and not (found.before and found.after and self._moving.like(spot))
        ]

    def _makes_hooks(self, before: Render, after: Render, faults: Sequence[Fault], hook: MakeHook) -> bool:
        jobs = {fault.resource.key for fault in faults}
        changes = self._changes(before, after)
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
    """Spares the parsing of the others, which in a file of CRDs is most of the work."""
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
    elif isinstance(mend, Drop | Move):
        taken = [holder.pop(pointers.split(pointer)[-1], None) for pointer in fault.pointers]
        if isinstance(mend, Move):
            _put(body, mend.to, taken[0])
        if not holder:
            _put(body, holder_at, emptied)


def _put(body: dict[str, Any], pointer: str, value: Any) -> None:
    holder = pointers.resolve(body, pointer.rpartition("/")[0])
    if isinstance(holder, dict) and value is pointers.MISSING:
        holder.pop(pointers.split(pointer)[-1], None)
    elif isinstance(holder, dict):
        holder[pointers.split(pointer)[-1]] = value
