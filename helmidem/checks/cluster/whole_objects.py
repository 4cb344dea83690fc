"""Objects that go away by themselves, that cannot be replaced, or that a release renders twice."""

from collections.abc import Iterator, Sequence

from helmidem.checks.cluster import effects
from helmidem.checks.cluster.fault import Fault, MakeHook
from helmidem.checks.cluster.objects import is_from_crds_folder
from helmidem.manifests.render import Resource, ResourceKey
from helmidem.support.values import dig

_FILLED_FOR_GOOD = {("batch", "Job"): "selector", ("", "PersistentVolumeClaim"): "volumeName", ("", "Pod"): "nodeName"}


def expiring_jobs(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    # Helm's --wait holds a hook back until the pods are ready, and they may be waiting for the Job.
    mend = MakeHook(for_helm=not any(other.kind in ("Deployment", "StatefulSet", "DaemonSet") for other in resources))
    for job in resources:
        if (job.group, job.kind) == ("batch", "Job") and dig(job.body, "spec", "ttlSecondsAfterFinished") is not None:
            at, detail = ("/spec/ttlSecondsAfterFinished",), "the cluster deletes the Job once it has run"
            yield Fault("expiring-job", effects.DELETED, job, at, detail, mend, is_whole_object=True)


def irreplaceable_objects(resources: Sequence[Resource]) -> Iterator[Fault]:
    """Find what Helm's --force cannot replace, since the cluster has filled in a field that may not change."""
    for resource in resources:
        field = _FILLED_FOR_GOOD.get((resource.group, resource.kind))
        if field and not resource.hooks and not dig(resource.body, "spec", field):
            detail = "the cluster fills it in, and a replacement may not empty it"
            yield Fault("forced-replacement", effects.NOT_REPLACED, resource, (f"/spec/{field}",), detail)


def repeated_objects(resources: Sequence[Resource], namespace: str) -> Iterator[Fault]:
    seen: dict[ResourceKey, Resource] = {}
    for resource in resources:
        if resource.hooks or is_from_crds_folder(resource) or not dig(resource.body, "metadata", "name"):
            continue
        where = "" if resource.is_cluster_scoped else resource.namespace or namespace
        key = resource.group, resource.kind, where, resource.name
        if first := seen.get(key):
            effect = effects.SAME_OBJECT_TWICE if first.body == resource.body else effects.OBJECT_TWICE
            detail = f"{first.source.partition('/')[2] or 'the release'} already renders it"
            yield Fault("duplicate-object", effect, resource, ("/metadata/name",), detail, is_whole_object=True)
        seen.setdefault(key, resource)
