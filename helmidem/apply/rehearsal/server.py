"""A throwaway etcd and kube-apiserver, which only this user on this machine can reach."""

import json
import os
import secrets
import shutil
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from helmidem.apply.rehearsal.api import Api
from helmidem.support.errors import HelmidemError, Stopped
from helmidem.tools.install import cache_folder, install
from helmidem.tools.process import Runner

CONTEXT = "helmidem-rehearsal"  # no other kubeconfig has it, so a program that reads another one stops
_PACKAGES = {
    "etcd": "etcd",
    "kube-apiserver": "kubernetes-server=1.34.3",
    "kubectl": "kubernetes-client=1.34.3",
}
_START_SECONDS = 180
_LIFE_SECONDS = 86400
# No pod runs and no controller, so nothing would answer a webhook, make a ServiceAccount or take a finalizer off.
_WITHOUT = "MutatingAdmissionWebhook,ValidatingAdmissionWebhook,ServiceAccount,StorageObjectInUseProtection"


class Server(NamedTuple):
    """A running API server."""

    api: Api
    kubeconfig: Path


def program(name: str) -> str:
    """Find the program on PATH, or else install a pinned copy in the user's cache."""
    package = _PACKAGES[name]
    return shutil.which(name) or str(install(package, cache_folder() / package.replace("=", "-")) / name)


@contextmanager
def throwaway_server(folder: Path) -> Iterator[Server]:
    """Run a server until the block ends. It keeps everything in `folder`, which must be private."""
    api = Api(_free_port(), folder / "certificates" / "apiserver.crt", secrets.token_hex(16))
    (folder / "tokens").write_text(f"{api.token},rehearsal,rehearsal,system:masters\n")
    (folder / "signing.key").write_bytes(_new_key())
    commands = [_etcd(), _kube_apiserver(api.port)]
    # A CRD may name a conversion webhook on any host. With itself for a proxy, the server reaches none.
    environment = {"HTTPS_PROXY": f"http://127.0.0.1:{api.port}", "NO_PROXY": "localhost"}
    environment |= {name: "" for name in os.environ if name.startswith("ETCD_")}  # they may name a real etcd's data
    endings: list[str] = []
    with Runner(jobs=len(commands), timeout=_LIFE_SECONDS) as runner:

        def serve(command: Sequence[str]) -> None:
            try:
                runner.run(command, env=environment, cwd=folder)
            except HelmidemError as error:
                endings.append(f"{Path(command[0]).name}: {str(error).splitlines()[-1]}")
            except Stopped:
                pass

        for command in commands:
            threading.Thread(target=serve, args=[command], daemon=True).start()
        _wait_until_ready(api, endings)
        yield Server(api, _kubeconfig(api, folder))


def _etcd() -> list[str]:
    """Build the command for etcd. It has no logins, so it listens on sockets in the private folder."""
    flags = """--data-dir=data --unsafe-no-fsync --log-level=error --listen-peer-urls=unix://peers:0
        --listen-client-urls=unix://store:0 --advertise-client-urls=unix://store:0"""
    return [program("etcd"), *flags.split()]


def _kube_apiserver(port: int) -> list[str]:
    flags = f"""--etcd-servers=unix://store:0 --bind-address=127.0.0.1 --advertise-address=127.0.0.1
        --secure-port={port} --cert-dir=certificates --endpoint-reconciler-type=none --enable-aggregator-routing
        --service-cluster-ip-range=10.96.0.0/12 --service-account-issuer=https://localhost
        --service-account-key-file=signing.key --service-account-signing-key-file=signing.key
        --token-auth-file=tokens --anonymous-auth=false --allow-privileged --disable-admission-plugins={_WITHOUT}"""
    return [program("kube-apiserver"), *flags.split()]


def _wait_until_ready(api: Api, endings: Sequence[str]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not endings and time.monotonic() < deadline:
        with suppress(HelmidemError):
            if api.get("/readyz") and api.get("/api/v1/namespaces/default"):
                return
        time.sleep(0.2)
    reason = endings[0] if endings else f"it was not ready after {_START_SECONDS} s"
    raise HelmidemError(f"cannot start the throwaway API server: {reason}")


def _kubeconfig(api: Api, folder: Path) -> Path:
    cluster = {"server": f"https://127.0.0.1:{api.port}", "certificate-authority": str(api.certificate)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": CONTEXT,
        "clusters": [{"name": CONTEXT, "cluster": cluster}],
        "users": [{"name": CONTEXT, "user": {"token": api.token}}],
        "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": CONTEXT}}],
    }
    file = folder / "kubeconfig"
    file.touch(0o600)
    file.write_text(json.dumps(config))
    return file


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        _, port = probe.getsockname()
        return int(port)


def _new_key() -> bytes:
    return ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
