"""What a deployer does to each object when it goes from one render to another."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from helmidem.checks.deployers import Deployer
from helmidem.checks.render.judging.handling import handling, is_deleted
from helmidem.checks.render.upgrades.play import INSTALL_HOOKS
from helmidem.manifests import argo_annotations
from helmidem.manifests.compare import Difference, Spot
from helmidem.manifests.render import Document, Resource, ResourceKey
from helmidem.preview.fields import FieldChange, field_changes

Objects = dict[ResourceKey, Resource]
# "recreated": deleted and made anew. "left": no longer rendered, and not deleted either.
Action = Literal["added", "updated", "recreated", "deleted", "left"]
# "reinstall": the old release is uninstalled, and one of another name is installed.
Operation = Literal["install", "upgrade", "reinstall", "uninstall"]


class ObjectUpdate(NamedTuple):
    """One object that the deployment touches, or abandons."""

    action: Action
    before: Resource | None
    after: Resource | None
    fields: tuple[FieldChange, ...] = ()

    @property
    def resource(self) -> Resource:
        resource = self.after or self.before
        assert resource
        return resource


def key_of(resource: Resource, namespace: str) -> ResourceKey:
    """The object's address in the cluster. `namespace` is the release's."""
    return (
        resource.group,
        resource.kind,
        "" if resource.is_cluster_scoped else resource.namespace or namespace,
        resource.name,
    )


def objects_in(documents: Iterable[Document], namespace: str) -> Objects:
    """Of a hook and an ordinary object that share a name, the ordinary one is in the cluster afterwards."""
    resources = (resource for document in documents for resource in document.resources if not resource.is_test)
    return {key_of(resource, namespace): resource for resource in sorted(resources, key=lambda one: not one.hooks)}


def is_managed(resource: Resource, deployer: Deployer) -> bool:
    """Whether the deployer updates the object and deletes it in the end, as it does no hook."""
    return handling(resource, deployer) in ("updated", "forced")


def updates(old: Objects, new: Objects, deployer: Deployer, operation: Operation) -> Iterator[ObjectUpdate]:
    applied = {key: resource for key, resource in new.items() if _is_applied(resource, deployer, operation)}
    for key, after in applied.items():
        before = old.get(key)
        if not before or handling(before, deployer) == "left alone":
            yield ObjectUpdate("added", None, after)
        elif operation == "reinstall" and _goes(before, deployer, operation):
            yield ObjectUpdate("recreated", before, after, tuple(field_changes(before, after)))
        elif fields := field_changes(before, after):
            yield ObjectUpdate("updated", before, after, tuple(fields))
    for key, before in old.items():
        if key not in applied and is_managed(before, deployer):
            yield ObjectUpdate("deleted" if _goes(before, deployer, operation) else "left", before, None)


def _is_applied(resource: Resource, deployer: Deployer, operation: Operation) -> bool:
    if operation != "upgrade" and deployer.upgrades and resource.hooks:
        return bool(resource.hooks & INSTALL_HOOKS)
    return handling(resource, deployer) != "left alone"


def _goes(resource: Resource, deployer: Deployer, operation: Operation) -> bool:
    """Argo CD has one switch against pruning, and others for when the whole Application is deleted."""
    if operation == "uninstall" and not deployer.upgrades:
        is_kept = resource.annotation("helm.sh/resource-policy") == "keep"
        return not is_kept and "Delete=false" not in argo_annotations.sync_options(resource)
    return is_deleted(Difference(Spot(*resource.key, "/metadata/name", "identity"), resource, None), deployer)
