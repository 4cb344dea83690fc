"""Which kubectl to run, and how it reaches the cluster that Helm would."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from helmidem.support.errors import HelmidemError
from helmidem.tools.helm import Helm
from helmidem.tools.install import cache_folder, install

PINNED_VERSION = "1.34.3"
# Helm hands its connection flags to a plugin as these variables.
_HELM_SETTINGS = {
    "HELM_KUBECONTEXT": "--context",
    "HELM_KUBEAPISERVER": "--server",
    "HELM_KUBECAFILE": "--certificate-authority",
    "HELM_KUBETLS_SERVER_NAME": "--tls-server-name",
    "HELM_KUBEASUSER": "--as",
}


class ConnectionFlags(NamedTuple):
    """Each field is the flag of the same name. Helm's variables, and then the kubeconfig, stand in for None."""

    kubeconfig: str | None = None
    kube_context: str | None = None
    namespace: str | None = None


def find_kubectl() -> str:
    if found := shutil.which("kubectl"):
        return found
    try:
        folder = install(f"kubernetes-client={PINNED_VERSION}", cache_folder() / f"kubectl-{PINNED_VERSION}")
    except HelmidemError as error:
        raise HelmidemError(f"no kubectl to be had: {error}. Put one on PATH") from None
    return str(folder / "kubectl")


def flags_for(access: ConnectionFlags) -> Iterator[str]:
    settings = {**os.environ, **({"HELM_KUBECONTEXT": access.kube_context} if access.kube_context else {})}
    yield from (f"{flag}={settings[name]}" for name, flag in _HELM_SETTINGS.items() if settings.get(name))
    yield from (f"--as-group={group}" for group in settings.get("HELM_KUBEASGROUPS", "").split(",") if group)
    if settings.get("HELM_KUBEINSECURE_SKIP_TLS_VERIFY") == "true":
        yield "--insecure-skip-tls-verify"
    if settings.get("HELM_KUBETOKEN"):
        yield "--user=helmidem-token"


def environment_for(access: ConnectionFlags, helm: Helm) -> dict[str, str]:
    if access.kubeconfig and not Path(access.kubeconfig).is_file():
        raise HelmidemError(f"the kubeconfig {access.kubeconfig} is not a file")
    kubeconfig = access.kubeconfig or os.environ.get("KUBECONFIG", "")
    if token := os.environ.get("HELM_KUBETOKEN"):
        login = helm.new_folder() / "kubeconfig"  # as a flag, every user of the machine could read the token
        login.write_text(json.dumps({"users": [{"name": "helmidem-token", "user": {"token": token}}]}))
        kubeconfig = os.pathsep.join([str(login), kubeconfig or str(Path.home() / ".kube" / "config")])
    return {"KUBECONFIG": kubeconfig}
