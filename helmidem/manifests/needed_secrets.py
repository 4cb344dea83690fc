"""The Secrets that some objects need, and the Secrets that they make or have a controller make."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from helmidem.manifests import pointers, references, workloads
from helmidem.manifests.render import Resource
from helmidem.model.secrets import ANY_NAMESPACE, SecretId, SecretNeed, SecretsOfRelease
from helmidem.support.values import dig

_OWN_NAME = ("metadata", "name")
# For each kind that stands for one Secret: where it names that Secret. The first place that is set counts.
_SECRET_NAME_AT: dict[str, list[tuple[str, ...]]] = {
    "Secret": [_OWN_NAME],
    "ExternalSecret": [("spec", "target", "name"), _OWN_NAME],
    "SealedSecret": [_OWN_NAME],
    "Certificate": [("spec", "secretName")],
    "Issuer": [("spec", "acme", "privateKeySecretRef", "name")],
    "OnePasswordItem": [_OWN_NAME],
    "VaultStaticSecret": [("spec", "destination", "name")],
    "VaultDynamicSecret": [("spec", "destination", "name")],
    "VaultPKISecret": [("spec", "destination", "name")],
    "Service": [("metadata", "annotations", "service.beta.openshift.io/serving-cert-secret-name")],
}
# For each kind that lists several Secrets: the list in its spec, and the key of each name.
_SECRETS_LISTED_IN = {
    "SopsSecret": ("secretTemplates", "name"),
    "SecretProviderClass": ("secretObjects", "secretName"),
    "Ingress": ("tls", "secretName"),
}
_ASKS_FOR_A_CERTIFICATE = {"cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme"}
MAKER_KINDS = frozenset({*_SECRET_NAME_AT, *_SECRETS_LISTED_IN, "ClusterExternalSecret"})


def needed_secrets(resources: Sequence[Resource], namespace: str) -> list[SecretNeed]:
    """The Secrets that these objects cannot do without, and that neither they nor their Jobs make."""
    resources = [resource for resource in resources if not resource.is_test]
    made = {secret for resource in resources for secret in secrets_made_by(resource.body, namespace)}
    named_by_jobs = {word for resource in resources for word in words_in_commands(resource)}
    found: dict[SecretId, list[tuple[Resource, str | None]]] = {}
    for resource in resources:
        for use in references.of(resource):
            secret = SecretId(use.name, resource.namespace or namespace)
            if use.kind == "Secret" and not (use.optional or is_among(secret, made) or use.name in named_by_jobs):
                found.setdefault(secret, []).append((resource, use.key))
    return [
        SecretNeed(
            secret,
            keys=tuple(sorted({key for _, key in uses if key})),
            users=tuple(dict.fromkeys(user.label for user, _ in uses)),
            stops_pods=any(workloads.pod_template(user) is not None for user, _ in uses),
        )
        for secret, uses in sorted(found.items())
    ]


def secrets_of(resources: Sequence[Resource], namespace: str) -> SecretsOfRelease:
    made = frozenset(secret for resource in resources for secret in secrets_made_by(resource.body, namespace))
    return SecretsOfRelease(tuple(needed_secrets(resources, namespace)), made)


def is_among(secret: SecretId, made: set[SecretId]) -> bool:
    return secret in made or SecretId(secret.name, ANY_NAMESPACE) in made


def secrets_made_by(body: Mapping[str, Any], namespace: str = ANY_NAMESPACE) -> Iterator[SecretId]:
    """The Secrets that exist once this object is deployed. `namespace` applies if it states none."""
    kind, namespace = str(body.get("kind")), str(dig(body, "metadata", "namespace") or namespace)
    annotations = dig(body, "metadata", "annotations")
    names = [_first_set(body, _SECRET_NAME_AT.get(kind, ()))]
    is_issued = isinstance(annotations, dict) and not _ASKS_FOR_A_CERTIFICATE.isdisjoint(annotations)
    if kind in _SECRETS_LISTED_IN and (kind != "Ingress" or is_issued):
        listing, key = _SECRETS_LISTED_IN[kind]
        entries = dig(body, "spec", listing)
        names += [dig(entry, key) for entry in entries] if isinstance(entries, list) else []
    if kind == "ClusterExternalSecret":
        places = [("spec", "externalSecretSpec", "target", "name"), ("spec", "externalSecretName"), _OWN_NAME]
        names, namespace = [_first_set(body, places)], ANY_NAMESPACE
    yield from (SecretId(str(name), namespace) for name in names if name)


def _first_set(body: Mapping[str, Any], places: Sequence[tuple[str, ...]]) -> Any:
    return next(filter(None, (dig(body, *place) for place in places)), None)


def words_in_commands(resource: Resource) -> Iterator[str]:
    """A Job that is told a Secret's name in its command or in a variable may be what makes that Secret."""
    if resource.kind in ("Job", "CronJob"):
        for container in workloads.containers(resource):
            for pointer, text in pointers.walk(container):
                if isinstance(text, str) and re.fullmatch(r"/(command|args)/\d+|/env/\d+/value", pointer):
                    yield from re.findall(r"[\w.-]+", re.sub(r"(?<![\w.-])/[\w./-]+", "", text))
