"""Fleet compares the live objects with the release's manifest, and shows a bundle that differs as Modified."""

from collections.abc import Iterator, Sequence
from typing import Any

from helmidem.checks.cluster import effects
from helmidem.checks.cluster.fault import Drop, Fault
from helmidem.checks.cluster.objects import is_from_crds_folder
from helmidem.manifests import pointers, secrets
from helmidem.manifests.render import Resource
from helmidem.support.values import dig, listed
from helmidem.tools.jq_paths import matches_pattern

_MANAGED_BY = pointers.join("/metadata/labels", "app.kubernetes.io/managed-by")
_LINE_BREAK = "Cg=="  # the one placeholder that Fleet knows in a webhook configuration


def overwritten_labels(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    for resource in resources:
        label = pointers.resolve(resource.body, _MANAGED_BY)
        if isinstance(label, str) and label != "Helm" and not (resource.hooks or is_from_crds_folder(resource)):
            detail = "Helm stores its own name in it"
            yield Fault("overwritten-label", effects.SET_BY_HELM, resource, (_MANAGED_BY,), detail, Drop())


def is_overlooked(fault: Fault, compare_patches: Sequence[Any], namespace: str) -> bool:
    """Whether Fleet's comparison passes over the fault, by itself or by the bundle's `diff.comparePatches`."""
    resource = fault.resource
    is_webhook = resource.group == "admissionregistration.k8s.io"
    if fault.rule in ("aggregated-rules", "null-entry") or (
        is_webhook and pointers.resolve(resource.body, fault.pointer) == _LINE_BREAK
    ):
        return True
    own = [patch for patch in compare_patches if _is_for(patch, resource, namespace)]
    operations = [operation for patch in own for operation in listed(patch, "operations")]
    if fault.is_whole_object:
        placed = (operation for patch in own if dig(patch, "namespace") for operation in listed(patch, "operations"))
        return any(dig(operation, "op") == "ignore" for operation in placed)
    hidden = [dig(operation, "path") for operation in operations if dig(operation, "op") in ("remove", "replace")]
    hidden += [pointer for patch in own for pointer in listed(patch, "jsonPointers")]
    stored = (secrets.stored_pointer(resource, pointer) for pointer in fault.pointers)
    return all(any(path and pointers.within(pointer, str(path)) for path in hidden) for pointer in stored)


def _is_for(patch: Any, resource: Resource, namespace: str) -> bool:
    where = "" if resource.is_cluster_scoped else resource.namespace or namespace
    name = str(dig(patch, "name") or "")
    return (
        (dig(patch, "apiVersion"), dig(patch, "kind")) == (resource.body.get("apiVersion"), resource.kind)
        and dig(patch, "namespace") in (None, "", where)
        and (not name or matches_pattern(name, resource.name))
    )
