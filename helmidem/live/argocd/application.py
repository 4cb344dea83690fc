"""An Application in a cluster, and what Argo CD has written in its status."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from helmidem.live.access.kubectl import Forbidden, Kubectl
from helmidem.live.drift import managers
from helmidem.manifests import pointers
from helmidem.manifests.render import Resource
from helmidem.support.errors import ProgramError
from helmidem.support.values import dig

_KIND = "applications.argoproj.io"
_API = "argoproj.io/v1alpha1"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_ERRORS = ("ComparisonError", "InvalidSpecError", "UnknownError")


class ManagedObject(NamedTuple):
    """One object of an Application, as Argo CD last compared it."""

    identity: Resource  # with nothing but its kind, name and namespace
    is_out_of_sync: bool
    is_left_over: bool  # it is in the cluster and no longer in the render


@dataclass(frozen=True)
class Application:
    """An Application as the cluster holds it."""

    body: Mapping[str, Any]

    def _at(self, *keys: str) -> Any:
        return dig(self.body, *keys)

    @property
    def name(self) -> str:
        return str(self._at("metadata", "name"))

    @property
    def namespace(self) -> str:
        return str(self._at("metadata", "namespace"))

    @property
    def place(self) -> str:
        """The name that a report shows for the Application in place of a file."""
        return f"{self.namespace}/applications/{self.name}"

    @property
    def destination_namespace(self) -> str:
        return str(self._at("spec", "destination", "namespace") or "")

    def belongs_to(self, namespace: str) -> bool:
        return namespace in (self.namespace, self.destination_namespace)

    @property
    def may_deploy_a_chart(self) -> bool:
        """Whether Argo CD calls one of the sources a chart, or has not yet said what they are."""
        types = self._at("status", "sourceTypes") or [self._at("status", "sourceType")]
        return "Helm" in types or not any(types)

    @property
    def sources(self) -> list[dict[str, Any]]:
        hydrated = self._at("spec", "sourceHydrator", "drySource")
        return [hydrated] if hydrated else list(self._at("spec", "sources") or [self._at("spec", "source") or {}])

    @property
    def revisions(self) -> list[str]:
        """For each source, the commit or the chart's version that was last compared."""
        return [str(found or "") for found in self._at("status", "sync", "revisions") or [self._compared("revision")]]

    def _compared(self, *keys: str) -> Any:
        return self._at("status", "sync", *keys)

    @cached_property
    def managed(self) -> list[ManagedObject]:
        """The objects that Argo CD lists for the Application, without hooks, which are never out of sync."""
        found = []
        for row in self._at("status", "resources") or ():
            version = "/".join(filter(None, [row.get("group"), row.get("version")]))
            metadata = {"name": row.get("name"), "namespace": row.get("namespace")}
            identity = Resource({"apiVersion": version, "kind": row.get("kind"), "metadata": metadata})
            if not row.get("hook"):
                found.append(
                    ManagedObject(identity, row.get("status") == "OutOfSync", bool(row.get("requiresPruning")))
                )
        return found

    @property
    def comparison_error(self) -> str | None:
        """Why Argo CD does not know what is in sync. It may quote values."""
        if self._compared("status") in ("Synced", "OutOfSync"):
            return None
        conditions = self._at("status", "conditions") or ()
        messages = [str(condition.get("message")) for condition in conditions if condition.get("type") in _ERRORS]
        return "; ".join(messages) or "it has not compared them yet"

    @property
    def sync_error(self) -> str | None:
        """Why the last sync failed, or is being tried again. It may quote values."""
        state = self._at("status", "operationState") or {}
        is_retried = state.get("phase") == "Running" and state.get("retryCount")
        is_over = self._compared("status") == "Synced" and not self._hooks_that_are("Failed", "Error")
        if is_over or not (is_retried or state.get("phase") in ("Failed", "Error")):
            return None
        return str(state.get("message") or "it gives none")

    def _hooks_that_are(self, *phases: str) -> list[str]:
        results = self._at("status", "operationState", "syncResult", "resources") or ()
        hooks = (result for result in results if result.get("hookType") and result.get("hookPhase") in phases)
        return [f"{hook.get('kind')}/{hook.get('name')}" for hook in hooks]

    @property
    def awaited_hooks(self) -> list[str]:
        """The hooks, as Kind/name, that a sync under way is waiting for."""
        return self._hooks_that_are("Running") if self._at("status", "operationState", "phase") == "Running" else []

    @property
    def has_synced_its_sources(self) -> bool:
        """Whether a sync has gone through with the revisions and the values that it is compared with."""
        state, history = self._at("status", "operationState") or {}, self._at("status", "history") or [{}]
        synced = (state.get("syncResult") or {}) if state.get("phase") == "Succeeded" else history[-1]
        compared = {**(self._compared() or {}), **(self._compared("comparedTo") or {})}
        keys = ("revisions", "sources") if self._at("spec", "sources") else ("revision", "source")
        return bool(synced) and all(synced.get(key) == compared.get(key) for key in keys)

    @property
    def self_heals(self) -> int:
        """How often in a row Argo CD has synced it to undo a difference."""
        return int(self._at("status", "operationState", "operation", "sync", "autoHealAttemptsCount") or 0)

    @property
    def generator(self) -> str | None:
        """What writes the Application, and would undo an edit of it."""
        owners = self._at("metadata", "ownerReferences") or ()
        parent = managers.tracking_application(Resource(dict(self.body)))
        made_by = [f"{owner.get('kind')} {owner.get('name')}" for owner in owners]
        return next(iter(made_by), f"the source of Application {parent}" if parent else None)

    def tracks(self, live: Resource) -> bool:
        return managers.tracking_application(live) in (self.name, f"{self.namespace}_{self.name}")

    def command_to_show(self, kubectl: Kubectl) -> str:
        arguments = ["get", _KIND, self.name, f"--namespace={self.namespace}"]
        return f"{kubectl.as_typed} {shlex.join([*arguments, '--output=jsonpath={.status.operationState.message}'])}"


def applications(kubectl: Kubectl) -> tuple[list[Application], list[str]]:
    """List the Applications that the user may see, with notes on those that were skipped."""
    if _API not in kubectl.api_versions:
        return [], []
    notes = []
    scopes = ["--all-namespaces", *(f"--namespace={name}" for name in dict.fromkeys([kubectl.namespace, "argocd"]))]
    found: list[Resource] = []
    for scope in scopes:
        try:
            found += kubectl.objects(_KIND, scope)
        except Forbidden:
            notes = ["skipped any Applications in namespaces where there is no permission to list them"]
        except ProgramError as error:  # Argo Workflows has the same API group, and no Applications
            return [], [f"skipped the Applications: {error}"] if f"{_API}/Application" in kubectl.api_versions else []
        if not notes:
            break
    return [Application(resource.body) for resource in found], notes


def last_applied(live: Resource) -> dict[str, Any] | None:
    """The object as the last sync sent it, which a client-side apply leaves in an annotation."""
    writers = managers.owners(live, pointers.join("/metadata/annotations", _LAST_APPLIED))
    deployers = managers.deployers(live, by_argo_cd=True)
    operations = {entry.get("operation") for entry in managers.entries(live) if entry.get("manager") in deployers}
    if not writers & deployers or "Apply" in operations:
        return None  # it is somebody else's, or from before the Application turned to server-side apply
    try:
        body = json.loads(live.annotation(_LAST_APPLIED))
    except ValueError:
        return None
    return body if isinstance(body, dict) and isinstance(body.get("metadata"), dict) else None
