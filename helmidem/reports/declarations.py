"""What the user must do so that Git says where a new Secret comes from."""

import json
import shlex
from collections.abc import Iterator, Mapping
from textwrap import indent
from typing import Any

from helmidem.model.secrets import Declaration, SecretId
from helmidem.support import yamlio
from helmidem.support.wording import joined


def declaration_lines(declaration: Declaration) -> Iterator[str]:
    """Say what is left to do for one Secret. The lines that are indented are commands or YAML."""
    secret, file = declaration.secret, shlex.quote(declaration.file)
    if manifest := declaration.external_secret:
        store = manifest["spec"]["secretStoreRef"].get("name")
        storing = f"put the values of the Secret {secret.name} into the store {store}, as {_paths_in_store(manifest)}"
        if declaration.file:
            yield f"before you deploy, {storing}: {declaration.file} reads them from there"
        else:
            yield f"before you deploy, {storing}, and commit this where it is deployed with the release:"
            yield indent(yamlio.dump(manifest), "  ").rstrip()
    elif declaration.tool == "sops":
        yield f"once the Secret {secret.name} is on the cluster, encrypt it with SOPS:"
        flags = f"--filename-override {file} --encrypted-regex '^(data|stringData)$'"
        yield f"  {secret_as_yaml(secret)} |\n    sops encrypt {flags} > {file}"
        yield _committing(declaration.file)
    elif declaration.tool == "sealed-secrets":
        yield f"once the Secret {secret.name} is on the cluster, seal it, and let the controller take it over:"
        yield f"  {secret_as_yaml(secret)} |\n    kubeseal --format yaml > {file}"
        yield f"  kubectl annotate {_secret_arguments(secret)} sealedsecrets.bitnami.com/managed=true"
        yield _committing(declaration.file)
    else:
        maker = "an ExternalSecret" if declaration.tool else "an ExternalSecret, a SealedSecret or a SOPS file"
        yield f"nothing in Git makes the Secret {secret.name}, so a rebuilt cluster would lack it; add {maker} for it"


def secret_as_yaml(secret: SecretId) -> str:
    """A command that prints the cluster's Secret without the metadata that the server and its owners have added."""
    patch = json.dumps([{"op": "replace", "path": "/metadata", "value": secret._asdict()}])
    cleaning = f"kubectl patch --local -f - -o yaml --type json -p {shlex.quote(patch)}"
    return f"kubectl get {_secret_arguments(secret)} -o yaml |\n    {cleaning}"


def _secret_arguments(secret: SecretId) -> str:
    return shlex.join(["secret", secret.name, "-n", secret.namespace])


def _committing(file: str) -> str:
    return f"commit {file} with the edit, and list it in its folder's kustomization if there is one"


def _paths_in_store(manifest: Mapping[str, Any]) -> str:
    spec = manifest["spec"]
    references = [entry["remoteRef"] for entry in spec.get("data", ())]
    references += [entry["extract"] for entry in spec.get("dataFrom", ())]
    return joined(list(dict.fromkeys(reference["key"] for reference in references)))
