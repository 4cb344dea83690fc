"""The search for one value with which the chart stops setting a field that the cluster overrides."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from helmidem.checks.assess import Assessment
from helmidem.fixes.proof import Proof, ReleaseChange, prove, trial_render
from helmidem.fixes.search_loop import first_that_works
from helmidem.live.drift.deviations import Deviation
from helmidem.live.drift.wording import shown
from helmidem.manifests import pointers
from helmidem.manifests.render import Render, Resource
from helmidem.model.release import ValuePath
from helmidem.support import values

_ATTEMPTS_PER_FIELD = 4
_FIELDS_PER_RELEASE = 12


class ValueSearch:
    """Finds values for the overridden fields of one release. Each must change its field and nothing else."""

    def __init__(self, assessment: Assessment | None) -> None:
        self._assessment = assessment  # None: there is no chart to render
        self._searches_left = _FIELDS_PER_RELEASE

    def advice_to_agree(self, rendered: Resource, deviation: Deviation) -> str | None:
        """Name a value with which the chart renders what the cluster makes of the field."""
        if deviation.how != "changed" or rendered.kind == "Secret":
            return None
        name = self._find(rendered, deviation, deviation.actual)
        setting = shown(rendered, deviation.pointer, deviation.actual) or "what the cluster holds"
        return name and f"Set the value {name} to {setting} (proven by rendering)."

    def advice_to_drop(self, rendered: Resource, deviation: Deviation) -> str | None:
        """Name a value with which the chart leaves the field out, if it is one that no API requires."""
        if not deviation.pointer.startswith(("/metadata/", "/spec/replicas")):
            return None
        name = self._find(rendered, deviation, None)
        return name and f"Set the value {name} to null, and the chart leaves the field out (proven by rendering)."

    def _find(self, rendered: Resource, deviation: Deviation, setting: Any) -> str | None:
        before = self._assessment
        if not (before and self._searches_left):
            return None
        self._searches_left -= 1
        # A field that is rendered as null is not left out: Helm 3 would clear it on every upgrade.
        wanted = pointers.MISSING if setting is None else setting

        def attempt(path: ValuePath) -> str | None:
            change = ReleaseChange(values=values.nest(path, setting), meant=[rendered.label])
            trial = trial_render(before, change)
            if not trial or list(_values_at(trial, rendered, deviation.pointer)) != [wanted]:
                return None
            proof = prove(before, change)
            holds = isinstance(proof, Proof) and _changes_only(proof, rendered, deviation.pointer)
            return values.dotted(path) if holds else None

        return first_that_works(_candidates(before, deviation), attempt, _ATTEMPTS_PER_FIELD)


def _candidates(assessment: Assessment, deviation: Deviation) -> list[ValuePath]:
    """The values that equal what the chart renders in the field, those with the most similar name first."""
    key = pointers.split(deviation.pointer)[-1]
    settings = values.leaves(assessment.templates.settings)
    equal = [path for path, value in settings if str(value) == str(deviation.wanted)]
    return sorted(equal, key=lambda path: -SequenceMatcher(None, key, path[-1]).ratio())


def _values_at(render: Render, rendered: Resource, pointer: str) -> Iterator[Any]:
    for resource in render.resources(definitions=True):
        if _is_same_object(resource, rendered):
            yield pointers.resolve(resource.body, pointer)


def _changes_only(proof: Proof, rendered: Resource, pointer: str) -> bool:
    changes = [change for change in proof.lasting_changes if change.spot.change != "text"]
    if proof.brought or len(changes) != 1:
        return False
    return _is_same_object(changes[0].resource, rendered) and pointers.within(pointer, changes[0].spot.pointer)


def _is_same_object(in_render: Resource, sent: Resource) -> bool:
    """Whether they are one object, though the deployer may have filled in the namespace of the one that it sent."""
    is_alike = (in_render.group, in_render.kind, in_render.name) == (sent.group, sent.kind, sent.name)
    return is_alike and in_render.namespace in ("", sent.namespace)
