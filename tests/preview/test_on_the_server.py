"""Small upgrades, previewed and then done on a real API server. benchmarks/preview_bumps.py has public charts."""

import json
import shutil
from pathlib import Path

import pytest

from helmidem.manifests.render import Resource
from helmidem.preview.fields import field_changes
from tests.harness.programs import program
from tests.preview.on_the_server import disagreements, upgraded
from tests.preview.support import APP, CLAIM, committed, edit, previewed, releases_in

SERVICE = "apiVersion: v1\nkind: Service\nmetadata: {name: app}\nspec: {clusterIP: None, ports: [{port: 80}]}"
DEFAULTS = "image: app:1\n          imagePullPolicy: IfNotPresent\n          resources: {}\n          args: []"


@pytest.mark.parametrize(
    ("edits", "counts"),
    [
        pytest.param(
            [("secret", "password", "db-password"), ("config", "level:", "logLevel:")],
            (3, 1, 1, 0),
            id="a-key-is-renamed",
        ),
        pytest.param(
            [("deployment", "{app: app}", "{app: web}"), ("claim", "Once", "Many")], (2, 1, 0, 2), id="immutable-fields"
        ),
        pytest.param(
            [
                ("deployment", "image: app:1", DEFAULTS),
                ("service", "80", "80, protocol: TCP"),
                ("claim", "2Gi", "2048Mi"),
            ],
            (0, 0, 0, 0),
            id="defaults",
        ),
    ],
)
def test_the_server_does_what_the_preview_says(cluster, namespace, tmp_path, edits, counts):
    committed({**APP, "templates/claim.yaml": CLAIM, "templates/service.yaml": SERVICE})
    old = shutil.copytree("app", tmp_path / "old")
    for template, before, after in edits:
        edit(f"app/templates/{template}.yaml", before, after)
    real = upgraded(cluster, program("helm4"), namespace, old, Path("app"))
    (release,) = releases_in(previewed(release="rel", namespace=namespace))
    assert (disagreements(release, real), tuple(map(len, real.outcome))) == ([], counts)


def test_helm_does_not_take_over_what_a_hook_made(cluster, namespace):
    committed({"templates/claim.yaml": CLAIM.replace("{}", "{helm.sh/hook: pre-install}")})
    cluster.run(program("helm4"), "install", "rel", "app", "-n", namespace)
    edit("app/templates/claim.yaml", "helm.sh/hook: pre-install", "")
    done = cluster.run(program("helm4"), "upgrade", "rel", "app", "-n", namespace, check=False)
    (finding,) = previewed().releases[0].findings
    assert "invalid ownership metadata" in done.stderr
    assert finding.message == "Helm refuses to take over PersistentVolumeClaim/data, which a hook made"


def test_what_the_server_fills_in_is_no_change(cluster, namespace):
    """Each default of the table that the server writes out is held against it."""
    volumes = [{"name": "a", "configMap": {"name": "a"}}, {"name": "b", "secret": {"secretName": "b"}}]
    container = {
        "name": "a",
        "image": "a",
        "env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
        "ports": [{"containerPort": 80}],
        "resources": {"limits": {"cpu": 0.5}},
        "livenessProbe": {"httpGet": {"port": 80, "path": "/"}},
    }
    template = {"metadata": {"labels": {"a": "a"}}, "spec": {"containers": [container], "volumes": volumes}}
    claim = {
        "metadata": {"name": "c"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
    for kind, more in (("Deployment", {}), ("DaemonSet", {}), ("StatefulSet", {"volumeClaimTemplates": [claim]})):
        spec = {"selector": {"matchLabels": {"a": "a"}}, "template": template, **more}
        written = {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": "a"}, "spec": spec}
        done = cluster.kubectl(
            "create", "-n", namespace, "--dry-run=server", "-ojson", "-f-", input=json.dumps(written)
        )
        stored = json.loads(done.stdout) | {"metadata": {"name": "a"}}
        assert [change.pointer for change in field_changes(Resource(written), Resource(stored))] == []
