import json
import subprocess

import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from helmidem.live.saved_manifests import compare_saved
from helmidem.manifests import pem
from tests.harness.programs import CHARTS, program
from tests.harness.releases import details
from tests.harness.run import helmidem, manifest, report, write

SAVED = "---\n# Source: web/templates/settings.yaml\n" + manifest("ConfigMap", "settings", mode="fast", size="big")


def test_two_renders_are_explained_without_their_secrets(tmp_path):
    for name in "ab":
        rendered = subprocess.run([program("helm4"), "template", CHARTS / "mesh"], capture_output=True, check=True)
        (tmp_path / name).write_bytes(rendered.stdout)
    done = helmidem("diff", "a", "b", cwd=tmp_path)
    assert done.returncode == 1
    assert "same subject and SANs" in done.stdout and "Deployment/relay keeps running" in done.stdout
    assert "LS0t" not in done.stdout and "BEGIN" not in done.stdout


@pytest.mark.parametrize(
    "resaved",
    [SAVED, "\ufeff" + SAVED, SAVED.replace("\n", "\r\n"), SAVED.rstrip(), "NAME: web\nMANIFEST:\n" + SAVED + "---\n"],
)
def test_the_way_a_file_was_saved_is_no_difference(tmp_path, resaved):
    write(tmp_path, {"a": SAVED, "b": resaved.encode()})
    assert compare_saved(str(tmp_path / "a"), str(tmp_path / "b"), "default").exit_status() == 0


def test_the_order_of_keys_counts_in_helms_output(tmp_path):
    write(tmp_path, {"a": SAVED})
    swapped = SAVED.replace("  mode: fast\n", "") + "  mode: fast\n"
    (finding,) = report("diff", "a", "-", cwd=tmp_path, input=swapped)["releases"][0]["findings"]
    assert details(finding) == {"": "comments, quoting or the order of keys"}


def test_what_the_server_adds_is_no_difference(tmp_path):
    def listing(version, replicas):
        annotations = {"deployment.kubernetes.io/revision": version}
        metadata = {"name": "web", "resourceVersion": version, "annotations": annotations}
        item = {"kind": "Deployment", "metadata": metadata, "spec": {"replicas": replicas}, "status": {"a": version}}
        return json.dumps({"kind": "List", "items": [item]})

    write(tmp_path, {"a": listing("1", 1), "b": listing("2", 3)})
    (finding,) = report("diff", "a", "b", cwd=tmp_path)["releases"][0]["findings"]
    assert list(details(finding)) == ["/spec/replicas"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "b holds no Kubernetes object"),
        (b"replicas: 2\n", "b holds no Kubernetes object"),
        (SAVED.encode("utf-16"), "b is not UTF-8"),
        (SAVED.encode() + b"  password: 'hunter2\n", "b:11: not valid YAML"),
        (None, "cannot read the manifest b"),
    ],
)
def test_bad_input_is_named(tmp_path, content, words):
    write(tmp_path, {"a": SAVED} | ({} if content is None else {"b": content}))
    done = helmidem("diff", "a", "b", cwd=tmp_path)
    assert done.returncode == 2 and words in done.stderr and "hunter2" not in done.stderr


def test_a_key_of_another_type_is_described_as_the_new_one():

    keys = ec.generate_private_key(ec.SECP256R1()), ed25519.Ed25519PrivateKey.generate()
    old, new = (key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode() for key in keys)
    assert pem.describe(old, new) == "a new Ed25519 key"
