"""The value behind a field that the cluster overrules, and a setting of it that ends the dispute."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from helmidem import values, yamlio
from helmidem.charts.pack import pack
from helmidem.charts.tree import Chart
from helmidem.cluster.drift.deviations import Deviation
from helmidem.cluster.drift.wording import shown
from helmidem.errors import HelmidemError
from helmidem.manifests import pointers
from helmidem.manifests.compare import Spot, compare
from helmidem.manifests.render import Render, Resource, ResourceKey
from helmidem.model import Release, ValueInput, ValuePath
from helmidem.session import Session

_CANDIDATES_PER_FIELD = 4
_RENDERS = 24


class ValueTrials:
    """Renders of one release with other values. Only a value that changes the field and nothing else is advised."""

    def __init__(self, session: Session, release: Release) -> None:
        self._session = session
        self._release = release
        self._renders_left = _RENDERS

    def to_agree(self, rendered: Resource, deviation: Deviation) -> str | None:
        if deviation.how != "changed" or rendered.kind == "Secret":
            return None
        path = self._search(rendered, deviation, deviation.actual)
        setting = shown(rendered, deviation.pointer, deviation.actual) or "what the cluster holds"
        return path and f"Set the value {path} to {setting} (proven by rendering)."

    def to_drop(self, rendered: Resource, deviation: Deviation) -> str | None:
        """Only for a field that no API requires."""
        if not deviation.pointer.startswith(("/metadata/", "/spec/replicas")):
            return None
        path = self._search(rendered, deviation, None)
        return path and f"Set the value {path} to null, and the chart leaves the field out (proven by rendering)."

    def _search(self, rendered: Resource, deviation: Deviation, setting: Any) -> str | None:
        if not (self._release.path or self._release.remote):
            return None
        try:
            candidates = list(self._candidates(deviation))
            moving = set(compare(self._baseline, self._render({}))) if candidates and self._renders_left else set()
        except HelmidemError:
            return None
        return next(
            (values.dotted(path) for path in candidates if self._proves(path, setting, rendered, deviation, moving)),
            None,
        )

    def _candidates(self, deviation: Deviation) -> Iterator[ValuePath]:
        settings = values.merge(self._chart.defaults, values.given(self._release.values))
        key = pointers.split(deviation.pointer)[-1]
        equal = [path for path, value in values.leaves(settings) if str(value) == str(deviation.wanted)]
        equal.sort(key=lambda path: -SequenceMatcher(None, key, path[-1]).ratio())
        yield from equal[:_CANDIDATES_PER_FIELD]

    def _proves(
        self, path: ValuePath, setting: Any, rendered: Resource, deviation: Deviation, moving: set[Spot]
    ) -> bool:
        if not self._renders_left:
            return False
        self._renders_left -= 1
        try:
            differences = compare(self._baseline, self._render(values.nest(path, setting)))
        except HelmidemError:
            return False
        changed = [change for spot, change in differences.items() if spot not in moving and spot.change != "text"]
        if len(changed) != 1 or not (after := changed[0].after) or self._identity(after) != self._identity(rendered):
            return False
        outcome = pointers.resolve(after.body, deviation.pointer)
        if not pointers.within(deviation.pointer, changed[0].spot.pointer):
            return False
        # A field that is rendered as null is not left out: Helm 3 would clear it on every upgrade.
        return outcome is pointers.MISSING if setting is None else bool(outcome == setting)

    def _identity(self, resource: Resource) -> ResourceKey:
        return resource.group, resource.kind, resource.namespace or self._release.namespace, resource.name

    @cached_property
    def _chart(self) -> Chart:
        return self._session.fetcher.chart_of(self._release)

    @cached_property
    def _baseline(self) -> Render:
        return self._render({})

    def _render(self, more: dict[str, Any]) -> Render:
        added = ValueInput("--values", "(the value to try)", yamlio.dump(more).encode())
        release = replace(self._release, values=(*self._release.values, added))
        return Render(self._session.helm.template(release, None if self._chart.as_on_disk else pack(self._chart)))
