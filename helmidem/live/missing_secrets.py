"""The rule `missing-secret`: a Secret, or a key of one, that a release needs and the cluster does not have."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from helmidem.checks.rules.catalog import RULES
from helmidem.live.access import objects
from helmidem.live.access.kubectl import Kubectl
from helmidem.manifests import pointers, references, secrets, workloads
from helmidem.manifests.needed_secrets import needed_secrets
from helmidem.manifests.references import Reference
from helmidem.manifests.render import Resource
from helmidem.model.findings import Field, Finding
from helmidem.model.gap import Gap
from helmidem.model.secrets import SecretId
from helmidem.support.values import dig
from helmidem.support.wording import some_of

RULE = RULES["missing-secret"]


class _Need(NamedTuple):
    """One object's reference to a Secret that it cannot do without."""

    secret: SecretId
    user: Resource
    reference: Reference


def missing_secrets(
    kubectl: Kubectl, rendered: Sequence[Resource], live: Sequence[Resource], namespace: str
) -> tuple[list[Finding], list[Gap]]:
    """One finding for each Secret that is missing or lacks a key, and a gap for those that could not be read.

    The `live` objects need their Secrets at once, whoever should make them. The `rendered` ones, which the next
    deployment applies, need those that the release does not make itself.
    """
    from_outside = {need.secret for need in needed_secrets(rendered, namespace)}
    needs = [need for need in _needs(rendered, namespace) if need.secret in from_outside]
    needs += _needs([resource for resource in live if not _has_ended(resource)], namespace)
    by_secret: dict[SecretId, list[_Need]] = defaultdict(list)
    for need in needs:
        by_secret[need.secret].append(need)

    asked = {_secret_named(secret): secret for secret in sorted(by_secret)}
    read = objects.read(kubectl, list(asked), namespace)
    findings = [_finding(by_secret[asked[absent]], "is not in the cluster") for absent in read.absent]
    for wanted, found in read.deployed:
        held = secrets.entries(found)
        if unmet := [need for need in by_secret[asked[wanted]] if need.reference.key not in (None, *held)]:
            keys = sorted({str(need.reference.key) for need in unmet})
            findings.append(_finding(unmet, f"has no key {some_of(keys)}"))
    return findings, read.gaps


def _needs(resources: Sequence[Resource], namespace: str) -> Iterator[_Need]:
    for user in resources:
        for reference in references.of(user):
            if reference.kind == "Secret" and not reference.optional and _is_beside_its_secret(user, reference):
                yield _Need(SecretId(reference.name, user.namespace or namespace), user, reference)


def _is_beside_its_secret(user: Resource, reference: Reference) -> bool:
    """False where the Secret may be in another namespace than the object that names it."""
    written = pointers.resolve(user.body, reference.pointer)
    return not (user.is_cluster_scoped or dig(written, "namespace"))


def _has_ended(resource: Resource) -> bool:
    """Whether it is a Job or a Pod that has run. It does not start again."""
    return bool(dig(resource.body, "status", "completionTime")) or dig(resource.body, "status", "phase") == "Succeeded"


def _secret_named(secret: SecretId) -> Resource:
    metadata = {"name": secret.name, "namespace": secret.namespace}
    return Resource({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})


def _finding(needs: Sequence[_Need], what_is_wrong: str) -> Finding:
    secret = needs[0].secret
    fields: dict[tuple[str, str], Field] = {}
    for _, user, reference in needs:
        detail = f"needs the key {reference.key}" if reference.key else "needs the whole Secret"
        field = Field(user.kind, user.name, secret.namespace, reference.pointer, "value", detail, user.group)
        fields.setdefault((user.label, f"{reference.slot} {reference.key}"), field)
    stopped = list(dict.fromkeys(need.user.label for need in needs if workloads.containers(need.user)))
    return RULE.finding(
        secret.namespace,
        secret.name,
        severity="error" if stopped else "warning",  # a custom resource may name one that its operator makes later
        message=f"Secret {secret.namespace}/{secret.name} {what_is_wrong}",
        fields=tuple(fields.values()),
        consequences=(f"no new pod of {some_of(stopped)} can start",) if stopped else (),
    )
