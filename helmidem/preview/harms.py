"""The findings of the category `change`: a credential or data that is lost, and an upgrade that is refused."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from helmidem.checks.render.judging.handling import handling
from helmidem.checks.render.upgrades.play import INSTALL_HOOKS, UPGRADE_HOOKS
from helmidem.manifests import pointers, references, secrets
from helmidem.manifests.needed_secrets import secrets_made_by
from helmidem.manifests.render import Document, Render, Resource
from helmidem.model.findings import Change, Field, Finding, Location, finding_id
from helmidem.preview import applied
from helmidem.preview.applied import ObjectUpdate
from helmidem.preview.credentials import Credentials, LostCredential
from helmidem.preview.transition import Transition
from helmidem.support.values import dig
from helmidem.support.wording import joined, some_of

AnchorOf = Callable[[str], Location | None]  # given an object's `source`

_WHAT_GOES_WITH = {
    "PersistentVolumeClaim": "with the data on its volume",
    "CustomResourceDefinition": "with every object of its kind in the cluster",
    "Namespace": "with all that is in it",
}
_ADOPT_NOTHING = ("helm", "helmfile", "terraform", "fleet", "operator-sdk", "operator-plugins")
_OWN_REFUSAL = re.compile(r"execution error at \(|values don't meet the specifications of the schema")
_DELETED_AFTER_ITS_RUN = "hook-succeeded"


def is_own_refusal(reason: str) -> bool:
    """Whether Helm's error is the chart's `fail`, `required` or schema, and no mere fault in a template."""
    return bool(_OWN_REFUSAL.search(reason))


class Harms:
    """Finds them in one transition."""

    def __init__(self, transition: Transition, anchor_of: AnchorOf) -> None:
        self._transition, self._anchor_of = transition, anchor_of

    def findings(self) -> list[Finding]:
        lost = list(self._lost_credentials())
        reported = {(field.kind, field.name) for finding in lost for field in finding.fields}
        updates = self._transition.updates
        needed = (self._needed_secret(one) for one in updates if (one.resource.kind, one.resource.name) not in reported)
        found = [*map(self._immutable, updates), *self._not_owned(), *lost, *needed, *map(self._lost_data, updates)]
        return list(filter(None, found))

    def _finding(self, rule: str, message: str, resource: Resource, fields: Sequence[Field], *advice: str) -> Finding:
        return Finding(
            id=finding_id(rule, resource.kind, resource.name, *sorted(field.pointer for field in fields)),
            rule=rule,
            category="change",
            message=message,
            fields=tuple(fields),
            advice=advice,
            anchor=self._anchor_of(resource.source),
        )

    def _field(self, resource: Resource, pointer: str, change: Change, detail: str) -> Field:
        namespace = applied.key_of(resource, self._transition.release.namespace)[2]
        return Field(
            resource.kind, resource.name, namespace, pointer, change, detail, resource.group, bool(resource.hooks)
        )

    def _immutable(self, update: ObjectUpdate) -> Finding | None:
        resource, transition = update.resource, self._transition
        fields = [self._field(resource, one.pointer, "value", "immutable") for one in transition.refused_fields(update)]
        message = f"the API server refuses to update {resource.label}"
        advice = "Keep the field as it was, or delete the object before you deploy."
        return self._finding("upgrade-refused", message, resource, fields, advice) if fields else None

    def _not_owned(self) -> Iterator[Finding]:
        """Helm does not take over what a hook, crds/ or a release of another name has left in the cluster."""
        transition = self._transition
        if not transition.new or transition.deployer.name not in _ADOPT_NOTHING:
            return
        recreated = {update.after for update in transition.updates if update.action == "recreated"}
        for key, resource in transition.after.items():
            standing = transition.before.get(key) or transition.crds_before.get(key)
            if not standing or resource.hooks or resource in recreated or key in transition.crds_after:
                continue
            if origin := self._left_by(standing, key in transition.before):
                message = f"Helm refuses to take over {resource.label}, which {origin} made"
                advice = "Give it Helm's ownership label and annotations before you deploy, or use --take-ownership."
                field = self._field(resource, "/metadata/annotations", "shape", "no ownership metadata of this release")
                yield self._finding("upgrade-refused", message, resource, [field], advice)

    def _left_by(self, standing: Resource, is_rendered: bool) -> str | None:
        transition = self._transition
        if standing.annotation("meta.helm.sh/release-name") == transition.release.name:
            return None
        if not is_rendered:
            return "the crds/ folder"
        if not standing.hooks:
            return "the old release" if transition.operation == "reinstall" else None
        has_run = standing.hooks & (INSTALL_HOOKS | UPGRADE_HOOKS)
        is_gone = _DELETED_AFTER_ITS_RUN in standing.annotation("helm.sh/hook-delete-policy")
        return "a hook" if has_run and not is_gone else None

    def _lost_credentials(self) -> Iterator[Finding]:
        transition = self._transition
        if not (old := transition.old):
            return
        deleted = {update.before for update in transition.updates if update.action == "deleted"}
        # What the deployer does not apply stays in the cluster as it is.
        untouched = {
            key: held
            for key, held in transition.before.items()
            if held.hooks and transition.operation == "upgrade" and held not in deleted
            if key not in transition.after or handling(transition.after[key], transition.deployer) == "left alone"
        }
        credentials = Credentials(
            applied.objects_in(_data_holders(transition.installed.history[0]), old.release.namespace),
            transition.before,
            transition.after | untouched,
            old.generated,
            transition.new.generated if transition.new else {},
        )
        by_holder: dict[Resource, list[LostCredential]] = defaultdict(list)
        for lost in credentials.lost(self._is_held, deleted.__contains__):
            by_holder[lost.holder].append(lost)
        for holder, own in by_holder.items():
            yield self._credential_finding(holder, own)

    def _is_held(self, holder: Resource, key: str) -> bool:
        return self._transition.holds(holder, secrets.entries(holder)[key].pointer)

    def _credential_finding(self, holder: Resource, lost: list[LostCredential]) -> Finding:
        entries = secrets.entries(holder)
        fields = [
            self._field(holder, entries[one.key].pointer, "shape" if one.fate == "deleted" else "value", _fate_of(one))
            for one in lost
        ]
        message = f"the generated {joined([one.key for one in lost])} in {holder.label} would be lost"
        advice = "It is in no file. Copy it from the cluster to its new place before you deploy."
        if all(one.fate == "overwritten" for one in lost):
            advice = "If you have set the value that the cluster holds, nothing is lost: ignore this finding."
        return self._finding("credential-lost", message, holder, fields, advice)

    def _needed_secret(self, update: ObjectUpdate) -> Finding | None:
        secret = update.resource
        if update.action != "deleted" or not secrets.is_secret(secret):
            return None
        staying = list(self._transition.after.values())
        if any(made.name == secret.name for resource in staying for made in secrets_made_by(resource.body)):
            return None
        users = [
            resource.label
            for resource in staying
            if any(use.target == ("Secret", secret.name) and not use.optional for use in references.of(resource))
        ]
        message = f"{secret.label} is deleted, and still needed by {some_of(users)}"
        field = self._field(secret, "/metadata/name", "identity", "deleted")
        advice = "Deploy it with `helm.sh/resource-policy: keep` first, or copy it to a Secret of another name."
        return self._finding("credential-lost", message, secret, [field], advice) if users else None

    def _lost_data(self, update: ObjectUpdate) -> Finding | None:
        resource = update.before
        if not resource or update.action not in ("deleted", "recreated"):
            return None
        what_goes = _WHAT_GOES_WITH.get(resource.kind)
        retention = dig(resource.body, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
        if retention == "Delete" and pointers.maps_in(resource.body, "/spec/volumeClaimTemplates"):
            what_goes = "with its PersistentVolumeClaims"
        field = self._field(resource, "/metadata/name", "identity", update.action)
        message = f"{resource.label} is deleted, {what_goes}"
        return self._finding("data-lost", message, resource, [field]) if what_goes else None


def _fate_of(lost: LostCredential) -> str:
    if lost.successor:
        (_, kind, _, name), key = lost.successor
        return f"another value is generated for {key} in {kind}/{name}"
    words = {
        "generated anew": "no longer found, so a new one is generated",
        "overwritten": "overwritten by a fixed value",
    }
    return words.get(lost.fate, lost.fate)


def _data_holders(render: Render) -> Iterator[Document]:
    return (document for document in render.documents if document.kind != "CustomResourceDefinition")
