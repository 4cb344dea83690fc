"""An object as the API server stores it, as far as that decides whether two renders of it differ."""

from dataclasses import replace
from typing import Any

from helmidem.manifests import quantities, schema, secrets
from helmidem.manifests.render import Resource
from helmidem.manifests.schema import Schema

_ANY_KIND = {"properties": {"metadata": {"$ref": "meta.v1.ObjectMeta", "default": {}}}}
_FILE_MODE = {"defaultMode": 0o644}
_ROLLING = {"type": "RollingUpdate", "rollingUpdate": {}}
_ROLLOUTS = {"minReadySeconds": 0, "revisionHistoryLimit": 10}
# By type, the defaults that the OpenAPI document does not give. A test holds the usual ones against a real server.
DEFAULTS: dict[str, dict[str, Any]] = {
    "apps.v1.DaemonSetSpec": _ROLLOUTS,
    "apps.v1.DaemonSetUpdateStrategy": _ROLLING,
    "apps.v1.DeploymentSpec": {**_ROLLOUTS, "paused": False, "progressDeadlineSeconds": 600, "replicas": 1},
    "apps.v1.DeploymentStrategy": _ROLLING,
    "apps.v1.RollingUpdateDaemonSet": {"maxSurge": 0, "maxUnavailable": 1},
    "apps.v1.RollingUpdateDeployment": {"maxSurge": "25%", "maxUnavailable": "25%"},
    "apps.v1.RollingUpdateStatefulSetStrategy": {"partition": 0},
    "apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy": {"whenDeleted": "Retain", "whenScaled": "Retain"},
    "apps.v1.StatefulSetSpec": {
        **_ROLLOUTS,
        "persistentVolumeClaimRetentionPolicy": {},
        "podManagementPolicy": "OrderedReady",
        "replicas": 1,
    },
    "apps.v1.StatefulSetUpdateStrategy": _ROLLING,
    "batch.v1.JobSpec": {"backoffLimit": 6, "completionMode": "NonIndexed", "parallelism": 1, "suspend": False},
    "core.v1.ConfigMapVolumeSource": _FILE_MODE,
    "core.v1.Container": {
        "stdin": False,
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "tty": False,
    },
    "core.v1.DownwardAPIVolumeSource": _FILE_MODE,
    "core.v1.HTTPGetAction": {"scheme": "HTTP"},
    "core.v1.ObjectFieldSelector": {"apiVersion": "v1"},
    "core.v1.PersistentVolumeClaim": {"apiVersion": "v1", "kind": "PersistentVolumeClaim"},
    "core.v1.PersistentVolumeClaimSpec": {"volumeMode": "Filesystem"},
    "core.v1.PodSpec": {
        "dnsPolicy": "ClusterFirst",
        "hostIPC": False,
        "hostNetwork": False,
        "hostPID": False,
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30,
    },
    "core.v1.Probe": {
        "failureThreshold": 3,
        "initialDelaySeconds": 0,
        "periodSeconds": 10,
        "successThreshold": 1,
        "timeoutSeconds": 1,
    },
    "core.v1.ProjectedVolumeSource": _FILE_MODE,
    "core.v1.Secret": {"type": "Opaque"},
    "core.v1.SecretVolumeSource": _FILE_MODE,
    "core.v1.ServiceSpec": {
        "internalTrafficPolicy": "Cluster",
        "publishNotReadyAddresses": False,
        "sessionAffinity": "None",
        "type": "ClusterIP",
    },
    "core.v1.VolumeMount": {"readOnly": False},
}


def as_stored(resource: Resource) -> Resource:
    """The object without what is null, empty or set to its default, and with one spelling of each quantity."""
    body = secrets.stored_body(resource)
    own = {"$ref": schema.type_of(resource)} if schema.of_kind(resource) else _ANY_KIND
    stored = _stored(body, own) | {key: body.get(key) for key in ("apiVersion", "kind")}
    if isinstance(stored.get("metadata"), dict):
        stored["metadata"].pop("namespace", None)  # the release's own may be written or left out
    return replace(resource, body=stored, text="")


def _stored(node: Any, field: Schema) -> Any:
    type_name, own = str(field.get("$ref")), schema.resolved(field)
    if type_name == "api.resource.Quantity":
        return str(quantities.amount(node) or node)
    if isinstance(node, list):
        return [_stored(item, own.get("items", {})) for item in node]
    if not isinstance(node, dict):
        return node
    fields = {key: _stored(child, schema.of_field(own, key) or {}) for key, child in node.items() if child is not None}
    defaults = DEFAULTS.get(type_name, {}) | _defaults_that_depend(type_name, node)
    known = schema.fields_of(own)
    return {key: value for key, value in fields.items() if not _is_default(key, value, known.get(key), defaults)}


def _defaults_that_depend(type_name: str, node: dict[str, Any]) -> dict[str, Any]:
    if type_name == "core.v1.Container":
        name, _, digest = str(node.get("image")).rpartition("/")[2].partition("@")
        is_latest = name.endswith(":latest") or not (":" in name or digest)
        return {"imagePullPolicy": "Always" if is_latest else "IfNotPresent"}
    return {"targetPort": node.get("port")} if type_name == "core.v1.ServicePort" else {}


def _is_default(key: str, value: Any, field: Schema | None, defaults: dict[str, Any]) -> bool:
    if field is None or key == "storageClassName":  # an empty class asks for none
        return False
    if key == "status":  # the server's own
        return True
    # A field with a type of its own is a pointer, and an empty one differs from none: `emptyDir: {}`.
    is_left_out = value in ("", [], {}) and "type" in field
    return is_left_out or value == defaults.get(key, field.get("default"))
