"""A kept certificate stays the same across upgrades, follows its hosts, and always verifies with its CA."""

import base64
import json

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_pem_private_key

from tests.checks.render.support import deployment, objects, template
from tests.fixes.templates.support import patch
from tests.harness.run import chart

VALUES = "subject: web\nhosts: [a.example.com, b.example.com]\nips: [10.0.0.1]\nclient: false\n"
CA = '{{- $ca := genCA "ca" 365 }}\n'
SERVER = """{{- $pair := genSignedCert .Values.subject .Values.ips .Values.hosts 365 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: server}
data:
  tls.crt: {{ $pair.Cert | b64enc }}
  tls.key: {{ $pair.Key | b64enc }}
"""
CLIENT = "{{- if .Values.client }}\n---\n" + SERVER.replace("server", "client") + "{{- end }}\n"
BUNDLE = """---
apiVersion: v1
kind: ConfigMap
metadata: {name: bundle}
data:
  caBundle: {{ $ca.Cert | b64enc }}
"""


@pytest.mark.parametrize("client", ["", CLIENT], ids=["in-its-own-secret", "a-ca-that-signs-several"])
def test_an_installed_certificate_is_kept_until_its_hosts_change(client, cluster, namespace, helm, tmp_path):
    path = chart(tmp_path / "app", {"templates/a.yaml": CA + SERVER + BUNDLE + client, "values.yaml": VALUES})

    def deploy(values):
        """The server's certificate, after all that the release holds was verified."""
        cluster.run(helm, "upgrade", "--install", "rel", path, "-n", namespace, "--set", values)
        items = json.loads(cluster.kubectl("get", "secret,configmap", "-n", namespace, "-o", "json").stdout)["items"]
        data = {item["metadata"]["name"]: item["data"] for item in items}
        ca = x509.load_pem_x509_certificate(base64.b64decode(data["bundle"]["caBundle"]))
        for name in filter(data.get, ["client", "server"]):
            certificate = x509.load_pem_x509_certificate(base64.b64decode(data[name]["tls.crt"]))
            certificate.verify_directly_issued_by(ca)
            key = load_pem_private_key(base64.b64decode(data[name]["tls.key"]), None)
            assert key.public_key() == certificate.public_key()
        return certificate

    def names(certificate):
        hosts = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        return {certificate.subject.rfc4514_string(), *(str(host.value) for host in hosts)}

    deploy("subject=before-the-patch")
    patch(path)
    kept = deploy("subject=web")
    assert names(kept) == {"CN=web", "a.example.com", "b.example.com", "10.0.0.1"}
    assert deploy("client=true") == kept
    assert names(deploy("hosts={a.example.com}")) == {"CN=web", "a.example.com", "10.0.0.1"}
    assert names(deploy("hosts={a.example.com},ips={10.0.0.2}")) == {"CN=web", "a.example.com", "10.0.0.2"}


def test_one_certificate_needs_no_new_secret_and_agrees_with_its_checksum(tmp_path):
    summed = deployment(annotations='{checksum/tls: {{ include "app/templates/a.yaml" . | sha256sum }} }')
    files = {"templates/a.yaml": CA + SERVER + BUNDLE, "templates/b.yaml": summed, "values.yaml": VALUES}
    path = chart(tmp_path / "app", files)
    assert patch(path).verdicts["helm"] == "stable"
    rendered = objects(template(path))
    assert [name for kind, name in rendered if kind == "Secret"] == ["server"]
    assert rendered["Secret", "server"]["data"]["ca.crt"] == rendered["ConfigMap", "bundle"]["data"]["caBundle"]


def test_the_stored_checksum_follows_the_users_key(tmp_path):
    def key():
        made = ec.generate_private_key(ec.SECP256R1())
        return {"key": made.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()}

    def checksum(values):
        return objects(template(path, values=values))["Secret", "server"]["data"]["tls.issued-for"]

    text = '{{- $ca := genCAWithKey "ca" 365 .Values.key }}\n' + SERVER
    path = chart(
        tmp_path / "app", {"templates/a.yaml": text, "values.yaml": f"{VALUES}key: {json.dumps(key()['key'])}"}
    )
    assert patch(path).verdicts["helm"] == "stable"
    assert checksum({}) == checksum({}) != checksum(key())
