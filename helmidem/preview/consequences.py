"""What follows from a change and is no harm: pods that restart or do not, and objects that the deployer leaves."""

from collections.abc import Iterator

from helmidem.checks.render.judging.restarts import is_reloaded, keeps_pods_running, why_no_rollout
from helmidem.manifests import pointers, references, secrets
from helmidem.manifests.render import Resource
from helmidem.preview.applied import ObjectUpdate, is_managed
from helmidem.preview.fields import FieldChange, field_changes
from helmidem.preview.lines import follows_version, is_checksum
from helmidem.preview.transition import Transition
from helmidem.support.wording import some_of


class ChangeConsequences:
    """Finds the restarts and other consequences of one transition."""

    def __init__(self, transition: Transition) -> None:
        self._transition = transition
        self._updates = {update.after: update for update in transition.updates if update.after}
        self._new_data = [
            update.resource
            for update in transition.updates
            if update.resource.kind in secrets.KINDS and any(secrets.is_in_data(one.pointer) for one in update.fields)
        ]
        self.restarting: list[Resource] = []
        self.sentences = [*self._of_workloads(), *self._of_what_stays()]

    def _of_workloads(self) -> Iterator[str]:
        for workload in filter(keeps_pods_running, self._transition.after.values()):
            update = self._updates.get(workload)
            if (update and update.action == "added") or not is_managed(workload, self._transition.deployer):
                continue
            stale = self._changed_inputs(workload)
            why = self._why_it_restarts(workload, update, stale)
            if not why:
                if stale:
                    yield f"{workload.label} is not restarted, although {_labels(stale)} changes"
            elif (obstacle := why_no_rollout(workload)) and not (update and update.action == "recreated"):
                yield f"{workload.label} keeps its old pods: {obstacle}"
            else:
                self.restarting.append(workload)
                yield f"{workload.label} restarts: {why}"

    def _changed_inputs(self, workload: Resource) -> list[Resource]:
        used = {use.target for use in references.of(workload)}
        return [held for held in self._new_data if (held.kind, held.name) in used]

    def _why_it_restarts(self, workload: Resource, update: ObjectUpdate | None, stale: list[Resource]) -> str:
        if update and update.action == "recreated":
            return "it is deleted and created again"
        fields = [one for one in update.fields if pointers.within(one.pointer, "/spec/template")] if update else []
        if fields:
            return some_of(list(dict.fromkeys(self._reason(field, stale) for field in fields)), 4)
        reloaded = [held for held in stale if is_reloaded(workload, held)]
        return f"Reloader sees {_labels(reloaded)} change" if reloaded else ""

    def _reason(self, field: FieldChange, stale: list[Resource]) -> str:
        """The part of the pod's template that the field is in."""
        keys = field.keys[2:]
        if follows_version(field, self._transition):
            return "the version in its pods' labels"
        if is_checksum(field):
            return f"the checksum of {_labels(stale)}" if stale else keys[-1]
        if keys[1:2] in (("containers",), ("initContainers",)) and len(keys) > 3:
            return f"{keys[3]} of {keys[2].strip('[]')}"
        return keys[1] if len(keys) > 1 else "its pods' template"

    def _of_what_stays(self) -> Iterator[str]:
        transition = self._transition
        if left := [update.resource for update in transition.updates if update.action == "left"]:
            yield f"no longer rendered, and left in the cluster: {_labels(left)}"
        for update in transition.updates:
            claims = pointers.maps_in(update.resource.body, "/spec/volumeClaimTemplates")
            policy = pointers.resolve(update.resource.body, "/spec/persistentVolumeClaimRetentionPolicy/whenDeleted")
            if update.action == "deleted" and claims and policy != "Delete":
                yield f"the volumes of {update.resource.label} stay, and no StatefulSet of another name uses them"
        if transition.operation == "upgrade" and not transition.applies_crds:
            old = transition.crds_before
            outdated = [
                new for key, new in transition.crds_after.items() if key not in old or field_changes(old[key], new)
            ]
            if outdated:
                yield f"an upgrade leaves crds/ out; apply these yourself: {some_of([one.name for one in outdated])}"


def _labels(resources: list[Resource]) -> str:
    return some_of([resource.label for resource in resources])
