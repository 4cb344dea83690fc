"""A real mutating admission webhook on loopback, for one namespace."""

import base64
import ipaddress
import json
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness.controllers import eventually


def _certificate(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "webhook")])
    now = datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "webhook.pem").write_bytes(certificate + private)
    return folder / "webhook.pem", certificate


@contextmanager
def mutating_webhook(cluster, namespace, folder, mutate, operations=("CREATE", "UPDATE")):
    """`mutate(object)` gives a JSON patch, or a message to refuse with. Yields the requests, as they come."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = review.pop("request")
            requests.append(request)
            outcome = mutate(request["object"])
            response = {"uid": request["uid"], "allowed": not isinstance(outcome, str)}
            if isinstance(outcome, str):
                response["status"] = {"message": outcome}
            elif outcome:
                response |= {"patchType": "JSONPatch", "patch": base64.b64encode(json.dumps(outcome).encode()).decode()}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({**review, "response": response}).encode())

        def log_message(self, *_):
            pass

    pem, certificate = _certificate(folder)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        webhook = {
            "name": "policy.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {
                "url": f"https://127.0.0.1:{server.server_port}",
                "caBundle": base64.b64encode(certificate).decode(),
            },
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
            "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["*"], "operations": list(operations)}],
        }
        configuration = {
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": namespace},
            "webhooks": [webhook],
        }
        probe = ("create", "configmap", "probe", "--namespace", namespace, "--dry-run=server")
        try:
            cluster.kubectl("create", "--filename=-", input=json.dumps(configuration))
            eventually(lambda: cluster.kubectl(*probe) and requests)
            yield requests
        finally:
            cluster.kubectl("delete", "mutatingwebhookconfiguration", namespace, "--ignore-not-found")
            server.shutdown()
