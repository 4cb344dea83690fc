"""A chart repository and a read-only OCI registry on loopback, for the real Helm to pull from."""

import base64
import datetime
import hashlib
import ipaddress
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from helmidem.chart.load import load
from helmidem.chart.pack import pack

MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class ChartServer(ThreadingHTTPServer):
    """Serves each published chart both ways: in /index.yaml, and under /v2/charts/."""

    def __init__(self, login):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        self.registry = f"oci://{self.address}/charts"
        self.authorization = login and "Basic " + base64.b64encode(login.encode()).decode()
        self.pages = {"/v2/": ("application/json", b"{}")}
        self.requests = []
        self._entries = {}

    def publish(self, folder):
        """Returns the digest of its OCI manifest."""
        chart = load(folder)
        name, version, archive = chart.name, chart.metadata["version"], pack(chart)
        entries = self._entries.setdefault(name, [])
        entries.append({**chart.metadata, "urls": [f"{name}-{version}.tgz"]})
        self.pages[f"/{name}-{version}.tgz"] = "application/gzip", archive
        self.pages["/index.yaml"] = _json({"apiVersion": "v1", "entries": self._entries})

        def stored(section, media_type, content):
            digest = "sha256:" + hashlib.sha256(content).hexdigest()
            self.pages[f"/v2/charts/{name}/{section}/{digest}"] = media_type, content
            return {"mediaType": media_type, "digest": digest, "size": len(content)}

        config = stored("blobs", "application/vnd.cncf.helm.config.v1+json", _json(chart.metadata)[1])
        layer = stored("blobs", "application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)
        _, manifest = _json({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer]})
        self.pages[f"/v2/charts/{name}/manifests/{version}"] = MANIFEST, manifest
        self.pages[f"/v2/charts/{name}/tags/list"] = _json({"tags": [entry["version"] for entry in entries]})
        return stored("manifests", MANIFEST, manifest)["digest"]

    def handle_error(self, request, client_address):
        """A client that tries TLS on the plain port, or distrusts the certificate, just hangs up."""


def _json(data):
    return "application/json", json.dumps(data).encode()


class _Handler(BaseHTTPRequestHandler):
    def handle(self):
        if self.rfile.peek(1)[:1] == b"\x16":  # a TLS handshake, which need not hold the end of a line
            self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
        else:
            super().handle()

    def do_GET(self):
        path = self.path.partition("?")[0]
        allowed = self.server.authorization in (None, self.headers["Authorization"])
        media_type, content = self.server.pages.get(path, ("text/plain", b"")) if allowed else ("text/plain", b"")
        self.server.requests.append(path)
        self.send_response(200 if content else 404 if allowed else 401)
        self.send_header("WWW-Authenticate", 'Basic realm="charts"')
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Docker-Content-Digest", "sha256:" + hashlib.sha256(content).hexdigest())
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(*charts, login=None, certificate=None):
    """`login` is "user:password". With a `certificate`, the server speaks TLS and writes its own to that path."""
    with ChartServer(login) as server:
        for chart in charts:
            server.publish(chart)
        if certificate:
            server.socket = _tls(certificate).wrap_socket(server.socket, server_side=True)
            server.url = f"https://{server.address}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def _tls(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=charts"), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
