"""A real etcd and kube-apiserver on loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness.programs import program

USERS = {"admin": "system:masters", "reader": "readers", "nobody": "nobodies"}  # each one's token is its name


@dataclass
class Cluster:
    """A running API server, and the way to run programs against it."""

    folder: Path
    url: str
    enter: tuple = ()  # the command that leads into its network namespace, if it has one of its own

    def kubeconfig(self, user="admin"):
        """Only `admin` has any rights until a test grants some."""
        path = self.folder / f"{user}.kubeconfig"
        if not path.exists():
            config = {
                "apiVersion": "v1",
                "kind": "Config",
                "current-context": "local",
                "clusters": [{"name": "local", "cluster": {"server": self.url, "insecure-skip-tls-verify": True}}],
                "users": [{"name": user, "user": {"token": user}}],
                "contexts": [{"name": "local", "context": {"cluster": "local", "user": user}}],
            }
            path.touch(0o600)
            path.write_text(json.dumps(config))
        return str(path)

    def run(self, executable, *arguments, check=True, input=None):
        command = [*self.enter, executable, "--kubeconfig", self.kubeconfig(), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, input=input, timeout=120)
        assert not (check and done.returncode), done.stderr
        return done

    def kubectl(self, *arguments, **options):
        return self.run(program("kubectl"), *arguments, **options)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_server(command, log, **options):
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield
    finally:
        server.kill()
        server.wait()


@contextmanager
def running_cluster(folder, enter=()):
    key = ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    (folder / "sa.key").write_bytes(key)
    (folder / "tokens").write_text("".join(f"{user},{user},{user},{group}\n" for user, group in USERS.items()))
    store, peer, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    flags = {
        "etcd": f"""--data-dir data --unsafe-no-fsync --listen-client-urls {store} --advertise-client-urls {store}
            --listen-peer-urls {peer}""",
        "kube-apiserver": f"""--etcd-servers {store} --cert-dir certs --bind-address 127.0.0.1 --secure-port {port}
            --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/16
            --service-account-key-file sa.key --service-account-signing-key-file sa.key
            --service-account-issuer https://localhost --token-auth-file tokens --authorization-mode RBAC
            --allow-privileged --disable-admission-plugins ServiceAccount,StorageObjectInUseProtection""",
    }
    cluster = Cluster(folder, f"https://127.0.0.1:{port}", enter)
    with ExitStack() as stack:
        for name, given in flags.items():
            command = [*enter, program(name), *given.split()]
            stack.enter_context(running_server(command, folder / f"{name}.log", cwd=folder))
        deadline = time.monotonic() + 120
        while cluster.kubectl("get", "--raw", "/readyz", check=False).returncode:
            assert time.monotonic() < deadline, (folder / "kube-apiserver.log").read_text()[-2000:]
            time.sleep(0.3)
        yield cluster
