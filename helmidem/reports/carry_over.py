"""The shell commands that carry an installed release's credentials over."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from helmidem.model import Release
from helmidem.model.remedy import CarryOver, RequiredSecret, StoredKey, setting_name


class Programs(NamedTuple):
    """How the commands call kubectl and Helm, as shell text: with the flags that aim them at a cluster."""

    kubectl: str = "kubectl"
    helm: str = "helm"


def carry_over_commands(carry_over: CarryOver, release: Release, programs: Programs) -> Iterator[str]:
    yield from (_copy(secret, programs) for secret in carry_over.secrets if any(secret.keys.values()))
    for current in carry_over.values:
        name, source = setting_name(current.setting), current.source
        if isinstance(source, StoredKey):
            command = _get(source, programs).removesuffix(" | base64 -d" if current.as_base64 else "")
            yield f"{command}  {_comment(f'{name} is inside this' if current.is_part else name)}"
        else:
            command = shlex.join(["get", "manifest", release.name, "-n", release.namespace])
            yield f"{programs.helm} {command}  {_comment(f'{name} is in {source.kind}/{source.name}, at {source.pointer}')}"  # noqa: E501
    for field in carry_over.lost:
        yield _comment(f"{field.kind}/{field.name} {field.pointer} cannot be carried over, and changes once")


def _get(source: StoredKey, programs: Programs) -> str:
    path = "{.data." + source.key.replace(".", r"\.") + "}"
    command = shlex.join(["get", source.kind.lower(), source.name, "-n", source.namespace, "-o", f"jsonpath={path}"])
    return f"{programs.kubectl} {command}" + (" | base64 -d" if source.kind == "Secret" else "")


def _copy(secret: RequiredSecret, programs: Programs) -> str:
    kind = ["secret", "generic"] if secret.kind == "Secret" else ["configmap"]
    parts = [f"{programs.kubectl} " + shlex.join(["create", *kind, secret.name, "-n", secret.namespace])]
    if secret.kind == "Secret" and {"tls.crt", "tls.key"} <= secret.keys.keys():
        parts.append("--type=kubernetes.io/tls")
    for key, source in secret.keys.items():
        flag = f"--from-file={key}=" if source else f"--from-literal={key}=REPLACE-ME"
        parts.append(shlex.quote(flag) + (f"<({_get(source, programs)})" if source else ""))
    return " \\\n  ".join(parts)


def _comment(text: str) -> str:
    return "# " + " ".join(text.split())
