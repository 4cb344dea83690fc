"""One deployer's way from the old side to the new: the objects before and after, and what it does to each."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from helmidem.checks.cluster.objects import applies_crds_again
from helmidem.checks.deployers import Deployer
from helmidem.checks.render.judging.handling import handling, is_applied_in_place
from helmidem.checks.render.judging.immutable import cannot_be_updated
from helmidem.checks.render.upgrades.own_apis import DEFINITION
from helmidem.manifests import argo_ignores, pointers, quantities
from helmidem.manifests.compare import Difference, Spot
from helmidem.manifests.render import Document, Render, Resource
from helmidem.model.release import Release
from helmidem.preview import applied
from helmidem.preview.applied import Objects, ObjectUpdate, Operation
from helmidem.preview.deployment import Installed
from helmidem.preview.fields import FieldChange
from helmidem.preview.side import Side
from helmidem.preview.stored import as_stored


@dataclass(frozen=True, kw_only=True)
class Transition:
    """Both sides of a change as one deployer renders them. A side that does not exist has empty renders."""

    deployer: Deployer
    operation: Operation
    old: Side | None
    installed: Installed
    new: Side | None
    target: Render

    @property
    def sides(self) -> list[Side]:
        return [side for side in (self.old, self.new) if side]

    @property
    def release(self) -> Release:
        return self.sides[-1].release

    @cached_property
    def before(self) -> Objects:
        return self._objects(self.old, self.installed.current)

    @cached_property
    def after(self) -> Objects:
        return self._objects(self.new, self.target)

    @cached_property
    def applies_crds(self) -> bool:
        """Whether the deployer applies the crds/ folders."""
        settings = self.release.deployer_settings
        is_installed_by_helm = self.operation == "install" and self.deployer.upgrades
        return is_installed_by_helm or applies_crds_again(self.deployer, settings)

    def _objects(self, side: Side | None, render: Render) -> Objects:
        if not side:
            return {}
        documents = [*(side.crds_folders.documents if self.applies_crds else ()), *render.documents]
        return applied.objects_in(self._worth_reading(documents), side.release.namespace)

    def _worth_reading(self, documents: list[Document]) -> Iterator[Document]:
        """CRDs are most of the bytes, so those that both sides have are not parsed."""
        return (doc for doc in documents if doc.kind != DEFINITION or doc not in self._on_both_sides)

    @cached_property
    def _on_both_sides(self) -> set[Document]:
        if not (self.old and self.new and self.operation == "upgrade"):
            return set()
        in_folders = set(self.old.crds_folders.documents) & set(self.new.crds_folders.documents)
        return in_folders | (set(self.installed.current.documents) & set(self.target.documents))

    @cached_property
    def crds_before(self) -> Objects:
        """What the old side's crds/ folders hold and the new side's do not, or not in the same text."""
        return applied.objects_in(self._worth_reading(self.old.crds_folders.documents), "") if self.old else {}

    @cached_property
    def crds_after(self) -> Objects:
        return applied.objects_in(self._worth_reading(self.new.crds_folders.documents), "") if self.new else {}

    @cached_property
    def updates(self) -> list[ObjectUpdate]:
        found = map(self._as_done, applied.updates(self.before, self.after, self.deployer, self.operation))
        return [update for update in found if update.fields or update.action != "updated"]

    def _as_done(self, update: ObjectUpdate) -> ObjectUpdate:
        resource = update.resource
        if update.action == "deleted" and self.deployer.upgrades and applied.key_of(resource, "") in self.crds_before:
            return update._replace(action="left")  # Helm never deletes what came from crds/
        if update.action != "updated":
            return update
        update = update._replace(
            fields=tuple(field for field in update.fields if not self.holds(resource, field.pointer))
        )
        is_forced = handling(resource, self.deployer) == "forced" and self.immutable_fields(update)
        return update._replace(action="recreated") if is_forced else update

    def holds(self, resource: Resource, pointer: str) -> bool:
        """Whether Argo CD leaves the field as it is in the cluster, because the Application tells it to."""
        origin = self.release.origin
        if self.deployer.upgrades or not (origin and origin.respects_ignore_differences):
            return False
        rules, namespace = origin.ignore_differences, self.release.namespace
        return applied.is_managed(resource, self.deployer) and argo_ignores.keeps(rules, resource, namespace, pointer)

    def immutable_fields(self, update: ObjectUpdate) -> list[FieldChange]:
        """The changes that the API server refuses to make in place."""
        if not (update.before and update.after) or self.name_each_time(update.resource):
            return []
        before, after = as_stored(update.before), as_stored(update.after)
        return [field for field in update.fields if _is_immutable(field, before, after)]

    def refused_fields(self, update: ObjectUpdate) -> list[FieldChange]:
        """Those of the immutable fields that the deployer tries to change in place."""
        is_in_place = update.action == "updated" and is_applied_in_place(update.resource, self.deployer)
        return self.immutable_fields(update) if is_in_place else []

    def name_each_time(self, resource: Resource) -> str | None:
        """The object's name with `*` for the part that is new on each deployment, if it has such a part."""
        spots = (spot for side in self.sides for spot in side.renamed_each_time if spot.kind == resource.kind)
        return next((spot.name for spot in spots if fnmatchcase(resource.name, spot.name)), None)

    def uncompared(self) -> list[str]:
        """The objects with a difference that may be the change's or may be chance."""
        unexplained = [spot for side in self.sides for spot in side.unexplained]
        return [
            update.resource.label
            for update in self.updates
            if any(_covers(spot, update) for spot in unexplained if fnmatchcase(update.resource.label, spot.label))
        ]


def _covers(spot: Spot, update: ObjectUpdate) -> bool:
    return spot.change == "identity" or any(pointers.within(field.pointer, spot.pointer) for field in update.fields)


def _is_immutable(field: FieldChange, before: Resource, after: Resource) -> bool:
    if before.kind == "Service" and pointers.resolve(after.body, field.pointer) is pointers.MISSING:
        return False  # the server keeps an address that an update leaves out
    if before.kind == "PersistentVolumeClaim" and field.pointer == "/spec/resources/requests/storage":
        sizes = [quantities.amount(size) for size in (field.before, field.after)]
        return bool(sizes[0] and sizes[1] and sizes[1] < sizes[0])
    return cannot_be_updated(Difference(Spot(*before.key, field.pointer, "value"), before, after))
